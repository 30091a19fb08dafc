#include "core/size-clues.h"

#include "core/units.h"

#include <string.h>

/*
 * Nothing shows that a library reads a variable or an rlimit, so two are known by name. Dask reads
 * RLIMIT_RSS, which Slurm sets to the request, and DuckDB reads SLURM_MEM_PER_NODE.
 */
static const char *const request_words[] = {
	"SLURM_MEM_PER_", "memory.max",	 "RLIMIT_RSS",	"(ulimit -m)",
	"LocalCluster",	  "dask worker", "dask-worker", "distributed import Client",
	"duckdb",
};
static const char *const heap_options[] = { "-Xmx", "-XX:MaxHeapSize=", "-XX:MaxRAM=" };

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* A comment, or a line that only logs or removes a variable. */
static bool is_inert(const char *line)
{
	static const char *const starts[] = { "echo ", "printf ", "print(", "unset " };

	if (*line == '#' || starts_with(line, "//"))
		return true;
	for (size_t i = 0; i < MM_COUNT(starts); i++)
		if (starts_with(line, starts[i]))
			return !strpbrk(line, ">|;&");
	return false;
}

/* `srun --mem=$SLURM_MEM_PER_NODE` hands the request to a step, and not to its program. */
static bool is_for_srun(const char *line, const char *word)
{
	const char *srun = strstr(line, "srun ");
	bool is_value = false;
	const char *at;

	if (!srun || srun > word)
		return false;
	/* The first word that is neither an option nor its value is the program. */
	for (at = srun + strlen("srun "); at < word; at += strcspn(at, " \t")) {
		at += strspn(at, " \t");
		if (!is_value && !strchr("-$\"0123456789", *at))
			return false;
		is_value = strcspn(at, " \t") == 2 && *at == '-' && strchr("ACJeopqwx", at[1]);
	}
	return true;
}

bool mm_line_reads_request(const char *line)
{
	line += strspn(line, " \t");
	for (size_t i = 0; i < MM_COUNT(request_words); i++)
		for (const char *at = line; (at = strstr(at, request_words[i])); at++)
			if (!is_inert(line) && !is_for_srun(line, at))
				return true;
	return false;
}

bool mm_command_is_java(const char *name)
{
	return strcmp(name, "java") == 0 || starts_with(name, "java ");
}

void mm_java_options_add(struct mm_java_options *options, const char *word)
{
	bool is_value = options->expects_value && *word != '-';

	options->has_ended |= !is_value && *word != '-' && *word != '@';
	if (options->has_ended)
		return;
	options->expects_value = strcmp(word, "-cp") == 0 || strcmp(word, "-classpath") == 0 ||
				 strcmp(word, "-p") == 0 ||
				 (starts_with(word, "--") && !strchr(word, '='));
	for (size_t i = 0; i < MM_COUNT(heap_options); i++)
		options->sets_heap |= starts_with(word, heap_options[i]);
}

bool mm_java_variable_sets_heap(const char *variable)
{
	if (!starts_with(variable, "JAVA_TOOL_OPTIONS=") &&
	    !starts_with(variable, "_JAVA_OPTIONS=") && !starts_with(variable, "JDK_JAVA_OPTIONS="))
		return false;
	for (size_t i = 0; i < MM_COUNT(heap_options); i++)
		if (strstr(variable, heap_options[i]))
			return true;
	return false;
}
