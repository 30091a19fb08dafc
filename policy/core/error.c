#include "core/error.h"

#include "core/log.h"
#include "core/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

int mm_fail(struct mm_error *error, const char *format, ...)
{
	int cause = errno;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	mm_scrub(error->text);
	mm_log(MM_LOG_DEBUG, "%s", error->text);
	errno = cause;
	return -1;
}
