#include "cli/script.h"

#include "core/path.h"
#include "core/text.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_OPTION \
	"^#SBATCH([^#]*[ \t])?(-J[ \t]*|--job-name[= \t]+)(\"[^\"]*\"|'[^']*'|[^ \t\r\n#]+)"

/* As sbatch does: up to the first command, and the last one counts. */
static void read_job_name(const char *path, struct mm_script *script)
{
	FILE *file = fopen(path, "re");
	char line[4096];
	regmatch_t parts[4];
	regex_t option;

	if (!file)
		return;
	if (regcomp(&option, NAME_OPTION, REG_EXTENDED) == 0) {
		while (fgets(line, sizeof(line), file) &&
		       strchr("#", line[strspn(line, " \t\r\n")])) {
			int quoted;

			if (regexec(&option, line, MM_COUNT(parts), parts, 0) != 0)
				continue;
			quoted = strchr("\"'", line[parts[3].rm_so]) != NULL;
			MM_FORMAT(script->job_name, "%.*s",
				  parts[3].rm_eo - parts[3].rm_so - 2 * quoted,
				  line + parts[3].rm_so + quoted);
		}
		regfree(&option);
	}
	fclose(file);
}

void mm_script_read(const char *path, struct mm_script *script)
{
	char directory[PATH_MAX] = "";
	struct stat status = { 0 };

	(void)!getcwd(directory, sizeof(directory));
	mm_path_resolve(directory, path, script->path);
	if (!realpath(path, script->real_path))
		MM_COPY(script->real_path, script->path);
	stat(path, &status);
	script->is_directory = S_ISDIR(status.st_mode);
	MM_COPY(script->job_name, script->is_directory ? "wrap" : basename(script->path));
	if (S_ISREG(status.st_mode))
		read_job_name(path, script);
	mm_scrub(script->job_name);
}

bool mm_script_was_run(const struct mm_script *script, const struct mm_submission *submission)
{
	const char *path = script->is_directory ? submission->directory : submission->script;
	char real_path[PATH_MAX];

	if (!*path || (script->is_directory && *submission->script))
		return false;
	if (strcmp(path, script->path) == 0 || strcmp(path, script->real_path) == 0)
		return true;
	/* It may have been submitted through a link. Root follows no path that a user chose. */
	return geteuid() != 0 && strcmp(basename(path), basename(script->path)) == 0 &&
	       realpath(path, real_path) && strcmp(real_path, script->real_path) == 0;
}
