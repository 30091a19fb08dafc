#include "print.h"

#include "core/text.h"

#include <slurm/spank.h>
#include <string.h>

void mm_print_to_user(const char *lines)
{
	while (*lines) {
		size_t length = strcspn(lines, "\n");
		char line[1024];

		MM_FORMAT(line, "%.*s", (int)length, lines);
		mm_scrub(line);
		slurm_spank_log("mem-model: %s", line);
		lines += length + (lines[length] == '\n');
	}
}
