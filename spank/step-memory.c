#include "step-memory.h"

#include "options.h"

#include "base/text.h"
#include "measure/size-clues.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define VALUE_SIZE 64
/* Slurm's default limit on a batch script. */
#define MAX_SCRIPT_BYTES (4 << 20)

void mm_step_memory_name_script(spank_t spank)
{
	char **words = NULL;
	int count = 0;

	spank_get_item(spank, S_JOB_ARGV, &count, &words);
	if (count > 0 && words[0])
		spank_setenv(spank, MM_SCRIPT_COPY_VARIABLE, words[0], 1);
}

/* A step's --mem that equals the job's looks the same on the node as none. 0 means the job's. */
static bool find_value(char value[VALUE_SIZE])
{
	FILE *arguments = fopen("/proc/self/cmdline", "re");
	char *argument = NULL;
	bool awaits_value = false;
	size_t size = 0;

	if (!arguments)
		return false;
	for (int i = 0; i < optind && getdelim(&argument, &size, '\0', arguments) > 0; i++) {
		const char *rest = awaits_value ? argument : mm_after_memory_option(argument);

		if (rest && *rest && strtod(rest + (*rest == '='), NULL) > 0)
			mm_format(value, VALUE_SIZE, "%s", rest + (*rest == '='));
		awaits_value = !awaits_value && rest && !*rest;
	}
	free(argument);
	fclose(arguments);
	return *value;
}

/* The first argument of srun's parent that is no option: for a shell, its script. */
static const char *find_parents_script(char path[PATH_MAX])
{
	char *argument = NULL;
	FILE *arguments;
	size_t size = 0;

	mm_format(path, PATH_MAX, "/proc/%d/cmdline", getppid());
	arguments = fopen(path, "re");
	*path = '\0';
	if (!arguments)
		return path;
	for (int i = 0; !*path && getdelim(&argument, &size, '\0', arguments) > 0; i++)
		if (i > 0 && *argument != '-')
			mm_format(path, PATH_MAX, "%s", argument);
	free(argument);
	fclose(arguments);
	return path;
}

static enum mm_step_memory read_script(const char *path, const char *value)
{
	enum mm_step_memory kind = MM_STEP_MEMORY_NONE;
	struct stat status;
	char *text = NULL;
	size_t size = 0;
	FILE *script;

	if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > MAX_SCRIPT_BYTES)
		return kind;
	script = fopen(path, "re");
	if (!script)
		return kind;
	if (getdelim(&text, &size, '\0', script) > 0)
		kind = mm_step_memory_in(text, value);
	free(text);
	fclose(script);
	return kind;
}

bool mm_step_memory_export(void)
{
	char value[VALUE_SIZE] = "";
	char path[PATH_MAX];
	enum mm_step_memory kind;

	if (!find_value(value))
		return false;
	kind = read_script(find_parents_script(path), value);
	if (kind == MM_STEP_MEMORY_NONE)
		kind = read_script(getenv(MM_SCRIPT_COPY_VARIABLE), value);
	MM_FORMAT(value, "%d", kind == MM_STEP_MEMORY_NONE ? MM_STEP_MEMORY_FIXED : (int)kind);
	setenv(MM_STEP_MEMORY_VARIABLE, value, 1);
	return true;
}
