#include "config/site.h"

#include "base/text.h"
#include "config/settings.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define MAX_LINES 1000

/* A job's output and the log get one line. Past these lengths it has only numbers, then a count. */
#define CAUSES_LENGTH 440
#define NUMBERS_LENGTH 540

struct parser {
	const char *path;
	struct mm_site *site;
	int line;
	int given_at[MM_SETTING_COUNT]; /* each key's line */
	struct mm_error cause; /* empty unless this line is bad */
	mm_site_visitor *visit; /* or NULL */
	void *data;
	size_t error_count;
	struct mm_error summary;
	bool has_numbers; /* the summary has gone over to bare line numbers */
	size_t unnamed; /* errors that the summary has no room for */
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

/* `line` is 0 for an error that has no line in the file. */
static void record_error(struct parser *parser, int line, const char *cause)
{
	struct mm_error *summary = &parser->summary;
	size_t length = strlen(summary->text);
	struct mm_error full;
	const char *brief;

	if (line > 0)
		mm_fail(&full, "%s, line %d: %s", parser->path, line, cause);
	else
		mm_fail(&full, "%s", cause);
	brief = line > 0 ? strstr(full.text, ", line ") : NULL;
	brief = brief ? brief + strlen(", ") : full.text;
	if (parser->visit)
		parser->visit(full.text, parser->data);
	if (parser->error_count++ == 0) {
		*summary = full;
	} else if (!parser->has_numbers && length + strlen(brief) < CAUSES_LENGTH) {
		MM_APPEND(summary->text, "; %s", brief);
	} else if (line > 0 && length < NUMBERS_LENGTH) {
		MM_APPEND(summary->text, "%s%d", parser->has_numbers ? ", " : "; also line ", line);
		parser->has_numbers = true;
	} else {
		parser->unnamed++;
	}
}

static int handle_pair(void *argument, const char *section, const char *name, const char *value)
{
	struct parser *parser = argument;
	struct mm_error error;

	(void)section;
	if (parse_pair(parser, name, value, &error) < 0 && !*parser->cause.text)
		parser->cause = error;
	return 1;
}

/* inih gets one line at a time, since it reports only the first that it cannot parse. */
static void parse_line(struct parser *parser, char *line, FILE *file)
{
	size_t before_return = strcspn(line, "\r");
	char *start = line + strspn(line, " \t");

	*parser->cause.text = '\0';
	/* A file with CR line ends would read as one line, perhaps one long comment. */
	if (line[before_return + strspn(line + before_return, "\r\n")])
		mm_fail(&parser->cause,
			"a carriage return alone does not end a line; save the file "
			"with LF or CRLF");
	if (!strchr(line, '\n') && !feof(file)) {
		if (!*parser->cause.text && (!*start || !strchr("#;", *start)))
			mm_fail(&parser->cause, "a line must be plain text of 198 bytes at most");
		/* A NUL may hide the end of a line that has been read in full. */
		if (!memchr(line, '\n', INI_MAX_LINE)) {
			(void)!fscanf(file, "%*65536[^\n]");
			fgetc(file);
		}
	} else if (ini_parse_string(start, handle_pair, parser) != 0 && !*parser->cause.text) {
		mm_fail(&parser->cause, "write KEY = VALUE");
	}
	if (*parser->cause.text)
		record_error(parser, parser->line, parser->cause.text);
}

static void read_file(struct parser *parser)
{
	FILE *file = fopen(parser->path, "re");
	char line[INI_MAX_LINE];

	if (!file && errno == ENOENT)
		return;
	if (!file) {
		mm_fail(&parser->cause, "cannot read %s: %m", parser->path);
		record_error(parser, 0, parser->cause.text);
		return;
	}
	while (fgets(memset(line, 0, sizeof(line)), sizeof(line), file) &&
	       ++parser->line <= MAX_LINES)
		parse_line(parser, line, file);
	if (parser->line > MAX_LINES)
		record_error(parser, parser->line, "the file may have 1000 lines at most");
	else if (ferror(file))
		record_error(parser, parser->line + 1, "it cannot be read");
	fclose(file);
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

static void read_site(struct parser *parser, struct mm_arguments arguments)
{
	struct mm_site *site = parser->site;
	bool given[MM_SETTING_COUNT] = { false };
	struct mm_error cause;

	mm_settings_begin(site);
	site->arguments = arguments;
	read_file(parser);
	for (int i = 0; i < arguments.count; i++) {
		if (parse_argument(arguments.words[i], given, site, &cause) >= 0)
			continue;
		mm_fail(&parser->cause, "plugstack.conf, at '%.64s': %s", arguments.words[i],
			cause.text);
		record_error(parser, 0, parser->cause.text);
	}
	for (size_t key = 0; key < MM_SETTING_COUNT; key++)
		if (given[key] && parser->given_at[key])
			site->overridden = mm_settings.words[key];
	if (parser->error_count == 0 && mm_settings_check(site, &cause) < 0) {
		mm_fail(&parser->cause, "%s: %s", parser->path, cause.text);
		record_error(parser, 0, parser->cause.text);
	}
	site->is_broken = parser->error_count > 0;
	mm_settings_finish(site);
}

int mm_site_read(const char *path, struct mm_arguments arguments, struct mm_site *site,
		 struct mm_error *error)
{
	struct parser parser = { .path = path, .site = site };

	read_site(&parser, arguments);
	if (parser.unnamed > 0)
		MM_APPEND(parser.summary.text, "; and %zu more", parser.unnamed);
	if (parser.unnamed > 0 || parser.has_numbers)
		MM_APPEND(parser.summary.text, "; see mem-model doctor");
	return parser.error_count > 0 ? mm_fail(error, "%s", parser.summary.text) : 0;
}

size_t mm_site_each_error(const char *path, struct mm_arguments arguments, mm_site_visitor *visit,
			  void *data)
{
	struct mm_site site;
	struct parser parser = { .path = path, .site = &site, .visit = visit, .data = data };

	read_site(&parser, arguments);
	return parser.error_count;
}

void mm_site_complete_spec(const struct mm_site *site, struct mm_spec *spec)
{
	spec->lowers_by_default = site->lowers && spec->model == MM_MODEL_AUTO &&
				  spec->retries > 0 && !spec->has_lower && !spec->by_default;
	spec->may_lower |= spec->lowers_by_default;
}
