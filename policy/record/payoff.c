#include "record/payoff.h"

#include "core/peak.h"

/* Fewer may be outliers, which a retry deals with. */
#define LEAST_RERUNS 3
#define RUNS_PER_RERUN 4

/*
 * A retry's entry replaces that of the killed attempt. It differs from that of a pre-empted job in
 * its request, which has doubled or is the typed one again.
 */
static bool was_rerun(const struct mm_run *run, uint64_t lowest_bytes)
{
	if (run->kind == MM_RUN_KILLED && mm_run_was_lowered(run))
		return true;
	return run->restart_count > 0 && lowest_bytes < run->typed_bytes &&
	       run->request_bytes <= run->typed_bytes &&
	       run->request_bytes >= mm_min(2 * lowest_bytes, run->typed_bytes);
}

bool mm_payoff_reruns_often(const struct mm_history *history, uint64_t bytes)
{
	const struct mm_run *end = history->entries + mm_min(history->count, MM_MAX_RUNS);
	const struct mm_run *run;
	size_t lowered = 0;
	size_t reruns = 0;

	for (run = history->entries; run < end; run++)
		if (mm_run_was_lowered(run))
			bytes = mm_min(bytes, run->request_bytes);
	for (run = history->entries; run < end; run++) {
		reruns += was_rerun(run, bytes);
		lowered += was_rerun(run, bytes) || mm_run_was_lowered(run);
	}
	return reruns >= LEAST_RERUNS && reruns * RUNS_PER_RERUN > lowered;
}

static bool is_above(const struct mm_run *a, const struct mm_run *b)
{
	return a->peak_bytes > b->peak_bytes + mm_peak_tolerance_bytes(b->peak_bytes);
}

/* The complete member with the lowest task id from that one on; or NULL. */
static const struct mm_run *member_from(const struct mm_history *array, uint64_t task_id)
{
	const struct mm_run *found = NULL;

	for (const struct mm_run *run = array->entries; run < array->entries + array->count; run++)
		if (run->kind == MM_RUN_COMPLETE && run->array_task_id != MM_UNKNOWN &&
		    run->array_task_id >= task_id &&
		    (!found || run->array_task_id < found->array_task_id))
			found = run;
	return found;
}

/* One rise is a step or an outlier, and any fall shows that the order means nothing. */
bool mm_payoff_is_rising(const struct mm_history *array, uint64_t task_id, uint64_t bytes)
{
	const struct mm_run *level = member_from(array, 0);
	size_t rises = 0;
	double slope = 0;

	for (const struct mm_run *run = level; run;
	     run = member_from(array, run->array_task_id + 1)) {
		if (is_above(level, run))
			return false;
		if (!is_above(run, level))
			continue;
		slope = (double)(run->peak_bytes - level->peak_bytes) /
			(double)(run->array_task_id - level->array_task_id);
		level = run;
		rises++;
	}
	return rises >= 2 &&
	       (double)level->peak_bytes +
			       slope * (double)mm_sub_sat(task_id, level->array_task_id) >
		       (double)bytes;
}
