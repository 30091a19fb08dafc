#include "measure/command-name.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define COMM_LENGTH 15

/*
 * Arguments may hold secrets, so a word is the script only if every option before it is understood.
 * Any letter that is not listed, such as -c or -e, ends the search. So does a word that may be the
 * value of a long option that is not listed.
 */
static const struct interpreter {
	const char *names; /* without versions */
	const char *extensions;
	const char *plain_letters;
	const char *value_letters;
	const char *script_letters; /* their value is the script */
	const char *plain_options; /* besides those that begin with --no */
	const char *value_options;
	const char *code_options; /* no script follows these */
} interpreters[] = {
	{ " python pypy ", " .py ", "bBdEiIOPqRsSuvx", "WX", "m", "", "", "" },
	{ " bash sh dash zsh ksh csh tcsh ", " .sh .bash ", "abefhlmnpuvxBCEHPT", "oO", "",
	  " --login --posix --verbose ", " --rcfile --init-file ", "" },
	{ " perl ", " .pl ", "acflnpstuwSTUWX", "IMm", "", "", "", "" },
	{ " ruby ", " .rb ", "acdlnpsvwS", "CEIr", "", " --jit --yjit ", "", "" },
	{ " node nodejs ", " .js .mjs .cjs .ts ", "", "Cr", "",
	  " --enable-source-maps --expose-gc ", " --env-file --import --loader --require ",
	  " --eval --print --run " },
	{ " julia ", " .jl ", "iq", "CJLpt", "", " --project --quiet ",
	  " --load --procs --sysimage --threads ", " --eval --print " },
	{ " php ", " .php ", "nq", "cd", "f", "", "",
	  " -- --run --process-begin --process-code --process-end --process-file " },
	{ " lua luajit ", " .lua ", "iEW", "l", "", "", "", "" },
	{ " R ", " .R .r ", "qs", "dg", "f", "", " --encoding ", " --args " },
	{ " java ", " .jar .java ", "", "", "", " --enable-preview ",
	  " -cp -classpath --class-path -p --module-path --add-exports --add-modules --add-opens "
	  "--enable-native-access ",
	  " --module " },
};

static bool lists(const char *list, const char *word, size_t length)
{
	char padded[32];

	return length > 0 && !memchr(word, ' ', length) &&
	       MM_FORMAT(padded, " %.*s ", (int)length, word) && strstr(list, padded);
}

static const struct interpreter *interpreter_of(const char *program)
{
	size_t length = strlen(program);

	while (length > 0 &&
	       (isdigit((unsigned char)program[length - 1]) || program[length - 1] == '.'))
		length--;
	for (size_t i = 0; i < MM_COUNT(interpreters); i++)
		if (lists(interpreters[i].names, program, length))
			return &interpreters[i];
	return NULL;
}

/* NULL after the last whole one. */
static const char *next_word(const struct mm_command_line *line, const char *word)
{
	const char *end = line->arguments + line->length;

	word = word ? word + strlen(word) + 1 : end;
	return word < end && word + strlen(word) < end ? word : NULL;
}

static bool has_extension(const struct interpreter *interpreter, const char *word)
{
	const char *dot = strrchr(word, '.');

	return dot && lists(interpreter->extensions, dot, strlen(dot));
}

struct search {
	const struct mm_command_line *line;
	const struct interpreter *interpreter;
	const char *word; /* NULL when the search is over */
	const char *script;
	bool is_module;
	bool may_be_value; /* the word follows a long option that is not listed */
	bool is_past_options; /* after -- */
	bool is_genuine; /* the program is known to be this interpreter */
};

static void read_letters(struct search *search)
{
	const struct interpreter *interpreter = search->interpreter;
	const char *letter = search->word + 1;

	letter += strspn(letter, interpreter->plain_letters);
	if (!*letter && search->word[1])
		return;
	if (*letter && strchr(interpreter->value_letters, *letter)) {
		if (!letter[1])
			search->word = next_word(search->line, search->word);
		/* A shell reads -eoc as three options, and takes the value from the next word. */
		else if (tolower((unsigned char)*letter) == 'o')
			search->word = NULL;
		return;
	}
	if (*letter && strchr(interpreter->script_letters, *letter)) {
		search->script = letter[1] ? letter + 1 : next_word(search->line, search->word);
		search->is_module = *letter == 'm';
	}
	search->word = NULL;
}

static void read_long_option(struct search *search)
{
	const struct interpreter *interpreter = search->interpreter;
	const char *word = search->word;
	size_t length = strcspn(word, "=");

	if (strchr(interpreter->script_letters, 'f'))
		search->script = mm_skip_prefix(word, "--file=");
	if (search->script || lists(interpreter->code_options, word, length))
		search->word = NULL;
	search->is_past_options = strcmp(word, "--") == 0;
	search->may_be_value = !word[length] && !search->is_past_options &&
			       !mm_skip_prefix(word, "--no") &&
			       !lists(interpreter->plain_options, word, length);
}

/*
 * Anyone may call a program julia or node. Trust the system's, and a link such as python to
 * python3.12.
 */
static bool is_installed(const struct mm_command_line *line, const struct interpreter *interpreter)
{
	const char *executable = basename(line->executable);

	return fnmatch("?(/usr)/@(bin|lib|lib64)/*", line->executable, FNM_EXTMATCH) == 0 ||
	       (interpreter_of(executable) == interpreter &&
		strcmp(executable, basename(line->arguments)) != 0);
}

/*
 * Whether the word shows by itself that it is no secret. The kernel names a process after its #!
 * script.
 */
static bool looks_like_script(const struct search *search, const char *word)
{
	return has_extension(search->interpreter, word) ||
	       fnmatch("/?(*/)bin/+([!/])", word, FNM_EXTMATCH) == 0 ||
	       strcmp(basename(word), MM_SCRIPT_PROCESS) == 0 ||
	       strncmp(basename(word), search->line->comm, COMM_LENGTH) == 0;
}

static bool is_script(const struct search *search)
{
	const char *word = search->word;

	/* Java reads further options from an @file. */
	return strcmp(basename(word), MM_SCRIPT_PROCESS) == 0 ||
	       (*word != '@' && !search->may_be_value);
}

/* The first word that is no option ends the search, since the script's own arguments follow. */
static void read_word(struct search *search)
{
	const struct interpreter *interpreter = search->interpreter;
	const char *word = search->word;

	if (search->is_past_options || (*word != '-' && *word != '+')) {
		search->script = is_script(search) ? word : NULL;
		search->word = NULL;
		return;
	}
	search->may_be_value = false;
	/* A class has no extension, and many a JVM is not the system's. */
	search->is_genuine |= lists(" -cp -classpath --class-path ", word, strlen(word));
	if (lists(interpreter->value_options, word, strlen(word)))
		search->word = next_word(search->line, word);
	else if (mm_skip_prefix(word, "--"))
		read_long_option(search);
	/* Java's options with one dash are words, not letters. */
	else if (strcmp(interpreter->names, " java ") != 0)
		read_letters(search);
}

static void add_script(const struct mm_command_line *line, const struct interpreter *interpreter,
		       struct mm_command_name *name)
{
	struct search search = { .line = line,
				 .interpreter = interpreter,
				 .is_genuine = is_installed(line, interpreter) };
	const char *script;

	for (search.word = next_word(line, line->arguments); search.word;
	     search.word = next_word(line, search.word))
		read_word(&search);
	if (search.script && !search.is_genuine && !looks_like_script(&search, search.script))
		search.script = NULL;
	/* Code from a pipe has no name. */
	script = search.script && !mm_skip_prefix(search.script, "/dev/fd/") ?
			 basename(search.script) :
			 "";
	if (strcmp(script, MM_SCRIPT_PROCESS) == 0)
		script = *line->batch_script ? basename(line->batch_script) : "(batch script)";
	name->lacks_script = !*script;
	if (*script)
		MM_APPEND(name->text, " %s%s", search.is_module ? "-m " : "", script);
}

struct mm_command_name mm_command_name_of(const struct mm_command_line *line)
{
	const char *program = basename(line->arguments);
	const struct interpreter *interpreter = interpreter_of(program);
	const char *executable = basename(line->executable);
	struct mm_command_name name = { "", false };

	if (interpreter) {
		MM_COPY(name.text, program);
		add_script(line, interpreter, &name);
	} else if (*executable && strncmp(executable, line->comm, COMM_LENGTH) == 0) {
		/* The kernel cuts comm short. */
		MM_COPY(name.text, executable);
	} else {
		/* A process may put its arguments in its title. */
		MM_FORMAT(name.text, "%.*s", (int)strcspn(line->comm, " :="), line->comm);
	}
	if (!*name.text)
		MM_COPY(name.text, "?");
	mm_scrub(name.text);
	return name;
}
