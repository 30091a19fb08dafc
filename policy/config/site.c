#include "config/site.h"

#include "core/duration.h"
#include "core/text.h"

#include <errno.h>
#include <ini.h>
#include <string.h>
#include <strings.h>

#define MOST_LINES 1000
/* With the store's own time, this must stay under the plugin's patience at a step's end. */
#define MOST_PUBLISH_WAIT_SECONDS 3

enum key {
	DEFAULT,
	COMMENT_FIELD,
	PUBLISH_AFTER,
	PUBLISH_WAIT,
	STORE,
	STORE_USER,
	STORE_READERS,
	STORE_SIZE,
	STORE_AGE,
	KEYS
};

static const char *const key_words[] = {
	[DEFAULT] = "default",
	[COMMENT_FIELD] = "comment-field",
	[PUBLISH_AFTER] = "publish-after",
	[PUBLISH_WAIT] = "publish-wait",
	[STORE] = "store",
	[STORE_USER] = "store-user",
	[STORE_READERS] = "store-readers",
	[STORE_SIZE] = "store-size",
	[STORE_AGE] = "store-age",
};
static const struct mm_vocabulary keys = { "key", key_words, MM_COUNT(key_words) };

static const char *const field_words[] = { [MM_ADMIN_COMMENT] = "AdminComment",
					   [MM_SYSTEM_COMMENT] = "SystemComment",
					   [MM_USER_COMMENT] = "Comment",
					   [MM_NO_COMMENT] = "none" };
const struct mm_vocabulary mm_comment_fields = { "comment field", field_words,
						 MM_COUNT(field_words) };

static const char *const reader_words[] = { "owner", "everyone" };
static const struct mm_vocabulary readers = { "reader", reader_words, MM_COUNT(reader_words) };

struct reading {
	FILE *file;
	struct mm_site *site;
	int line;
	int given_at[KEYS];
	int bad_line; /* the first */
	struct mm_error cause;
};

static bool is_unlimited(const char *value, uint64_t *limit)
{
	if (strcasecmp(value, "unlimited") != 0)
		return false;
	*limit = MM_UNLIMITED;
	return true;
}

static int set_size(const char *value, uint64_t *bytes, struct mm_error *error)
{
	struct mm_size size;

	if (mm_size_parse(value, &size, error) < 0 || size.kind != MM_SIZE_BYTES ||
	    size.amount == 0)
		return mm_fail(error,
			       "'%.64s' is no size for the store; write 512M, 20G or unlimited",
			       value);
	*bytes = size.amount;
	return 0;
}

static int set_store(struct mm_store *store, enum key key, const char *value,
		     struct mm_error *error)
{
	int word;

	switch (key) {
	case STORE:
		if (*value != '/' || strpbrk(value, "*?[\\"))
			return mm_fail(error,
				       "store must be an absolute path, without *, ?, [ or \\");
		MM_COPY(store->path, value);
		return 0;
	case STORE_USER:
		return MM_COPY(store->user, value) ? 0 : mm_fail(error, "that name is too long");
	case STORE_READERS:
		word = mm_vocabulary_find(&readers, value, error);
		store->open_to_all = word == 1;
		return word;
	case STORE_SIZE:
		return is_unlimited(value, &store->most_bytes) ?
			       0 :
			       set_size(value, &store->most_bytes, error);
	default:
		if (!is_unlimited(value, &store->most_seconds) &&
		    mm_duration_parse(value, &store->most_seconds, error) < 0)
			return -1;
		return store->most_seconds > 0 ? 0 :
						 mm_fail(error, "an age of 0 would keep nothing; "
								"for no limit, write unlimited");
	}
}

static int set(struct mm_site *site, enum key key, const char *value, struct mm_error *error)
{
	struct mm_spec spec;
	uint64_t seconds;
	int word;

	switch (key) {
	case DEFAULT:
		if (mm_spec_parse(value, &spec, error) < 0)
			return -1;
		MM_COPY(site->default_spec, spec.model == MM_MODEL_OFF ? "" : value);
		return 0;
	case COMMENT_FIELD:
		word = mm_vocabulary_find(&mm_comment_fields, value, error);
		if (word >= 0)
			site->comment_field = (enum mm_comment_field)word;
		return word;
	case PUBLISH_AFTER:
		return mm_duration_parse(value, &site->publish_after_seconds, error);
	case PUBLISH_WAIT:
		if (mm_duration_parse(value, &seconds, error) < 0)
			return -1;
		if (seconds > MOST_PUBLISH_WAIT_SECONDS)
			return mm_fail(error, "publish-wait may be %ds at most",
				       MOST_PUBLISH_WAIT_SECONDS);
		site->publish_wait_seconds = seconds;
		return 0;
	default:
		return set_store(&site->store, key, value, error);
	}
}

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
	int key;

	MM_COPY(text, name);
	for (char *mark; (mark = strchr(text, '_'));)
		*mark = '-';
	key = mm_vocabulary_find(&keys, text, error);
	if (key < 0)
		return -1;
	if (reading->given_at[key])
		return mm_fail(error, "%s was set on line %d already", key_words[key],
			       reading->given_at[key]);
	reading->given_at[key] = reading->line;
	MM_COPY(text, value);
	return set(reading->site, (enum key)key, bare_value(text), error);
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

int mm_site_read(const char *path, struct mm_site *site, struct mm_error *error)
{
	struct reading reading = { .site = site };
	int line;

	*site = (struct mm_site){ .store = { .path = MM_STORE_DIR,
					     .most_bytes = MM_GIB,
					     .most_seconds = MM_UNLIMITED },
				  .publish_after_seconds = 60,
				  .publish_wait_seconds = 1 };
	reading.file = fopen(path, "re");
	if (!reading.file) {
		site->is_broken = errno != ENOENT;
		return site->is_broken ? mm_fail(error, "cannot read %s: %m", path) : 0;
	}
	line = ini_parse_stream(next_line, &reading, handle_pair, &reading);
	if (line != 0)
		note_fault(&reading, line, "write KEY = VALUE");
	if (ferror(reading.file))
		note_fault(&reading, reading.line + 1, "it cannot be read");
	fclose(reading.file);
	site->is_broken = reading.bad_line != 0;
	if (!site->is_broken)
		return 0;
	*site->default_spec = '\0';
	return mm_fail(error, "%s, line %d: %s", path, reading.bad_line, reading.cause.text);
}
