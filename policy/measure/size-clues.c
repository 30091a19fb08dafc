#include "measure/size-clues.h"

#include "base/text.h"
#include "base/units.h"

#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define MAX_NAMES 16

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
	return mm_skip_prefix(line, "//") ? line : at;
}

/* A line that only logs or removes a variable. What goes to a file may be a program's input. */
static bool is_inert(const char *line)
{
	static const char *const starts[] = { "echo ", "printf ", "print(", "unset " };
	const char *rest = find_unquoted(line, ">|;&");

	if (mm_skip_prefix(rest, ">&2"))
		rest = find_unquoted(rest + strlen(">&2"), ">|;&");
	for (size_t i = 0; i < MM_COUNT(starts); i++)
		if (mm_skip_prefix(line, starts[i]))
			return !*rest;
	return mm_skip_prefix(line, "env | grep") || mm_skip_prefix(line, "printenv ");
}

static bool takes_value(const char *option)
{
	static const char *const names[] = { "--account ",  "--constraint ", "--error ",
					     "--gres ",	    "--job-name ",   "--mpi ",
					     "--nodelist ", "--output ",     "--partition ",
					     "--qos " };

	for (size_t i = 0; i < MM_COUNT(names); i++)
		if (mm_skip_prefix(option, names[i]))
			return true;
	return strcspn(option, " \t") == 2 && *option == '-' && strchr("ACJeopqwx", option[1]);
}

const char *mm_after_memory_option(const char *text)
{
	static const char *const options[] = { "--mem", "--mem-per-cpu", "--mem-per-gpu" };
	size_t length = strcspn(text, "= \t");

	for (size_t i = 0; i < MM_COUNT(options); i++)
		if (strlen(options[i]) == length && strncmp(text, options[i], length) == 0)
			return text + length;
	return NULL;
}

struct word {
	char text[256]; /* without its quotes */
	const char *end;
};

/* The shell's word at the start of the text. */
static struct word word_at(const char *text)
{
	struct word word = { "", text };
	bool in_backquotes = false;
	size_t length = 0;
	int depth = 0;

	for (; *text && (depth > 0 || in_backquotes || !strchr(" \t\r\n;&|)", *text)); text++) {
		depth += (*text == '(') - (*text == ')');
		in_backquotes ^= *text == '`';
		if (!strchr("\"'", *text) && length < sizeof(word.text) - 1)
			word.text[length++] = *text;
	}
	word.end = text;
	return word;
}

/* An option for memory, of any program. */
struct memory_option {
	const char *start;
	struct word value;
};

/* Finds the first in the text. */
static bool find_memory_option(const char *text, struct memory_option *option)
{
	for (; (text = strstr(text, "--mem")); text++) {
		const char *rest = mm_after_memory_option(text);

		if (rest) {
			*option = (struct memory_option){ text,
							  word_at(rest + strspn(rest, "= \t")) };
			return true;
		}
	}
	return false;
}

/*
 * The program is the first word that is no option or value. A variable after an option is a value.
 */
static const char *end_of_srun_options(const char *srun)
{
	const char *at = srun + strlen("srun");

	for (const char *last = srun;; last = at, at = word_at(at).end) {
		bool may_be_value = *last == '-' && !strchr(word_at(last).text, '=');

		at += strspn(at, " \t");
		if (word_at(at).end == at ||
		    (!takes_value(last) && !strchr(may_be_value ? "-$\"0123456789" : "-", *at)))
			return at;
	}
}

/* `srun --mem=$SLURM_MEM_PER_NODE` hands the request to a step, and not to its program. */
static bool is_for_srun(const char *line, const char *word)
{
	for (const char *srun = line; (srun = strstr(srun, "srun ")) && srun < word; srun++) {
		const char *end = end_of_srun_options(srun);
		struct memory_option option = { .value.end = srun };

		while (find_memory_option(option.value.end, &option) && option.start < end)
			if (option.start < word && word < option.value.end)
				return true;
	}
	return false;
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

/* The variables that hold the job's request, or a figure computed from it. */
struct names {
	char list[MAX_NAMES][64];
	size_t count;
};

static size_t find_name(const struct names *names, const char *name, size_t length)
{
	size_t i = 0;

	while (i < names->count &&
	       (strlen(names->list[i]) != length || strncmp(names->list[i], name, length) != 0))
		i++;
	return i;
}

static bool follows(const struct names *names, const char *word)
{
	for (word = strpbrk(word, "$`"); word && *word;) {
		size_t length = strspn(word, NAME_CHARACTERS);

		if (length > 0 && find_name(names, word, length) < names->count)
			return true;
		word += mm_max(length, 1);
	}
	return false;
}

/* A line's later assignments may be in another branch, so they only add doubt. */
static void take_assignment(struct names *names, const char *line, const char *equals)
{
	const char *name = equals;
	size_t index;

	while (name > line && strchr(NAME_CHARACTERS, name[-1]))
		name--;
	if (name == equals || (name > line && !strchr(" \t;&|(", name[-1])))
		return;
	index = find_name(names, name, (size_t)(equals - name));
	if (!follows(names, word_at(equals + 1).text)) {
		if (index < names->count)
			*names->list[index] = '\0';
	} else if (index == names->count && index < MAX_NAMES && equals == strpbrk(line, "=;&|(")) {
		MM_FORMAT(names->list[index], "%.*s", (int)(equals - name), name);
		names->count++;
	}
}

/* Nothing says which line started this step, so no other option may be able to give its value. */
enum mm_step_memory mm_step_memory_in(char *script, const char *value)
{
	struct names names = { { "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_GPU" },
			       3 };
	enum mm_step_memory found = MM_STEP_MEMORY_NONE;

	while (script) {
		char *line = mm_trim(strsep(&script, "\n"));
		struct memory_option option;
		char *comment = line + (start_of_comment(line) - line);

		/* What seems to be a comment after a command may be quoted, and hide an option. */
		if (comment > line && find_memory_option(comment, &option) &&
		    strcmp(option.value.text, value) == 0)
			return MM_STEP_MEMORY_FIXED;
		*comment = '\0';
		for (const char *at = line; (at = strchr(at, '=')); at++)
			take_assignment(&names, line, at);
		for (const char *at = line; find_memory_option(at, &option);
		     at = option.start + 1) {
			const char *text = option.value.text;

			if (follows(&names, text))
				found = MM_STEP_MEMORY_FOLLOWS;
			else if (strpbrk(text, "$`\\") || strcmp(text, value) == 0)
				return MM_STEP_MEMORY_FIXED;
			else if (found == MM_STEP_MEMORY_NONE)
				found = MM_STEP_MEMORY_FIXED;
		}
	}
	return found;
}

bool mm_command_is_java(const char *name)
{
	return strcmp(name, "java") == 0 || mm_skip_prefix(name, "java ");
}

void mm_java_options_add(struct mm_java_options *options, const char *word)
{
	bool is_value = options->expects_value && *word != '-';

	options->has_ended |= !is_value && *word != '-' && *word != '@';
	if (options->has_ended)
		return;
	options->expects_value = strcmp(word, "-cp") == 0 || strcmp(word, "-classpath") == 0 ||
				 strcmp(word, "-p") == 0 ||
				 (mm_skip_prefix(word, "--") && !strchr(word, '='));
	for (size_t i = 0; i < MM_COUNT(heap_options); i++)
		options->sets_heap |= mm_skip_prefix(word, heap_options[i]) != NULL;
}

bool mm_java_variable_sets_heap(const char *variable)
{
	if (!mm_skip_prefix(variable, "JAVA_TOOL_OPTIONS=") &&
	    !mm_skip_prefix(variable, "_JAVA_OPTIONS=") &&
	    !mm_skip_prefix(variable, "JDK_JAVA_OPTIONS="))
		return false;
	for (size_t i = 0; i < MM_COUNT(heap_options); i++)
		if (strstr(variable, heap_options[i]))
			return true;
	return false;
}
