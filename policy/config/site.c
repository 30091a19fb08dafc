#include "config/site.h"

#include "config/settings.h"
#include "core/text.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define MOST_LINES 1000

struct reading {
	FILE *file;
	struct mm_site *site;
	int line;
	int *given_at; /* each key's line */
	int bad_line; /* the first */
	struct mm_error cause;
};

/* As in slurm.conf: # starts a comment, and quotes may stand round a value. */
static char *bare_value(char *value)
{
	size_t length;

	value[strcspn(value, "#")] = '\0';
	value = mm_trim(value);
	length = strlen(value);
	if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
		return value;
	value[length - 1] = '\0';
	return mm_trim(value + 1);
}

static int take_pair(struct reading *reading, const char *name, const char *value,
		     struct mm_error *error)
{
	char text[INI_MAX_LINE];
	int key = mm_vocabulary_find(&mm_settings, name, error);

	if (key < 0)
		return -1;
	if (reading->given_at[key])
		return mm_fail(error, "%s was set on line %d already", mm_settings.words[key],
			       reading->given_at[key]);
	reading->given_at[key] = reading->line;
	MM_COPY(text, value);
	return mm_settings_take(reading->site, key, bare_value(text), error);
}

static void note_fault(struct reading *reading, int line, const char *cause)
{
	if (reading->bad_line == 0 || line < reading->bad_line) {
		reading->bad_line = line;
		MM_COPY(reading->cause.text, cause);
	}
}

static int handle_pair(void *reading, const char *section, const char *name, const char *value)
{
	struct mm_error error;

	(void)section;
	if (take_pair(reading, name, value, &error) < 0)
		note_fault(reading, ((struct reading *)reading)->line, error.text);
	return 1;
}

/* inih would take an indented line for more of the last value, and a long one for two. */
static char *next_line(char *line, int size, void *argument)
{
	struct reading *reading = argument;
	size_t indent;

	if (!fgets(line, size, reading->file))
		return NULL;
	if (++reading->line > MOST_LINES) {
		note_fault(reading, reading->line, "the file may have 1000 lines at most");
		return NULL;
	}
	/* Else a file with such line ends would be one line, and as a comment mean nothing. */
	if (strcspn(line, "\r") + strspn(line + strcspn(line, "\r"), "\r\n") < strlen(line))
		note_fault(reading, reading->line,
			   "a carriage return ends no line; save it with LF or CRLF");
	indent = strspn(line, " \t");
	if (!strchr(line, '\n') && !feof(reading->file)) {
		if (!line[indent] || !strchr("#;", line[indent]))
			note_fault(reading, reading->line,
				   "a line must be plain text of 198 bytes at most");
		(void)!fscanf(reading->file, "%*65536[^\n]");
		fgetc(reading->file);
		line[indent] = '\0';
	}
	return memmove(line, line + indent, strlen(line + indent) + 1);
}

static int read_file(const char *path, int given_at[], struct mm_site *site, struct mm_error *error)
{
	struct reading reading = { .site = site, .given_at = given_at, .file = fopen(path, "re") };
	int line;

	if (!reading.file)
		return errno == ENOENT ? 0 : mm_fail(error, "cannot read %s: %m", path);
	line = ini_parse_stream(next_line, &reading, handle_pair, &reading);
	if (line != 0)
		note_fault(&reading, line, "write KEY = VALUE");
	if (ferror(reading.file))
		note_fault(&reading, reading.line + 1, "it cannot be read");
	fclose(reading.file);
	if (reading.bad_line == 0)
		return 0;
	return mm_fail(error, "%s, line %d: %s", path, reading.bad_line, reading.cause.text);
}

static int take_argument(const char *argument, bool given[], struct mm_site *site,
			 struct mm_error *error)
{
	char text[INI_MAX_LINE];
	char *value = text;
	int key;

	if (!MM_COPY(text, argument))
		return mm_fail(error, "it may have %zu bytes at most", sizeof(text) - 1);
	strsep(&value, "=");
	if (!value || !*text || !*value)
		return mm_fail(error, "write KEY=VALUE, with no spaces");
	key = mm_vocabulary_find(&mm_settings, text, error);
	if (key < 0)
		return -1;
	if (given[key])
		return mm_fail(error, "%s is given twice", mm_settings.words[key]);
	given[key] = true;
	return mm_settings_take(site, key, bare_value(value), error);
}

int mm_site_read(const char *path, struct mm_arguments arguments, struct mm_site *site,
		 struct mm_error *error)
{
	bool given[MM_SETTING_COUNT] = { false };
	int given_at[MM_SETTING_COUNT] = { 0 };
	struct mm_error cause;
	int result;

	mm_settings_begin(site);
	site->arguments = arguments;
	result = read_file(path, given_at, site, error);
	for (int i = 0; i < arguments.count; i++)
		if (take_argument(arguments.words[i], given, site, &cause) < 0 && result == 0)
			result = mm_fail(error, "plugstack.conf, at '%.64s': %s",
					 arguments.words[i], cause.text);
	for (size_t key = 0; key < MM_SETTING_COUNT; key++)
		if (given[key] && given_at[key])
			site->overridden = mm_settings.words[key];
	site->is_broken = result < 0;
	mm_settings_finish(site);
	return result;
}
