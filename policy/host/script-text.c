#include "host/script-text.h"

#include "measure/size-clues.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_LINES 10000
#define LINE_SIZE 1024

bool mm_script_reads_request(const char *path)
{
	struct stat status;
	/* Opening a pipe or a device would disturb the job. */
	bool is_file = fstatat(AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode);
	FILE *script = is_file ? fopen(path, "re") : NULL;
	char line[LINE_SIZE];
	bool reads = false;

	if (!script)
		return false;
	for (int i = 0; !reads && i < MAX_LINES && fgets(line, sizeof(line), script); i++)
		reads = mm_line_reads_request(line);
	fclose(script);
	return reads;
}
