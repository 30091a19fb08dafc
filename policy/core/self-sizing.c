#include "core/self-sizing.h"

#include "core/text.h"

#include <string.h>

bool mm_sizer_is_final(const struct mm_sizer *sizer)
{
	return *sizer->source && strcmp(sizer->source, MM_SIZED_BY_JAVA) != 0;
}

bool mm_sizer_add(struct mm_sizer *sizer, const char *source, const char *command)
{
	if (!*source || mm_sizer_is_final(sizer) || strcmp(sizer->source, source) == 0)
		return false;
	MM_COPY(sizer->source, source);
	MM_COPY(sizer->command, command);
	return true;
}
