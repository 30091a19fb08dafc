#include "core/step-memory.h"

#include "core/text.h"
#include "core/units.h"

#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define MAX_NAMES 16

/* The variables that hold the job's request, or a figure computed from it. */
struct names {
	char list[MAX_NAMES][64];
	size_t count;
};

struct word {
	char text[256];
};

const char *mm_after_memory_option(const char *text)
{
	static const char *const options[] = { "--mem", "--mem-per-cpu", "--mem-per-gpu" };
	size_t length = strcspn(text, "= \t");

	for (size_t i = 0; i < MM_COUNT(options); i++)
		if (strlen(options[i]) == length && strncmp(text, options[i], length) == 0)
			return text + length;
	return NULL;
}

/* The shell's word at the start of the text, without its quotes. */
static struct word word_at(const char *text)
{
	struct word word = { "" };
	bool in_backquotes = false;
	int depth = 0;

	for (; *text && (depth > 0 || in_backquotes || !strchr(" \t;)", *text)); text++) {
		depth += (*text == '(') - (*text == ')');
		in_backquotes ^= *text == '`';
		if (!strchr("\"'", *text))
			MM_APPEND(word.text, "%c", *text);
	}
	return word;
}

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

static void take_assignment(struct names *names, const char *line)
{
	const char *equals = strchr(line, '=');
	const char *name = equals;
	size_t index;

	while (name && name > line && strchr(NAME_CHARACTERS, name[-1]))
		name--;
	if (name == equals || (name > line && !strchr(" \t", name[-1])))
		return;
	index = find_name(names, name, (size_t)(equals - name));
	if (!follows(names, word_at(equals + 1).text)) {
		if (index < names->count)
			*names->list[index] = '\0';
	} else if (index == names->count && index < MAX_NAMES) {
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
		const char *line = mm_trim(strsep(&script, "\n"));

		if (*line == '#')
			continue;
		take_assignment(&names, line);
		for (; (line = strstr(line, "--mem")); line++) {
			const char *rest = mm_after_memory_option(line);
			struct word word;

			if (!rest)
				continue;
			word = word_at(rest + strspn(rest, "= \t"));
			if (follows(&names, word.text))
				found = MM_STEP_MEMORY_FOLLOWS;
			else if (strpbrk(word.text, "$`\\") || strcmp(word.text, value) == 0)
				return MM_STEP_MEMORY_FIXED;
			else if (found == MM_STEP_MEMORY_NONE)
				found = MM_STEP_MEMORY_FIXED;
		}
	}
	return found;
}
