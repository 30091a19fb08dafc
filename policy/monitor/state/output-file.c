#include "monitor/state/output-file.h"

#include "core/text.h"

void mm_output_set(struct mm_output *output, const char *pattern, const struct mm_message *start)
{
	MM_COPY(output->pattern, pattern);
	MM_COPY(output->directory, start->directory);
	MM_COPY(output->groups, start->groups);
	output->gid = start->gid;
	output->umask = start->umask;
}
