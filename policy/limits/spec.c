#include "limits/spec.h"

#include "base/text.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

#define AUTO_RETRIES 4
#define MAX_RETRIES 10

/* Those that scancel knows by name and that a program can catch. */
static const char *const signal_names[] = { "USR1", "USR2", "TERM", "INT", "HUP",
					    "QUIT", "ABRT", "ALRM", "URG", "XCPU" };
static const int signal_numbers[MM_COUNT(signal_names)] = { SIGUSR1, SIGUSR2, SIGTERM, SIGINT,
							    SIGHUP,  SIGQUIT, SIGABRT, SIGALRM,
							    SIGURG,  SIGXCPU };
static const struct mm_vocabulary signals = { "signal", signal_names, MM_COUNT(signal_names) };

static const char *const model_words[] = {
	[MM_MODEL_SHARED] = "shared",	[MM_MODEL_PER_TASK] = "per-task", [MM_MODEL_AUTO] = "auto",
	[MM_MODEL_OBSERVE] = "observe", [MM_MODEL_OFF] = "off",
};
static const char *const key_words[] = {
	[MM_KEY_MAX] = "max",
	[MM_KEY_HIGH] = "high",
	[MM_KEY_TASK_MAX] = "task-max",
	[MM_KEY_WARN] = "warn",
	[MM_KEY_SIGNAL] = "signal",
	[MM_KEY_OOM] = "oom",
	[MM_KEY_HISTORY] = "history",
	[MM_KEY_RETRY] = "retry",
	[MM_KEY_RETRY_MAX] = "retry-max",
	[MM_KEY_LOWER] = "lower",
	[MM_KEY_PROFILE] = "profile",
};
static const char *const key_forms[MM_COUNT(key_words)] = {
	[MM_KEY_MAX] = MM_SIZE_FORMS,
	[MM_KEY_HIGH] = MM_SIZE_FORMS,
	[MM_KEY_TASK_MAX] = MM_SIZE_FORMS,
	[MM_KEY_WARN] = "4096 (MiB), 512M, 4G, 80% (of max) or off",
	[MM_KEY_SIGNAL] = "a name such as USR1, or B:USR1 for the batch shell",
	[MM_KEY_OOM] = "process, task or job",
	[MM_KEY_HISTORY] = "a label such as align",
	[MM_KEY_RETRY] = "a count from 0 to 10",
	[MM_KEY_RETRY_MAX] = "4096 (MiB), 512M, 4G or 300% (of the typed request)",
	[MM_KEY_LOWER] = "yes or no",
	[MM_KEY_PROFILE] = "heap or none",
};
static const char *const lower_words[] = { [false] = "no", [true] = "yes" };
static const char *const profile_words[] = { [false] = "none", [true] = "heap" };
static const char *const oom_words[] = {
	[MM_OOM_PROCESS] = "process",
	[MM_OOM_TASK] = "task",
	[MM_OOM_JOB] = "job",
};
static const char *const level_words[] = {
	[MM_REPORT_SUMMARY] = "summary",
	[MM_REPORT_FULL] = "full",
	[MM_REPORT_NONE] = "none",
};

const struct mm_vocabulary mm_models = { "model", model_words, MM_COUNT(model_words) };
const struct mm_vocabulary mm_keys = { "key", key_words, MM_COUNT(key_words) };
static const struct mm_vocabulary report_levels = { "report level", level_words,
						    MM_COUNT(level_words) };

static const struct mm_vocabulary oom_scopes = { "oom value", oom_words, MM_COUNT(oom_words) };
static const struct mm_vocabulary lower_values = { "lower value", lower_words,
						   MM_COUNT(lower_words) };
static const struct mm_vocabulary profile_values = { "profile", profile_words,
						     MM_COUNT(profile_words) };

static int copy_value(char copy[MM_SPEC_MAX_LENGTH + 1], const char *text, struct mm_error *error)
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

static int parse_limit(enum mm_key key, const char *value, struct mm_spec *spec,
		       struct mm_error *error)
{
	struct mm_size *size = &spec->sizes[key];

	if (!mm_model_limits(spec->model))
		return mm_fail(error, "'%s' sets no limit, so it takes no %s; use 'shared'",
			       model_words[spec->model], key_words[key]);
	if (mm_size_parse(value, size, error) < 0)
		return -1;
	if (size->amount == 0)
		return mm_fail(error, "%s=%s leaves no memory; for the default, leave %s out",
			       key_words[key], value, key_words[key]);
	return 0;
}

static int parse_warn(const char *value, struct mm_spec *spec, struct mm_error *error)
{
	struct mm_size *size = &spec->sizes[MM_KEY_WARN];

	spec->never_warn = strcasecmp(value, "off") == 0;
	if (spec->never_warn)
		return 0;
	if (mm_size_parse(value, size, error) < 0)
		return mm_fail(error, "warn=%.64s is not a size; write %s", value,
			       key_forms[MM_KEY_WARN]);
	if (size->amount < (size->kind == MM_SIZE_BYTES ? MM_FLOOR_BYTES : 1))
		return mm_fail(error,
			       "warn=%s would warn at once; write a share such as 90%%, at least "
			       "64M, or warn=off",
			       value);
	if (size->kind == MM_SIZE_SHARE && size->amount >= MM_FULL_SHARE)
		return mm_fail(error,
			       "warn=%s is not under max, so it would come too late; give "
			       "less than 100%%",
			       value);
	return 0;
}

/* Parse [B:]NAME, where NAME is USR1, SIGUSR1 or 10. Changes the text. */
static int parse_signal(char *text, struct mm_signal *signal, struct mm_error *error)
{
	char *name = strchr(text, ':');
	uint64_t number;
	int found;

	if (strchr(text, '@'))
		return mm_fail(error,
			       "signal=%s has a time, but it is sent when need passes warn; "
			       "write signal=[B:]NAME",
			       text);
	signal->batch_only = name != NULL;
	if (name) {
		*name++ = '\0';
		if (strcasecmp(mm_trim(text), "B") != 0)
			return mm_fail(error, "signal has the prefix '%s:'; write signal=[B:]NAME",
				       text);
	}
	name = mm_trim(name ? name : text);
	if (strncasecmp(name, "SIG", 3) == 0)
		name += 3;
	found = mm_vocabulary_find(&signals, name, error);
	for (size_t i = 0; mm_parse_number(name, &number) && i < MM_COUNT(signal_numbers); i++)
		if (number == (uint64_t)signal_numbers[i])
			found = (int)i;
	if (found < 0)
		return -1;
	MM_COPY(signal->name, signal_names[found]);
	signal->number = signal_numbers[found];
	return 0;
}

static int parse_retry_max(const char *value, struct mm_size *size, struct mm_error *error)
{
	if (mm_size_parse(value, size, error) < 0)
		return -1;
	if (size->kind == MM_SIZE_BYTES && size->amount < MM_FLOOR_BYTES)
		return mm_fail(error,
			       "retry-max=%s is a size under 64M; write one such as 4G, or "
			       "retry=N for a number of retries",
			       value);
	if (size->kind == MM_SIZE_SHARE && size->amount < MM_FULL_SHARE)
		return mm_fail(error, "retry-max=%s leaves no room to grow; write %s", value,
			       key_forms[MM_KEY_RETRY_MAX]);
	return 0;
}

static int parse_value(enum mm_key key, char *value, struct mm_spec *spec, struct mm_error *error)
{
	int word;

	switch (key) {
	case MM_KEY_WARN:
		return parse_warn(value, spec, error);
	case MM_KEY_SIGNAL:
		return parse_signal(value, &spec->signal, error);
	case MM_KEY_HISTORY:
		if (!MM_COPY(spec->history, value))
			return mm_fail(error, "a history label may have %d bytes at most",
				       MM_LABEL_SIZE - 1);
		mm_scrub(spec->history);
		return 0;
	case MM_KEY_RETRY:
		if (!mm_parse_number(value, &spec->retries) || spec->retries > MAX_RETRIES)
			return mm_fail(error, "retry=%.64s is not %s", value, key_forms[key]);
		return 0;
	case MM_KEY_RETRY_MAX:
		return parse_retry_max(value, &spec->retry_max, error);
	case MM_KEY_OOM:
		word = mm_vocabulary_find(&oom_scopes, value, error);
		if (word >= 0)
			spec->oom = (enum mm_oom_scope)word;
		spec->survives_kills = spec->oom == MM_OOM_PROCESS;
		return word < 0 ? -1 : 0;
	case MM_KEY_LOWER:
		word = mm_vocabulary_find(&lower_values, value, error);
		spec->may_lower = word > 0;
		spec->has_lower = true;
		return word < 0 ? -1 : 0;
	case MM_KEY_PROFILE:
		word = mm_vocabulary_find(&profile_values, value, error);
		spec->profiles_heap = word > 0;
		spec->has_profile = true;
		return word < 0 ? -1 : 0;
	default:
		return parse_limit(key, value, spec, error);
	}
}

static int parse_setting(char *setting, bool given[], struct mm_spec *spec, struct mm_error *error)
{
	char *value = setting;
	int key = mm_vocabulary_find(&mm_keys, mm_trim(strsep(&value, "=")), error);

	if (key < 0)
		return -1;
	if (!value || !*mm_trim(value))
		return mm_fail(error, "%s needs a %s; write %s= and %s", key_words[key],
			       key < MM_SIZE_KEYS ? "size" : "value", key_words[key],
			       key_forms[key]);
	if (given[key])
		return mm_fail(error, "%s is given twice; keep one", key_words[key]);
	given[key] = true;
	if (spec->model == MM_MODEL_OFF)
		return mm_fail(error, "'off' sets no limit, so it takes no %s; use 'shared'",
			       key_words[key]);
	return parse_value((enum mm_key)key, mm_trim(value), spec, error);
}

static int check_together(const struct mm_spec *spec, struct mm_error *error)
{
	const struct mm_size *max = &spec->sizes[MM_KEY_MAX];
	const struct mm_size *high = &spec->sizes[MM_KEY_HIGH];
	const struct mm_size *task_max = &spec->sizes[MM_KEY_TASK_MAX];
	const struct mm_size *warn = &spec->sizes[MM_KEY_WARN];

	if (high->kind == max->kind && high->amount > max->amount)
		return mm_fail(error, "high=%s is above max=%s; lower high or raise max",
			       mm_size_typed(*high).text, mm_size_typed(*max).text);
	if (task_max->kind == max->kind && task_max->amount > max->amount)
		return mm_fail(error, "task-max=%s is above max=%s; lower task-max or raise max",
			       mm_size_typed(*task_max).text, mm_size_typed(*max).text);
	if (warn->kind == MM_SIZE_BYTES && max->kind == MM_SIZE_BYTES &&
	    warn->amount >= max->amount)
		return mm_fail(error, "warn=%s is not under max=%s; lower warn or raise max",
			       mm_size_typed(*warn).text, mm_size_typed(*max).text);
	if (spec->never_warn && *spec->signal.name)
		return mm_fail(error, "signal is sent with the warning, and warn is off; drop one");
	if (spec->retry_max.kind != MM_SIZE_UNSET && spec->retries == 0 &&
	    spec->model != MM_MODEL_AUTO)
		return mm_fail(error, "retry-max limits retries, and there are none; add retry=2");
	if (spec->may_lower && spec->model != MM_MODEL_AUTO)
		return mm_fail(error, "only auto lowers a request; write auto,lower=yes");
	if (spec->may_lower && spec->retries == 0)
		return mm_fail(error, "a lowered job needs a retry to get its memory back; drop "
				      "lower=yes or retry=0");
	return 0;
}

int mm_spec_parse(const char *text, struct mm_spec *spec, struct mm_error *error)
{
	char copy[MM_SPEC_MAX_LENGTH + 1];
	char *rest = copy;
	char *word;
	int model;
	bool given[MM_COUNT(key_words)] = { false };

	if (copy_value(copy, text, error) < 0)
		return -1;
	if (has_comma_between_digits(copy))
		return mm_fail(error, "'%s' has a comma inside a number; write 1.5G or 1500M",
			       copy);
	word = mm_trim(strsep(&rest, ","));
	if (!*word || strchr(word, '='))
		return mm_fail(error,
			       "'%s' does not start with a model and a comma; write "
			       "MODEL[,KEY=VALUE...] with %s, such as shared,%s",
			       text, mm_vocabulary_list(&mm_models).text,
			       *word && !strpbrk(word, " ;") ? word : "max=4G");
	model = mm_vocabulary_find(&mm_models, word, error);
	if (model < 0)
		return -1;
	*spec = (struct mm_spec){ .model = (enum mm_model)model,
				  .retries = model == MM_MODEL_AUTO ? AUTO_RETRIES : 0 };
	while (rest) {
		word = mm_trim(strsep(&rest, ","));
		if (*word && parse_setting(word, given, spec, error) < 0)
			return -1;
	}
	return check_together(spec, error);
}

bool mm_spec_equal(const struct mm_spec *a, const struct mm_spec *b)
{
	for (size_t key = 0; key < MM_SIZE_KEYS; key++)
		if (a->sizes[key].kind != b->sizes[key].kind ||
		    a->sizes[key].amount != b->sizes[key].amount)
			return false;
	return a->model == b->model && a->never_warn == b->never_warn && a->oom == b->oom &&
	       a->survives_kills == b->survives_kills && a->may_lower == b->may_lower &&
	       a->profiles_heap == b->profiles_heap && a->retries == b->retries &&
	       a->retry_max.kind == b->retry_max.kind &&
	       a->retry_max.amount == b->retry_max.amount &&
	       strcasecmp(a->history, b->history) == 0 &&
	       strcmp(a->signal.name, b->signal.name) == 0 &&
	       a->signal.batch_only == b->signal.batch_only;
}

int mm_report_level_parse(const char *text, enum mm_report_level *level, struct mm_error *error)
{
	char copy[MM_SPEC_MAX_LENGTH + 1];
	int found;

	if (copy_value(copy, text, error) < 0)
		return -1;
	found = mm_vocabulary_find(&report_levels, mm_trim(copy), error);
	if (found < 0)
		return -1;
	*level = (enum mm_report_level)found;
	return 0;
}
