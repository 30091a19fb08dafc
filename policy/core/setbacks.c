#include "core/setbacks.h"

#include "core/advice.h"

/* Java's heap is a quarter of the limit, and its largest array two thirds of that. */
#define MOST_REQUEST_PER_NEED 6

/*
 * A success with as little does not excuse the failure if it had other input, as another member of
 * the array has, or if nobody but `auto` chose to try that size.
 */
static bool is_witness(const struct mm_run_end *run, const struct mm_run_end *failure)
{
	bool is_sibling =
		run->array_job_id != MM_UNKNOWN && run->array_job_id == failure->array_job_id;

	return run->kind == MM_RUN_COMPLETE && run->request_bytes != MM_UNKNOWN &&
	       (run->request_bytes > failure->failed_bytes || !(is_sibling || run->was_lowered));
}

/* A later run has worked with as little, or has a need that explains the failure. */
static bool is_superseded(const struct mm_run_end *runs, const struct mm_run_end *failure)
{
	for (const struct mm_run_end *run = runs; run < failure; run++)
		if (is_witness(run, failure) && (run->request_bytes <= failure->failed_bytes ||
						 run->need_bytes >= failure->failed_bytes / 2 * 3))
			return true;
	return false;
}

/* The last run that worked, if memory may be what it had and the failure lacked; or NULL. */
static const struct mm_run_end *last_that_worked(const struct mm_run_end *runs, size_t count,
						 const struct mm_run_end *failure)
{
	const struct mm_run_end *run = runs;

	while (run < runs + count && !is_witness(run, failure))
		run++;
	if (run == runs + count || run->request_bytes <= failure->failed_bytes ||
	    failure->failed_bytes / MOST_REQUEST_PER_NEED > run->need_bytes + MM_MIN_HEADROOM_BYTES)
		return NULL;
	return is_superseded(runs, failure) ? NULL : run;
}

struct mm_setback mm_setback_of(const struct mm_run_end *runs, size_t count, size_t *worked)
{
	struct mm_setback setback = { 0 };

	for (const struct mm_run_end *failure = runs; failure < runs + count; failure++) {
		const struct mm_run_end *run = failure->failed_bytes > setback.failed_bytes ?
						       last_that_worked(runs, count, failure) :
						       NULL;

		if (!run)
			continue;
		setback = (struct mm_setback){ failure->failed_bytes, run->request_bytes };
		if (worked)
			*worked = (size_t)(run - runs);
	}
	return setback;
}

uint64_t mm_earlier_kill_bytes(const struct mm_run_end *runs, size_t count)
{
	for (const struct mm_run_end *run = runs + 1; run < runs + count; run++) {
		if (run->array_task_id != runs->array_task_id || run->kind == MM_RUN_INCONCLUSIVE)
			continue;
		return run->kind == MM_RUN_KILLED && !run->was_lowered &&
				       run->request_bytes < mm_known_or(runs->request_bytes, 0) ?
			       run->request_bytes :
			       0;
	}
	return 0;
}
