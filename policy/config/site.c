#include "config/site.h"

#include "config/settings.h"
#include "core/text.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define MAX_LINES 1000

struct parser {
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

static int parse_pair(struct parser *parser, const char *name, const char *value,
		      struct mm_error *error)
{
	char text[INI_MAX_LINE];
	int key = mm_vocabulary_find(&mm_settings, name, error);

	if (key < 0)
		return -1;
	if (parser->given_at[key])
		return mm_fail(error, "%s was set on line %d already", mm_settings.words[key],
			       parser->given_at[key]);
	parser->given_at[key] = parser->line;
	MM_COPY(text, value);
	return mm_settings_set(parser->site, key, bare_value(text), error);
}

static void record_error(struct parser *parser, int line, const char *cause)
{
	if (parser->bad_line == 0 || line < parser->bad_line) {
		parser->bad_line = line;
		MM_COPY(parser->cause.text, cause);
	}
}

static int handle_pair(void *parser, const char *section, const char *name, const char *value)
{
	struct mm_error error;

	(void)section;
	if (parse_pair(parser, name, value, &error) < 0)
		record_error(parser, ((struct parser *)parser)->line, error.text);
	return 1;
}

/* inih would treat an indented line as a continuation, and split a long line in two. */
static char *next_line(char *line, int size, void *argument)
{
	struct parser *parser = argument;
	size_t indent;

	if (!fgets(line, size, parser->file))
		return NULL;
	if (++parser->line > MAX_LINES) {
		record_error(parser, parser->line, "the file may have 1000 lines at most");
		return NULL;
	}
	/* A file with CR line ends would read as one line, perhaps one long comment. */
	if (strcspn(line, "\r") + strspn(line + strcspn(line, "\r"), "\r\n") < strlen(line))
		record_error(parser, parser->line,
			     "a carriage return alone does not end a line; save the file with LF "
			     "or CRLF");
	indent = strspn(line, " \t");
	if (!strchr(line, '\n') && !feof(parser->file)) {
		if (!line[indent] || !strchr("#;", line[indent]))
			record_error(parser, parser->line,
				     "a line must be plain text of 198 bytes at most");
		(void)!fscanf(parser->file, "%*65536[^\n]");
		fgetc(parser->file);
		line[indent] = '\0';
	}
	return memmove(line, line + indent, strlen(line + indent) + 1);
}

static int read_file(const char *path, int given_at[], struct mm_site *site, struct mm_error *error)
{
	struct parser parser = { .site = site, .given_at = given_at, .file = fopen(path, "re") };
	int line;

	if (!parser.file)
		return errno == ENOENT ? 0 : mm_fail(error, "cannot read %s: %m", path);
	line = ini_parse_stream(next_line, &parser, handle_pair, &parser);
	if (line != 0)
		record_error(&parser, line, "write KEY = VALUE");
	if (ferror(parser.file))
		record_error(&parser, parser.line + 1, "it cannot be read");
	fclose(parser.file);
	if (parser.bad_line == 0)
		return 0;
	return mm_fail(error, "%s, line %d: %s", path, parser.bad_line, parser.cause.text);
}

static int parse_argument(const char *argument, bool given[], struct mm_site *site,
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
	return mm_settings_set(site, key, bare_value(value), error);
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
		if (parse_argument(arguments.words[i], given, site, &cause) < 0 && result == 0)
			result = mm_fail(error, "plugstack.conf, at '%.64s': %s",
					 arguments.words[i], cause.text);
	for (size_t key = 0; key < MM_SETTING_COUNT; key++)
		if (given[key] && given_at[key])
			site->overridden = mm_settings.words[key];
	site->is_broken = result < 0;
	mm_settings_finish(site);
	return result;
}
