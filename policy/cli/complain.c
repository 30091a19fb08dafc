#include "cli/complain.h"

#include "core/text.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

static bool reading_has_failed;

int mm_complain(int status, const char *format, ...)
{
	char text[900];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	mm_line(stderr, "mem-model: %s", text);
	return status;
}

int mm_complain_of_reading(const struct mm_error *error)
{
	reading_has_failed = true;
	return mm_complain(EXIT_FAILURE, "%s", error->text);
}

bool mm_reading_has_failed(void)
{
	return reading_has_failed;
}

int mm_complain_of_option(int option, char **argv)
{
	const char *next = argv[optind];
	/* getopt stays on a word such as -json while it has letters left. */
	bool is_in_next = option == '?' && optopt && next && next[0] == '-' && next[1] == optopt;

	return mm_complain(MM_EXIT_USAGE, "%s '%.64s'; see mem-model %s --help",
			   option == ':' ? "no value for" : "unknown option",
			   is_in_next ? next : argv[optind - 1], argv[0]);
}
