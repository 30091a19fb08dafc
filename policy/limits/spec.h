/* The values of --mem-model and --mem-model-report. */
#ifndef MM_LIMITS_SPEC_H
#define MM_LIMITS_SPEC_H

#include "base/log.h"
#include "base/units.h"
#include "base/vocabulary.h"

#include <stdbool.h>

#define MM_SPEC_MAX_LENGTH 256
#define MM_LABEL_SIZE 129

/* The default lowest limit. slurmstepd runs inside the job's cgroup, and needs room too. */
#define MM_FLOOR_BYTES (64 * MM_MIB)
#define MM_MIN_TASK_BYTES (4 * MM_MIB)

/* The value of the key `signal`. */
struct mm_signal {
	char name[8]; /* without "SIG"; empty for none */
	int number;
	bool batch_only;
};

enum mm_model { MM_MODEL_SHARED, MM_MODEL_PER_TASK, MM_MODEL_AUTO, MM_MODEL_OBSERVE, MM_MODEL_OFF };
enum mm_key {
	MM_KEY_MAX,
	MM_KEY_HIGH,
	MM_KEY_TASK_MAX,
	MM_KEY_WARN,
	MM_KEY_SIGNAL,
	MM_KEY_OOM,
	MM_KEY_HISTORY,
	MM_KEY_RETRY,
	MM_KEY_RETRY_MAX,
	MM_KEY_LOWER,
	MM_KEY_PROFILE
};
#define MM_SIZE_KEYS (MM_KEY_WARN + 1)
enum mm_oom_scope { MM_OOM_PROCESS, MM_OOM_TASK, MM_OOM_JOB };
enum mm_report_level { MM_REPORT_SUMMARY, MM_REPORT_FULL, MM_REPORT_NONE };

extern const struct mm_vocabulary mm_models, mm_keys;

struct mm_spec {
	enum mm_model model;
	struct mm_size sizes[MM_SIZE_KEYS];
	bool never_warn;
	struct mm_signal signal;
	enum mm_oom_scope oom;
	bool survives_kills; /* oom=process was typed: the script copes with a kill */
	char history[MM_LABEL_SIZE]; /* runs with the same label share their history */
	uint64_t retries;
	struct mm_size retry_max; /* per node; a share is of the typed request */
	bool may_lower; /* lower=yes: the script may be stopped at any point and run again */
	bool has_lower; /* that key was typed */
	bool lowers_by_default; /* it was not, and the site has lower = yes */
	bool profiles_heap;
	bool has_profile; /* that key was typed */
	bool by_default; /* the site's default: adjusted to fit the request, never refused */
};

static inline bool mm_model_limits(enum mm_model model)
{
	return model != MM_MODEL_OBSERVE && model != MM_MODEL_OFF;
}

static inline bool mm_spec_limits_tasks(const struct mm_spec *spec)
{
	return spec->model == MM_MODEL_PER_TASK ||
	       spec->sizes[MM_KEY_TASK_MAX].kind != MM_SIZE_UNSET;
}

/* Whether a step's processes are profiled. Its own key overrides its job's. */
static inline bool mm_spec_profiles(const struct mm_spec *job, const struct mm_spec *step)
{
	return step->has_profile ? step->profiles_heap : job->profiles_heap;
}

/* Parse MODEL[,KEY=VALUE...]. Checks that need the request or the site's rules come later. */
int mm_spec_parse(const char *text, struct mm_spec *spec, struct mm_error *error);

bool mm_spec_equal(const struct mm_spec *a, const struct mm_spec *b);

int mm_report_level_parse(const char *text, enum mm_report_level *level, struct mm_error *error);

#endif
