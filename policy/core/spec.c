#include "core/spec.h"

#include "core/text.h"

#include <ctype.h>
#include <string.h>

static const char *const model_words[] = {
	[MM_MODEL_SHARED] = "shared",
	[MM_MODEL_OBSERVE] = "observe",
	[MM_MODEL_OFF] = "off",
};
static const char *const key_words[] = {
	[MM_KEY_MAX] = "max",
	[MM_KEY_HIGH] = "high",
};
static const char *const level_words[] = {
	[MM_REPORT_SUMMARY] = "summary",
	[MM_REPORT_FULL] = "full",
	[MM_REPORT_NONE] = "none",
};

const struct mm_vocabulary mm_models = { "model", model_words, MM_COUNT(model_words) };
const struct mm_vocabulary mm_keys = { "key", key_words, MM_COUNT(key_words) };
const struct mm_vocabulary mm_report_levels = { "report level", level_words,
						MM_COUNT(level_words) };

static int take_copy(char copy[MM_SPEC_MAX_LENGTH + 1], const char *text, struct mm_error *error)
{
	if (strnlen(text, MM_SPEC_MAX_LENGTH + 1) > MM_SPEC_MAX_LENGTH)
		return mm_fail(error, "the value is longer than %d bytes", MM_SPEC_MAX_LENGTH);
	mm_format(copy, MM_SPEC_MAX_LENGTH + 1, "%s", text);
	return 0;
}

static bool has_comma_between_digits(const char *text)
{
	for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ','))
		if (comma > text && isdigit((unsigned char)comma[-1]) &&
		    isdigit((unsigned char)comma[1]))
			return true;
	return false;
}

static int parse_setting(char *setting, struct mm_spec *spec, struct mm_error *error)
{
	char *value = setting;
	int key = mm_vocabulary_find(&mm_keys, mm_trim(strsep(&value, "=")), error);
	struct mm_size *size;

	if (key < 0)
		return -1;
	size = &spec->sizes[key];
	if (!value || !*mm_trim(value))
		return mm_fail(error, "%s needs a size; write %s=SIZE, with %s", key_words[key],
			       key_words[key], MM_SIZE_FORMS);
	if (size->kind != MM_SIZE_UNSET)
		return mm_fail(error, "%s is given twice; keep one", key_words[key]);
	if (spec->model != MM_MODEL_SHARED)
		return mm_fail(error, "'%s' sets no limit, so it takes no %s; use 'shared'",
			       model_words[spec->model], key_words[key]);
	value = mm_trim(value);
	if (mm_size_parse(value, size, error) < 0)
		return -1;
	if (size->amount < (size->kind == MM_SIZE_BYTES ? MM_FLOOR_BYTES : 1))
		return mm_fail(error, "%s=%s is under the floor; give at least %s", key_words[key],
			       value, mm_size_option(MM_FLOOR_BYTES).text);
	return 0;
}

int mm_spec_parse(const char *text, struct mm_spec *spec, struct mm_error *error)
{
	char copy[MM_SPEC_MAX_LENGTH + 1];
	char *rest = copy;
	char *word;
	int model;
	const struct mm_size *max = &spec->sizes[MM_KEY_MAX];
	const struct mm_size *high = &spec->sizes[MM_KEY_HIGH];

	if (take_copy(copy, text, error) < 0)
		return -1;
	if (has_comma_between_digits(copy))
		return mm_fail(error, "'%s' has a comma inside a number; write 1.5G or 1500M",
			       copy);
	word = mm_trim(strsep(&rest, ","));
	if (!*word || strchr(word, '='))
		return mm_fail(error,
			       "'%s' does not start with a model and a comma; write "
			       "MODEL[,KEY=SIZE...] with %s, such as shared,max=4G",
			       text, mm_vocabulary_list(&mm_models).text);
	model = mm_vocabulary_find(&mm_models, word, error);
	if (model < 0)
		return -1;
	*spec = (struct mm_spec){ .model = (enum mm_model)model };
	while (rest) {
		word = mm_trim(strsep(&rest, ","));
		if (*word && parse_setting(word, spec, error) < 0)
			return -1;
	}
	if (high->kind == max->kind && high->amount > max->amount)
		return mm_fail(error, "high=%s is above max=%s; lower high or raise max",
			       mm_size_typed(*high).text, mm_size_typed(*max).text);
	return 0;
}

bool mm_spec_equal(const struct mm_spec *a, const struct mm_spec *b)
{
	for (size_t key = 0; key < MM_KEY_COUNT; key++)
		if (a->sizes[key].kind != b->sizes[key].kind ||
		    a->sizes[key].amount != b->sizes[key].amount)
			return false;
	return a->model == b->model;
}

int mm_report_level_parse(const char *text, enum mm_report_level *level, struct mm_error *error)
{
	char copy[MM_SPEC_MAX_LENGTH + 1];
	int found;

	if (take_copy(copy, text, error) < 0)
		return -1;
	found = mm_vocabulary_find(&mm_report_levels, mm_trim(copy), error);
	if (found < 0)
		return -1;
	*level = (enum mm_report_level)found;
	return 0;
}
