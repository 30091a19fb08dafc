/* A command's name is plain text, and shows no argument but its script. */
#include "fuzz.h"

#include "measure/command-name.h"
#include "measure/size-clues.h"

/* A string literal of words, and its length with the last NUL. */
#define WORDS(literal) literal, sizeof(literal)

/* The name with those words put in at that offset. */
static struct mm_command_name name_with(struct mm_command_line line, size_t offset,
					const char *words, size_t length)
{
	char *arguments = calloc(line.length + length + 1, 1);
	struct mm_command_name name;

	memcpy(arguments, line.arguments, offset);
	memcpy(arguments + offset, words, length);
	memcpy(arguments + offset + length, line.arguments + offset, line.length - offset);
	line.arguments = arguments;
	line.length += length;
	name = mm_command_name_of(&line);
	free(arguments);
	return name;
}

static void check_secrets(struct mm_command_line line, struct mm_command_name name)
{
	size_t program_size = strlen(line.arguments) + 1;
	struct mm_command_line program = line;
	struct mm_command_name bare;

	program.length = 0;
	bare = name_with(program, 0, line.arguments, program_size);
	/* Only an interpreter's name depends on its arguments, and only up to its script. */
	assert(bare.lacks_script || strcmp(name.text, bare.text) == 0);
	assert(!name.lacks_script || strcmp(name.text, bare.text) == 0);
	assert(name.lacks_script ||
	       strcmp(name_with(line, line.length, WORDS("secret.py")).text, name.text) == 0);
	/* The first of three may be an option's value, and the second the script. */
	assert(strcmp(name_with(line, line.length, WORDS("a\0b\0secret.py")).text,
		      name_with(line, line.length, WORDS("a\0b\0hidden.sh")).text) == 0);
	/* Nothing after a letter that no interpreter has is understood. Java has no letters. */
	assert(strncmp(bare.text, "java", 4) == 0 ||
	       strcmp(name_with(line, program_size, WORDS("-Z")).text, bare.text) == 0);
}

static void check_heap(struct mm_command_line line)
{
	struct mm_java_options options = { 0 };
	bool has_heap_word = false;

	for (const char *word = line.arguments; word < line.arguments + line.length;
	     word += strlen(word) + 1) {
		has_heap_word |= !options.has_ended && strncmp(word, "-X", 2) == 0;
		mm_java_options_add(&options, word);
		assert(has_heap_word || !options.sets_heap);
		assert(!mm_java_variable_sets_heap(word) || strstr(word, "OPTIONS="));
	}
	mm_java_options_add(&options, "-Xmx1g");
	assert(options.has_ended || options.sets_heap);
}

/* The input is the comm, the executable and the arguments, each ended by a NUL. */
static void try_text(char *text, size_t length)
{
	const char *end = text + length;
	struct mm_command_line line = { .comm = text, .batch_script = "/home/alice/job.sh" };
	struct mm_command_name name;

	line.executable = text + strlen(text) + (text + strlen(text) < end);
	line.arguments = line.executable + strlen(line.executable);
	line.arguments += line.arguments < end;
	line.length = (size_t)(end - line.arguments);
	name = mm_command_name_of(&line);
	assert(*name.text && is_scrubbed(name.text));
	check_heap(line);
	/* Words can be added only to a line that was not cut short. */
	if (line.length > 0 && end[-1] == '\0')
		check_secrets(line, name);
}
