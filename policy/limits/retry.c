#include "limits/retry.h"

#include "measure/peak.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_GROWTH 4
/* A crash can cost a retry and leave the size as it was. The job must still reach its request. */
#define SPARE_RETRIES 2
/* Two runs of the same work may differ this much, if their parts overlap differently. */
#define SAME_WORK_PERCENT 85
/* The retry from which a lowered job has its typed request back. */
#define RETRY_AT_TYPED 2

static uint64_t cap_of(const struct mm_retry_caps *caps, const char *name, size_t length)
{
	for (size_t i = 0; i < caps->count; i++)
		if (strlen(caps->partitions[i].name) == length &&
		    strncmp(caps->partitions[i].name, name, length) == 0)
			return caps->partitions[i].bytes;
	return caps->bytes > 0 ? caps->bytes : MM_UNLIMITED;
}

uint64_t mm_retry_cap_bytes(const struct mm_retry_caps *caps, const char *partitions)
{
	uint64_t bytes = MM_UNLIMITED;

	for (const char *name = partitions; name;) {
		size_t length = strcspn(name, ",");

		bytes = mm_min(bytes, cap_of(caps, name, length));
		name = name[length] ? name + length + 1 : NULL;
	}
	return bytes;
}

uint64_t mm_retry_lowest_cap_bytes(const struct mm_retry_caps *caps)
{
	uint64_t bytes = cap_of(caps, "", 0);

	for (size_t i = 0; i < caps->count; i++)
		bytes = mm_min(bytes, caps->partitions[i].bytes);
	return bytes;
}

static struct mm_headroom lower(struct mm_headroom a, struct mm_headroom b)
{
	return b.bytes < a.bytes ? b : a;
}

static struct mm_headroom scaled(struct mm_headroom headroom, uint64_t times, uint64_t parts)
{
	if (headroom.bytes != MM_UNLIMITED)
		headroom.bytes = headroom.bytes / parts / MM_MIB * MM_MIB * times;
	return headroom;
}

struct mm_headroom mm_headroom_by_settings(struct mm_size retry_max, uint64_t cap_bytes,
					   uint64_t typed_bytes, bool is_default)
{
	struct mm_headroom own = { MM_UNLIMITED, MM_BY_RETRY_MAX };

	if (retry_max.kind != MM_SIZE_UNSET)
		own.bytes = mm_size_bytes(retry_max, typed_bytes);
	else if (!is_default)
		own.bytes = DEFAULT_GROWTH * typed_bytes;
	return lower(own, (struct mm_headroom){ cap_bytes, MM_BY_SITE });
}

struct mm_headroom mm_headroom_of(const struct mm_retry_state *state, struct mm_size retry_max,
				  uint64_t cap_bytes, const struct mm_slurm_limits *limits,
				  const struct mm_layout *layout)
{
	bool is_per_cpu = layout->is_per_cpu;
	uint64_t units = is_per_cpu ? layout->cpus_per_node : 1;
	struct mm_headroom headroom =
		lower(mm_headroom_by_settings(retry_max, cap_bytes, state->typed_bytes * units,
					      state->is_default),
		      limits->per_node);

	headroom = scaled(headroom, 1, units);
	headroom = lower(headroom,
			 scaled(limits->per_cpu, is_per_cpu ? 1 : layout->least_cpus_per_node, 1));
	headroom = lower(headroom,
			 scaled(limits->per_job, 1, is_per_cpu ? layout->cpus : layout->nodes));
	headroom.bytes = mm_max(headroom.bytes, state->typed_bytes);
	return headroom;
}

uint64_t mm_retry_after_kill_bytes(uint64_t bytes, uint64_t typed_bytes, uint64_t retry)
{
	uint64_t doubled_bytes = 2 * mm_min(bytes, UINT64_C(1) << 60);

	if (typed_bytes == MM_UNKNOWN || bytes >= typed_bytes)
		return doubled_bytes;
	return retry >= RETRY_AT_TYPED ? typed_bytes : mm_min(doubled_bytes, typed_bytes);
}

static const char *const limiter_words[MM_LIMITERS] = {
	[MM_BY_RETRY_MAX] = "retry-max",
	[MM_BY_SITE] = "the site's cap for retries",
	[MM_BY_PARTITION] = "the partition's limit",
	[MM_BY_QOS] = "the QOS's limit",
	[MM_BY_ASSOCIATION] = "the account's limit",
	[MM_BY_NODE] = "the largest node that it can use",
};

enum mm_retry_cause mm_worse_kill(enum mm_retry_cause a, enum mm_retry_cause b)
{
	if (a == MM_CAUSE_MEMORY || b == MM_CAUSE_NONE)
		return a;
	return a == MM_CAUSE_TAKEN_BACK && b != MM_CAUSE_MEMORY ? a : b;
}

static int check_retry_left(const struct mm_retry_state *state, uint64_t bytes,
			    uint64_t most_retries, struct mm_error *error)
{
	if (*state->refusal && mm_retry_state_has_rerun(state))
		return mm_fail(error, "Slurm did not take its last increase: %s", state->refusal);
	if (state->retries >= most_retries + (bytes < state->typed_bytes ? SPARE_RETRIES : 0))
		return mm_fail(error, "it has reached retry=%" PRIu64, most_retries);
	return 0;
}

bool mm_retry_stops_at_kill(const struct mm_spec *spec, const struct mm_retry_state *state,
			    uint64_t bytes, uint64_t headroom_bytes)
{
	bool may_cope = spec->oom != MM_OOM_JOB && (spec->survives_kills || spec->by_default);

	if (check_retry_left(state, bytes, spec->retries, MM_LOG_ONLY) < 0)
		return false;
	return bytes < state->typed_bytes ||
	       (!may_cope && !state->runs_on && bytes < headroom_bytes);
}

enum mm_retry_cause mm_retry_cause_of(struct mm_attempt_end end, const struct mm_retry_state *state,
				      uint64_t bytes)
{
	bool is_lowered = bytes < state->typed_bytes;

	if (end.timed_out)
		return is_lowered && end.was_short ? MM_CAUSE_TIMEOUT : MM_CAUSE_NONE;
	if (end.kill != MM_CAUSE_NONE && (is_lowered || end.is_stopped))
		return end.kill;
	if (!end.failed)
		return MM_CAUSE_NONE;
	if (is_lowered)
		return MM_CAUSE_FAILURE;
	return end.kill == MM_CAUSE_MEMORY ? MM_CAUSE_MEMORY : MM_CAUSE_NONE;
}

int mm_retry_plan(struct mm_retry_state *state, uint64_t bytes, enum mm_retry_cause cause,
		  uint64_t most_retries, struct mm_headroom headroom, struct mm_error *error)
{
	uint64_t retry = state->retries + 1;
	uint64_t wanted_bytes = state->typed_bytes;

	if (check_retry_left(state, bytes, most_retries, error) < 0)
		return -1;
	if (cause == MM_CAUSE_MEMORY)
		wanted_bytes = mm_max(mm_retry_after_kill_bytes(mm_max(bytes, state->loan_bytes),
								state->typed_bytes, retry),
				      retry >= most_retries ? state->typed_bytes : 0);
	wanted_bytes = mm_min(mm_divide_up(wanted_bytes, MM_MIB) * MM_MIB, headroom.bytes);
	if (wanted_bytes <= bytes)
		return mm_fail(error, "%s allows no more memory", limiter_words[headroom.limiter]);
	state->size_bytes = wanted_bytes;
	state->previous_bytes = bytes;
	state->outgrown_loan_bytes = cause == MM_CAUSE_MEMORY ? state->loan_bytes : 0;
	state->warn_share = 0;
	state->retries += cause != MM_CAUSE_TAKEN_BACK;
	state->cause = cause;
	state->failed_below_typed |= cause == MM_CAUSE_FAILURE || cause == MM_CAUSE_TIMEOUT;
	*state->refusal = '\0';
	return 0;
}

enum mm_skipping mm_retry_skipping(uint64_t peak_bytes, uint64_t killed_bytes)
{
	uint64_t bytes = peak_bytes + mm_peak_tolerance_bytes(peak_bytes);

	if (bytes >= killed_bytes)
		return MM_SKIPPED_NOTHING;
	return bytes < killed_bytes / 100 * SAME_WORK_PERCENT ? MM_SKIPPED_WORK :
								MM_MAY_HAVE_SKIPPED;
}
