#include "cli/script.h"

#include "core/path.h"
#include "core/size.h"
#include "core/text.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTIVE "^#SBATCH([^#]*[ \t])?"
#define NAME_OPTION DIRECTIVE "(-J[ \t]*|--job-name[= \t]+)(\"[^\"]*\"|'[^']*'|[^ \t\r\n#]+)"
#define MEMORY_OPTION DIRECTIVE "--mem(-per-([cg])pu)?[= \t\"']+([0-9A-Za-z]*)"
#define GROUPS 5

static bool matches(const char *pattern, const char *line, regmatch_t groups[GROUPS])
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
		return false;
	found = regexec(&compiled, line, GROUPS, groups, 0) == 0;
	regfree(&compiled);
	return found;
}

static void read_directive(const char *line, struct mm_script *script)
{
	regmatch_t groups[GROUPS];
	const regmatch_t *value = &groups[3];

	if (matches(NAME_OPTION, line, groups)) {
		int quoted = strchr("\"'", line[value->rm_so]) != NULL;

		MM_FORMAT(script->job_name, "%.*s", value->rm_eo - value->rm_so - 2 * quoted,
			  line + value->rm_so + quoted);
	}
	if (matches(MEMORY_OPTION, line, groups)) {
		char text[32];
		struct mm_size size;
		struct mm_error error;

		MM_FORMAT(text, "%.*s", groups[4].rm_eo - groups[4].rm_so, line + groups[4].rm_so);
		script->request_bytes = mm_size_parse(text, &size, &error) < 0 ? 0 : size.amount;
		script->has_form = true;
		script->form = value->rm_so < 0		 ? MM_PER_NODE :
			       line[value->rm_so] == 'c' ? MM_PER_CPU :
							   MM_PER_GPU;
	}
}

/* As sbatch does: up to the first command, and the last of each option counts. */
static void read_directives(const char *path, struct mm_script *script)
{
	FILE *file = fopen(path, "re");
	char line[4096];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file) && strchr("#", line[strspn(line, " \t\r\n")]))
		if (strncmp(line, "#SBATCH", strlen("#SBATCH")) == 0)
			read_directive(line, script);
	fclose(file);
}

void mm_script_read(const char *path, struct mm_script *script)
{
	char directory[PATH_MAX] = "";
	struct stat status = { 0 };

	script->has_form = false;
	(void)!getcwd(directory, sizeof(directory));
	mm_path_resolve(directory, path, script->path);
	if (!realpath(path, script->real_path))
		MM_COPY(script->real_path, script->path);
	stat(path, &status);
	script->changed_time = S_ISREG(status.st_mode) ? (uint64_t)status.st_mtime : 0;
	script->is_directory = S_ISDIR(status.st_mode);
	MM_COPY(script->job_name, script->is_directory ? "wrap" : basename(script->path));
	if (S_ISREG(status.st_mode))
		read_directives(path, script);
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
