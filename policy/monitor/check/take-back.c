#include "monitor/check/take-back.h"

#include "clock.h"
#include "monitor/act/notify.h"
#include "monitor/borrow/ledger.h"
#include "monitor/borrow/lender.h"
#include "monitor/check/processes.h"
#include "monitor/retry/retry.h"
#include "store/take-backs.h"

/* The plugin gives up on a monitor that is idle for 10 s. */
#define LAUNCH_LIMIT_MS 8000
/* For the new step's slurmstepd. */
#define LAUNCH_BYTES (2 * MM_MIB)

static void take_back(struct mm_job *job, enum mm_take_back reason)
{
	const struct mm_state *state = job->state;
	uint64_t peak_bytes = state->sample.meter.estimator.peak.bytes;

	if (!mm_retry_take_back(job, reason))
		return;
	if (mm_state_may_borrow(state))
		mm_ledger_mark(job->name, reason, peak_bytes, MM_LOG_ONLY);
	if (mm_take_backs_add(MM_TAKE_BACKS_PATH,
			      mm_node_borrowed_bytes(&state->record, peak_bytes)) < 0)
		mm_log(MM_LOG_DEBUG, "cannot count it in " MM_TAKE_BACKS_PATH ": %m");
}

bool mm_take_back_explains_kill(struct mm_job *job, const struct mm_kill *kill)
{
	const struct mm_job_sample *sample = &job->state->sample;

	if (!mm_state_may_borrow(job->state))
		return *job->state->record.taken_back;
	/* The kernel picks a lowered job for that, whether or not it is borrowing. */
	if (kill->limit == MM_BOUND_NODE)
		take_back(job, MM_TAKEN_FOR_NODE);
	else if (kill->limit != MM_BOUND_TASK &&
		 mm_enforcer_was_overruled(&sample->limits, sample->meter.reader))
		take_back(job, MM_TAKEN_AT_STEP);
	return *job->state->record.taken_back;
}

void mm_loan_hold_launch(struct mm_job *job, struct mm_step *step)
{
	if (!mm_job_is_open(job)) {
		mm_step_send(step, MM_MESSAGE_PREPARED, NULL);
		return;
	}
	step->was_held = true;
	step->launch_by_ms = mm_now_ms() + LAUNCH_LIMIT_MS;
	step->earlier_readers = mm_sizers_count_readers(job);
}

/* A program that started meanwhile may have sized itself from Slurm's limit. */
void mm_loan_end_launch(struct mm_job *job, const struct mm_step *step)
{
	if (step->was_held && job->state->borrowing.needs_typed_limit &&
	    job->state->sample.limits.slurms.max_bytes != MM_UNLIMITED &&
	    mm_sizers_count_readers(job) > step->earlier_readers)
		take_back(job, MM_TAKEN_AT_STEP);
}

static bool fits_slurms_limit(const struct mm_job_sample *sample)
{
	const struct mm_sample *last = &sample->meter.estimator.last;
	uint64_t over_bytes = mm_sub_sat(
		mm_sub_sat(last->usage_after_bytes, last->cache_bytes + last->lazy_bytes) +
			LAUNCH_BYTES,
		sample->limits.slurms.max_bytes);

	return over_bytes == 0 || over_bytes < mm_reader_free_swap_bytes(sample->meter.reader);
}

/*
 * Left to the kernel, a job above Slurm's limit may lose a slurmstepd too: from Slurm 25.11 those
 * can be killed, and the kernel goes on killing until the first victim's memory is free. So we stop
 * the job first. Returns whether a launch still waits for that memory.
 */
static bool holds_launches(struct mm_job *job)
{
	bool holds = false;

	for (struct mm_step *step = job->steps; step; step = step->next) {
		if (step->launch_by_ms == 0)
			continue;
		if (mm_now_ms() < step->launch_by_ms && !fits_slurms_limit(&job->state->sample)) {
			take_back(job, MM_TAKEN_AT_STEP);
			holds = true;
			continue;
		}
		step->launch_by_ms = 0;
		mm_step_send(step, MM_MESSAGE_PREPARED, NULL);
	}
	return holds;
}

/*
 * A write to memory.max returns only once the job is under that value. If we raise the limit again
 * meanwhile, the kernel kills nothing and Slurm's write spins, counting an OOM event at each turn.
 */
static bool blocks_a_launch(struct mm_state *state)
{
	struct mm_borrowing *borrowing = &state->borrowing;
	const struct mm_job_sample *sample = &state->sample;
	uint64_t events =
		sample->kills.events.oom > 0 ? mm_reader_count(sample->meter.reader, true).oom : 0;
	bool was_spinning = borrowing->is_spinning;

	borrowing->is_spinning = events > borrowing->oom_events && !mm_is_near_max(sample);
	borrowing->oom_events = events;
	return was_spinning && borrowing->is_spinning;
}

static enum mm_take_back reason_to_stop(struct mm_job *job)
{
	struct mm_state *state = job->state;
	struct mm_ledger_entry entry;

	/* A script that is killed before its exec would count as Slurm's failure to launch it. */
	if (state->borrowing.needs_typed_limit && !state->borrowing.has_typed_limit &&
	    (state->retry.knows_streams || !state->launch.has_script))
		return MM_TAKEN_AT_START;
	if (!mm_state_may_borrow(state))
		return MM_NOT_TAKEN_BACK;
	if (mm_ledger_read(job->name, &entry) && entry.taken_back)
		return entry.taken_back < MM_TAKE_BACKS ? entry.taken_back : MM_TAKEN_FOR_NODE;
	if (state->sample.meter.estimator.last.shared_bytes > state->record.request_bytes)
		return MM_TAKEN_FOR_SHARED;
	return blocks_a_launch(state) ? MM_TAKEN_AT_STEP : MM_NOT_TAKEN_BACK;
}

uint64_t mm_check_loan(struct mm_job *job, uint64_t elapsed_ms)
{
	struct mm_state *state = job->state;
	const struct mm_estimator *estimator = &state->sample.meter.estimator;
	uint64_t request_bytes = state->record.request_bytes;
	enum mm_take_back reason = state->record.stopped ? MM_NOT_TAKEN_BACK : reason_to_stop(job);

	state->sample.limits.was_overruled = false;
	if (reason != MM_NOT_TAKEN_BACK)
		take_back(job, reason);
	if (holds_launches(job))
		return MM_FAST_TICK_MS;
	if (!mm_state_may_borrow(state))
		return MM_SLOW_TICK_MS;
	if (estimator->last.usage_after_bytes <= request_bytes || job->over) {
		mm_lender_resign(&job->lender);
		return mm_interval_until_ms(estimator, request_bytes, elapsed_ms);
	}
	return mm_min(mm_lender_work(job),
		      mm_interval_until_ms(
			      estimator,
			      estimator->resident_need_bytes +
				      mm_sub_sat(request_bytes, estimator->last.shared_bytes),
			      elapsed_ms));
}
