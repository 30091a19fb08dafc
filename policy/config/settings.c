#include "config/settings.h"

#include "base/text.h"
#include "base/units.h"
#include "limits/spec.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* This plus the time to save must stay under LEAST_LIMIT_MS in ipc/connect.c. */
#define MAX_PUBLISH_WAIT_SECONDS 3
#define MIN_FLOOR_BYTES (16 * MM_MIB)

enum key {
	DEFAULT,
	MODELS,
	OPT_OUT,
	REPORT,
	LOG_LEVEL,
	CEILING,
	FLOOR,
	AT_HIGH,
	SWAP,
	RETRY_MAX,
	BORROW,
	LOWER,
	LOWER_WITH_JOB_SUBMIT,
	COMMENT_FIELD,
	PUBLISH_AFTER,
	PUBLISH_WAIT,
	STORE,
	STORE_USER,
	STORE_READERS,
	STORE_SIZE,
	STORE_AGE,
};

static const char *const key_words[MM_SETTING_COUNT] = {
	[DEFAULT] = "default",
	[MODELS] = "models",
	[OPT_OUT] = "opt-out",
	[REPORT] = "report",
	[LOG_LEVEL] = "log-level",
	[CEILING] = "ceiling",
	[FLOOR] = "floor",
	[AT_HIGH] = "at-high",
	[SWAP] = "swap",
	[RETRY_MAX] = "retry-max",
	[BORROW] = "borrow",
	[LOWER] = "lower",
	[LOWER_WITH_JOB_SUBMIT] = "lower-with-job-submit",
	[COMMENT_FIELD] = "comment-field",
	[PUBLISH_AFTER] = "publish-after",
	[PUBLISH_WAIT] = "publish-wait",
	[STORE] = "store",
	[STORE_USER] = "store-user",
	[STORE_READERS] = "store-readers",
	[STORE_SIZE] = "store-size",
	[STORE_AGE] = "store-age",
};
const struct mm_vocabulary mm_settings = { "key", key_words, MM_COUNT(key_words) };

static const char *const field_words[] = { [MM_ADMIN_COMMENT] = "AdminComment",
					   [MM_SYSTEM_COMMENT] = "SystemComment",
					   [MM_USER_COMMENT] = "Comment",
					   [MM_NO_COMMENT] = "none" };
const struct mm_vocabulary mm_comment_fields = { "comment field", field_words,
						 MM_COUNT(field_words) };

static const char *const reader_words[] = { "owner", "everyone" };
static const struct mm_vocabulary readers = { "reader", reader_words, MM_COUNT(reader_words) };

static const char *const action_words[] = {
	[MM_AT_HIGH_LIFT] = "lift", [MM_AT_HIGH_KILL] = "kill", [MM_AT_HIGH_THROTTLE] = "throttle"
};
const struct mm_vocabulary mm_at_high_actions = { "at-high value", action_words,
						  MM_COUNT(action_words) };

/* In the order of enum mm_log_level. */
static const char *const level_words[] = { "off", "error", "warning", "info", "debug" };
static const struct mm_vocabulary log_levels = { "log level", level_words, MM_COUNT(level_words) };

/* Yes/no pairs. on/off is not accepted, because `off` is the model that opts out. */
static const char *const answer_words[] = { "yes", "no", "true", "false", "1", "0" };
static const struct mm_vocabulary answers = { "answer", answer_words, MM_COUNT(answer_words) };

static int parse_cap(const char *text, uint64_t *bytes, struct mm_error *error)
{
	struct mm_size size = { MM_SIZE_BYTES, MM_UNLIMITED };

	if (strcasecmp(text, "unlimited") != 0 &&
	    (mm_size_parse(text, &size, error) < 0 || size.kind != MM_SIZE_BYTES ||
	     size.amount < MM_FLOOR_BYTES))
		return mm_fail(
			error,
			"'%.64s' is not a valid cap; write sizes of 64M or more, with commas "
			"between them, such as 256G, bigmem:2T, test:unlimited",
			text);
	*bytes = size.amount;
	return 0;
}

/* A pasted no-break space would otherwise give the cap to a partition that does not exist. */
static bool is_name(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isascii(*at) || !isgraph(*at))
			return false;
	return *text != '\0';
}

static int add_partition(const char *name, uint64_t bytes, struct mm_retry_caps *caps,
			 struct mm_error *error)
{
	if (caps->count == MM_MAX_PARTITION_CAPS)
		return mm_fail(error, "at most %d partitions may have a cap of their own",
			       MM_MAX_PARTITION_CAPS);
	for (size_t i = 0; i < caps->count; i++)
		if (strcmp(caps->partitions[i].name, name) == 0)
			return mm_fail(error, "partition %s has two caps; keep one", name);
	if (!is_name(name) || !MM_COPY(caps->partitions[caps->count].name, name))
		return mm_fail(error,
			       "'%.64s' is not a partition; use ASCII and no spaces in a name, as "
			       "in 256G, bigmem:2T",
			       name);
	caps->partitions[caps->count++].bytes = bytes;
	return 0;
}

static int add_cap(char *entry, struct mm_retry_caps *caps, struct mm_error *error)
{
	char *colon = strrchr(entry, ':');
	uint64_t bytes = 0;

	if (parse_cap(mm_trim(colon ? colon + 1 : entry), &bytes, error) < 0)
		return -1;
	if (colon) {
		*colon = '\0';
		return add_partition(mm_trim(entry), bytes, caps, error);
	}
	if (caps->bytes > 0)
		return mm_fail(error, "two caps name no partition; write 256G, bigmem:2T");
	caps->bytes = bytes;
	return 0;
}

/* Parse a list of SIZE and PARTITION:SIZE. Changes its text. */
static int set_retry_caps(char *list, struct mm_retry_caps *caps, struct mm_error *error)
{
	*caps = (struct mm_retry_caps){ 0 };
	while (list)
		if (add_cap(strsep(&list, ","), caps, error) < 0)
			return -1;
	return 0;
}

static bool is_unlimited(const char *value, uint64_t *limit)
{
	if (strcasecmp(value, "unlimited") != 0)
		return false;
	*limit = MM_UNLIMITED;
	return true;
}

static int set_store_size(const char *value, uint64_t *bytes, struct mm_error *error)
{
	struct mm_size size;

	if (mm_size_parse(value, &size, error) < 0 || size.kind != MM_SIZE_BYTES ||
	    size.amount == 0)
		return mm_fail(error,
			       "'%.64s' is not a valid store size; write 512M, 20G or unlimited",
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
		store->has_size = is_unlimited(value, &store->max_size_bytes) ||
				  set_store_size(value, &store->max_size_bytes, error) == 0;
		return store->has_size ? 0 : -1;
	default:
		if (!is_unlimited(value, &store->max_age_seconds) &&
		    mm_duration_parse(value, &store->max_age_seconds, error) < 0)
			return -1;
		return store->max_age_seconds > 0 ?
			       0 :
			       mm_fail(error, "an age of 0 would keep nothing; "
					      "for no limit, write unlimited");
	}
}

static int set_accounting(struct mm_site *site, enum key key, const char *value,
			  struct mm_error *error)
{
	uint64_t seconds;
	int word;

	switch (key) {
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
		if (seconds > MAX_PUBLISH_WAIT_SECONDS)
			return mm_fail(error, "publish-wait may be %ds at most",
				       MAX_PUBLISH_WAIT_SECONDS);
		site->publish_wait_seconds = seconds;
		return 0;
	default:
		return set_store(&site->store, key, value, error);
	}
}

static int set_models(struct mm_rules *rules, char *list, struct mm_error *error)
{
	unsigned models = 0;

	while (list) {
		const char *word = strsep(&list, ", \t");
		int model = *word ? mm_vocabulary_find(&mm_models, word, error) : 0;

		if (model < 0)
			return -1;
		if (*word)
			models |= 1U << model;
	}
	if (models == 0 || models & 1U << MM_MODEL_OFF)
		return mm_fail(error, "list models such as shared,observe; whether users may "
				      "pick 'off' is set by opt-out");
	rules->models = models;
	return 0;
}

static int set_rule(struct mm_rules *rules, enum key key, const char *value, struct mm_error *error)
{
	struct mm_size size = { MM_SIZE_UNSET, 0 };
	bool is_size = mm_size_parse(value, &size, error) == 0;
	int word;

	switch (key) {
	case CEILING:
		if (size.kind != MM_SIZE_SHARE || size.amount < MM_FULL_SHARE)
			return mm_fail(
				error,
				"'%.64s' is not a valid ceiling; write a share of the request, "
				"100%% or more, such as 150%%",
				value);
		rules->ceiling = size;
		return 0;
	case FLOOR:
		if (size.kind != MM_SIZE_BYTES || size.amount < MIN_FLOOR_BYTES)
			return mm_fail(error,
				       "'%.64s' is not a valid floor; write a size of %s or more, "
				       "since slurmstepd needs room too",
				       value, mm_size_option(MIN_FLOOR_BYTES).text);
		rules->floor_bytes = size.amount;
		return 0;
	case SWAP:
		if (strcasecmp(value, "none") == 0)
			size.kind = MM_SIZE_BYTES;
		else if (!is_size && strcasecmp(value, "slurm") != 0)
			return mm_fail(error,
				       "'%.64s' is not a valid swap limit; write slurm, none, "
				       "2G or 50%% (of the request)",
				       value);
		rules->swap = size;
		return 0;
	default:
		word = mm_vocabulary_find(&mm_at_high_actions, value, error);
		if (word >= 0)
			rules->at_high = (enum mm_at_high)word;
		return word;
	}
}

static int set_borrow(const char *value, uint64_t *share, struct mm_error *error)
{
	int word = mm_vocabulary_find(&answers, value, error);
	struct mm_size cap = { MM_SIZE_UNSET, 0 };

	if (word >= 0) {
		*share = word % 2 == 0 ? MM_UNLIMITED : 0;
		return 0;
	}
	if (mm_size_parse(value, &cap, error) < 0 || cap.kind != MM_SIZE_SHARE ||
	    cap.amount <= MM_FULL_SHARE)
		return mm_fail(error,
			       "'%.64s' is not a valid value of borrow; write no, yes, or a cap of "
			       "over 100%% of the allocation, such as 400%%",
			       value);
	*share = cap.amount;
	return 0;
}

int mm_settings_set(struct mm_site *site, int key, char *value, struct mm_error *error)
{
	struct mm_spec spec;
	int word;

	switch (key) {
	case DEFAULT:
		if (mm_spec_parse(value, &spec, error) < 0)
			return -1;
		if (*spec.history)
			return mm_fail(error, "history here would give all of a user's jobs the "
					      "same label; leave it out of the default");
		if (spec.may_lower)
			return mm_fail(error,
				       "only jobs that ask for auto may be lowered; leave "
				       "lower=yes out of the default, and see the key lower");
		MM_COPY(site->default_spec, spec.model == MM_MODEL_OFF ? "" : value);
		site->default_model = spec.model;
		return 0;
	case MODELS:
		return set_models(&site->rules, value, error);
	case OPT_OUT:
		word = mm_vocabulary_find(&answers, value, error);
		site->may_opt_out = word % 2 == 0;
		return word;
	case BORROW:
		return set_borrow(value, &site->borrow_share, error);
	case LOWER:
		word = mm_vocabulary_find(&answers, value, error);
		site->lowers = word % 2 == 0;
		return word;
	case LOWER_WITH_JOB_SUBMIT:
		word = mm_vocabulary_find(&answers, value, error);
		site->lowers_with_job_submit = word % 2 == 0;
		return word;
	case REPORT:
		return mm_report_level_parse(value, &site->report_level, error);
	case LOG_LEVEL:
		word = mm_vocabulary_find(&log_levels, value, error);
		if (word >= 0)
			site->log_level = (enum mm_log_level)word;
		return word;
	case RETRY_MAX:
		return set_retry_caps(value, &site->retry_caps, error);
	case CEILING:
	case FLOOR:
	case AT_HIGH:
	case SWAP:
		return set_rule(&site->rules, (enum key)key, value, error);
	default:
		return set_accounting(site, (enum key)key, value, error);
	}
}

void mm_settings_begin(struct mm_site *site)
{
	*site = (struct mm_site){ .default_model = MM_MODEL_OFF,
				  .may_opt_out = true,
				  .log_level = MM_LOG_INFO,
				  .rules = MM_DEFAULT_RULES,
				  .store = { .path = MM_STORE_DIR,
					     .max_size_bytes = MM_GIB,
					     .max_age_seconds = MM_UNLIMITED },
				  .publish_after_seconds = 60,
				  .publish_wait_seconds = 1 };
}

int mm_settings_check(const struct mm_site *site, struct mm_error *error)
{
	if (site->lowers && site->borrow_share == 0)
		return mm_fail(error, "lower = yes needs borrowing, or it would restart jobs that "
				      "fit; add borrow = yes, or leave lower out");
	return 0;
}

void mm_settings_finish(struct mm_site *site)
{
	if (site->is_broken) {
		*site->default_spec = '\0';
		site->default_model = MM_MODEL_OFF;
		site->rules = MM_DEFAULT_RULES;
		site->borrow_share = 0;
		site->lowers = false;
	}
	if (site->may_opt_out || site->default_model == MM_MODEL_OFF) {
		site->rules.models |= 1U << MM_MODEL_OFF;
		return;
	}
	site->rules.models &= ~(1U << MM_MODEL_OFF);
	/* `observe` would also let a job escape the default's limits. */
	if (mm_model_limits(site->default_model))
		site->rules.models &= ~(1U << MM_MODEL_OBSERVE);
}
