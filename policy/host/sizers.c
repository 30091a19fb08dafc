#include "host/sizers.h"

#include "core/size-clues.h"
#include "core/text.h"
#include "host/process-uses.h"
#include "host/script-text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The words of /proc/PID/cmdline or environ. */
struct words {
	FILE *file;
	char *word;
	size_t size;
};

static struct words open_words(uint64_t pid, const char *name)
{
	char path[64];

	MM_FORMAT(path, "/proc/%" PRIu64 "/%s", pid, name);
	return (struct words){ .file = fopen(path, "re") };
}

static bool next_word(struct words *words)
{
	return words->file && getdelim(&words->word, &words->size, '\0', words->file) > 0;
}

static void close_words(struct words *words)
{
	if (words->file)
		fclose(words->file);
	free(words->word);
}

/* False for one that has gone meanwhile. */
static bool has_default_heap(uint64_t pid)
{
	struct words arguments = open_words(pid, "cmdline");
	struct words variables = open_words(pid, "environ");
	struct mm_java_options options = { 0 };
	bool is_alive = next_word(&arguments);

	while (!options.has_ended && next_word(&arguments))
		mm_java_options_add(&options, arguments.word);
	while (!options.sets_heap && next_word(&variables))
		options.sets_heap = mm_java_variable_sets_heap(variables.word);
	close_words(&arguments);
	close_words(&variables);
	return is_alive && !options.sets_heap;
}

/* An interpreter's name ends with that of its script. The path may be in a container. */
static bool script_reads_request(const struct mm_process_use *process)
{
	const char *script = strchr(process->name.text, ' ');
	struct words arguments = { 0 };
	char path[PATH_MAX] = "";

	if (script)
		arguments = open_words(process->pid, "cmdline");
	while (script && !*path && next_word(&arguments)) {
		const char *word = arguments.word;

		/* R takes it as an option. */
		word += strncmp(word, "--file=", strlen("--file=")) == 0 ? strlen("--file=") : 0;
		if (strcmp(basename(word), script + 1) == 0)
			MM_FORMAT(path, "/proc/%" PRIu64 "/%s/%s", process->pid,
				  *word == '/' ? "root" : "cwd", word);
	}
	close_words(&arguments);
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
static const char *source_of(const struct mm_process_use *process, bool has_read_limit,
			     bool is_like_previous)
{
	/* A JVM reads the limit even if its heap is fixed. */
	if (mm_command_is_java(process->name.text))
		return has_default_heap(process->pid) ? MM_SIZED_BY_JAVA : "";
	if (has_read_limit)
		return MM_SIZED_BY_LIMIT;
	return !is_like_previous && script_reads_request(process) ? MM_SIZED_BY_REQUEST : "";
}

struct mm_sizer mm_sizer_find(const char *cgroup, const uint64_t *readers, size_t reader_count)
{
	struct mm_process_uses uses = mm_process_uses_read(cgroup, "");
	struct mm_sizer sizer = { "", "" };

	for (size_t i = 0; i < uses.count && !mm_sizer_is_final(&sizer); i++) {
		const struct mm_process_use *process = &uses.list[i];
		const char *name = process->name.text;

		mm_sizer_add(&sizer,
			     source_of(process, is_among(process->pid, readers, reader_count),
				       i > 0 && strcmp(name, process[-1].name.text) == 0),
			     name);
	}
	free(uses.list);
	return sizer;
}
