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

/* The first of these characters outside quotes, or the line's end. */
static const char *find_unquoted(const char *line, const char *characters)
{
	for (char quote = '\0'; *line && (quote || !strchr(characters, *line)); line++)
		if (*line == quote)
			quote = '\0';
		else if (!quote && strchr("\"'", *line))
			quote = *line;
	return line;
}

static const char *start_of_comment(const char *line)
{
	const char *at = find_unquoted(line, "#");

	while (*at && at > line && !strchr(" \t", at[-1]))
		at = find_unquoted(at + 1, "#");
	return starts_with(line, "//") ? line : at;
}

/* A line that only logs or removes a variable. What goes to a file may be a program's input. */
static bool is_inert(const char *line)
{
	static const char *const starts[] = { "echo ", "printf ", "print(", "unset " };
	const char *rest = find_unquoted(line, ">|;&");

	if (starts_with(rest, ">&2"))
		rest = find_unquoted(rest + strlen(">&2"), ">|;&");
	for (size_t i = 0; i < MM_COUNT(starts); i++)
		if (starts_with(line, starts[i]))
			return !*rest;
	return starts_with(line, "env | grep") || starts_with(line, "printenv ");
}

static bool takes_value(const char *option)
{
	static const char *const names[] = { "--account ",  "--constraint ", "--error ",
					     "--gres ",	    "--job-name ",   "--mpi ",
					     "--nodelist ", "--output ",     "--partition ",
					     "--qos " };

	for (size_t i = 0; i < MM_COUNT(names); i++)
		if (starts_with(option, names[i]))
			return true;
	return strcspn(option, " \t") == 2 && *option == '-' && strchr("ACJeopqwx", option[1]);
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
		is_value = takes_value(at);
	}
	return true;
}

bool mm_line_reads_request(const char *line)
{
	line += strspn(line, " \t");
	for (size_t i = 0; i < MM_COUNT(request_words); i++)
		for (const char *at = line; (at = strstr(at, request_words[i])); at++)
			/* With a dash it names something else, such as a conda environment. */
			if (at < start_of_comment(line) && at[strlen(request_words[i])] != '-' &&
			    !is_inert(line) && !is_for_srun(line, at))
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
