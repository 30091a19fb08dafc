#include "host/sizers.h"

#include "base/text.h"
#include "host/proc-file.h"
#include "host/processes.h"
#include "host/script-text.h"
#include "measure/size-clues.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* False for one that has gone meanwhile. */
static bool has_default_heap(uint64_t pid)
{
	struct mm_proc_file arguments = mm_proc_open(pid, "cmdline", '\0');
	struct mm_proc_file variables = mm_proc_open(pid, "environ", '\0');
	struct mm_java_options options = { 0 };
	bool is_alive = mm_proc_next(&arguments);

	while (!options.has_ended && mm_proc_next(&arguments))
		mm_java_options_add(&options, arguments.item);
	while (!options.sets_heap && mm_proc_next(&variables))
		options.sets_heap = mm_java_variable_sets_heap(variables.item);
	mm_proc_close(&arguments);
	mm_proc_close(&variables);
	return is_alive && !options.sets_heap;
}

/* An interpreter's name ends with that of its script. The path may be in a container. */
static bool script_reads_request(const struct mm_process_info *process)
{
	const char *script = strchr(process->name.text, ' ');
	struct mm_proc_file arguments;
	char path[PATH_MAX] = "";

	if (!script)
		return false;
	arguments = mm_proc_open(process->pid, "cmdline", '\0');
	while (!*path && mm_proc_next(&arguments)) {
		/* R takes it as an option. */
		const char *value = mm_skip_prefix(arguments.item, "--file=");
		const char *word = value ? value : arguments.item;

		if (strcmp(basename(word), script + 1) == 0)
			MM_FORMAT(path, "/proc/%" PRIu64 "/%s/%s", process->pid,
				  *word == '/' ? "root" : "cwd", word);
	}
	mm_proc_close(&arguments);
	return *path && mm_script_reads_request(path);
}

static bool is_among(uint64_t pid, const uint64_t *pids, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (pids[i] == pid)
			return true;
	return false;
}

/* The ranks of a step mostly follow each other, and run one script. */
static const char *source_of(const struct mm_process_info *process, bool has_read_limit,
			     bool is_like_previous)
{
	/* A JVM reads the limit even if its heap is fixed. */
	if (mm_command_is_java(process->name.text))
		return has_default_heap(process->pid) ? MM_SIZED_BY_JAVA : "";
	if (!is_like_previous && script_reads_request(process))
		return MM_SIZED_BY_REQUEST;
	return has_read_limit ? MM_SIZED_BY_LIMIT : "";
}

struct mm_sizer mm_sizer_find(const struct mm_processes *processes, const uint64_t *readers,
			      size_t reader_count)
{
	struct mm_sizer sizer = { "", "" };

	for (size_t i = 0; i < processes->count && !mm_sizer_is_final(&sizer); i++) {
		const struct mm_process_info *process = &processes->list[i];
		const char *name = process->name.text;

		mm_sizer_add(&sizer,
			     source_of(process, is_among(process->pid, readers, reader_count),
				       i > 0 && strcmp(name, process[-1].name.text) == 0),
			     name);
	}
	return sizer;
}
