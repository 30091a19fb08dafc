#include "monitor/borrow/loan.h"

#include "base/text.h"
#include "monitor/act/notify.h"
#include "monitor/borrow/ledger.h"
#include "monitor/borrow/lender.h"
#include "monitor/retry/retry.h"
#include "store/take-backs.h"

/* The retry state's sizes are per node or per CPU, so the node's request is a multiple of them. */
static bool may_borrow(const struct mm_job *job, const struct mm_retry_state *retry_state)
{
	uint64_t request_bytes = job->state->record.request_bytes;

	return job->site.borrow_share > 0 && !job->base && !mm_state_may_borrow(job->state) &&
	       job->state->sample.limits.mode == MM_ENFORCE_LIMITS && retry_state->size_bytes > 0 &&
	       retry_state->size_bytes < retry_state->typed_bytes && request_bytes != MM_UNKNOWN &&
	       request_bytes % retry_state->size_bytes == 0;
}

static int enter_in_ledger(const struct mm_job *job, uint64_t nodes, struct mm_error *error)
{
	const struct mm_state *state = job->state;
	struct mm_ledger_entry entry = { .job_id = state->record.job.job_id,
					 .cgroup_id = state->record.cgroup_id,
					 .request_bytes = state->record.request_bytes,
					 .began_ms = state->sample.meter.origin_ms,
					 .nodes = nodes };

	MM_COPY(entry.name, job->name);
	return mm_ledger_add(&entry, error);
}

/* The typed request comes from the user, so the site's caps are all that bounds it. */
static void lend(struct mm_job *job, const struct mm_retry_state *retry_state, uint64_t cap_bytes,
		 uint64_t nodes)
{
	struct mm_state *state = job->state;
	uint64_t request_bytes = state->record.request_bytes;
	uint64_t units = request_bytes / retry_state->size_bytes;
	struct mm_loan loan = { .reserved_bytes = request_bytes };
	uint64_t unit_bytes;
	struct mm_error error;

	loan.cap_bytes = mm_loan_cap_bytes(job->site.borrow_share, cap_bytes, request_bytes);
	unit_bytes = mm_min(retry_state->typed_bytes, loan.cap_bytes / units / MM_MIB * MM_MIB);
	if (unit_bytes <= retry_state->size_bytes)
		return;
	if (enter_in_ledger(job, nodes, &error) < 0) {
		mm_log(MM_LOG_WARNING, "it may not borrow: %s", error.text);
		return;
	}
	state->borrowing.unit_bytes = unit_bytes;
	state->sample.limits.request_bytes = state->record.loan_bytes = unit_bytes * units;
	state->sample.limits.loan = loan;
	state->borrowing.has_typed_limit = unit_bytes == retry_state->typed_bytes &&
					   !mm_enforcer_is_capped(&state->sample.limits);
	job->needs_save = true;
	mm_log(MM_LOG_INFO, "it has %s reserved, and may borrow up to %s",
	       mm_size_option(request_bytes).text, mm_size_option(state->record.loan_bytes).text);
}

static void lend_to_step(const struct mm_state *state, struct mm_step *step)
{
	const struct mm_enforcer *job = &state->sample.limits;
	struct mm_enforcer *limits = &step->sample.limits;
	uint64_t reserved_bytes = step->sample.record.request_bytes;

	if (job->loan.reserved_bytes == 0 || !step->can_borrow)
		return;
	limits->request_bytes =
		mm_scale_down(reserved_bytes, job->request_bytes, job->loan.reserved_bytes);
	/* An earlier monitor has raised the limits that we now find. */
	if (!step->is_resumed)
		limits->loan = (struct mm_loan){ reserved_bytes, job->loan.cap_bytes };
}

static void enforce(struct mm_enforcer *limits, const struct mm_meter *meter)
{
	struct mm_error error;

	if (mm_enforce(limits, meter->reader, &meter->estimator, &error) < 0)
		mm_log(MM_LOG_WARNING, "%s", error.text);
}

void mm_loan_begin_for_script(struct mm_job *job, const char *partition, uint64_t nodes)
{
	struct mm_state *state = job->state;
	struct mm_step *script = mm_job_script(job);

	if (!script || !script->can_borrow || !state->retry.stops_at_kill ||
	    !may_borrow(job, &state->retry.current))
		return;
	lend(job, &state->retry.current, mm_retry_cap_bytes(&job->site.retry_caps, partition),
	     nodes);
	lend_to_step(state, script);
	enforce(&state->sample.limits, &state->sample.meter);
	enforce(&script->sample.limits, &script->sample.meter);
}

/* This node does not know the job's partition, but the script's node has applied its cap. */
void mm_loan_begin_for_step(struct mm_job *job, const struct mm_step *step,
			    const struct mm_message *start)
{
	struct mm_state *state = job->state;
	struct mm_retry_state retry_state;
	uint64_t cap_bytes;

	/* In a heterogeneous job, the script's retry state is that of the first component. */
	if (start->role != MM_ROLE_INNER || start->is_resumed || state->launch.has_script ||
	    mm_state_may_borrow(state) || state->sample.limits.spec.retries == 0 ||
	    !mm_retry_state_parse(start->note, &retry_state) || !retry_state.stops_at_kill)
		return;
	state->borrowing.needs_typed_limit =
		retry_state.needs_loan && retry_state.size_bytes < retry_state.typed_bytes;
	if (!step->can_borrow || !may_borrow(job, &retry_state))
		return;
	cap_bytes = mm_retry_highest_cap_bytes(&job->site.retry_caps);
	if (retry_state.loan_bytes < retry_state.typed_bytes)
		cap_bytes = mm_min(cap_bytes,
				   mm_scale_down(state->record.request_bytes,
						 retry_state.loan_bytes, retry_state.size_bytes));
	lend(job, &retry_state, cap_bytes, start->node_count);
}

void mm_loan_extend_to_step(const struct mm_state *state, struct mm_step *step,
			    const struct mm_message *start)
{
	if (!mm_state_has_own_request(state, start))
		lend_to_step(state, step);
}

static void take_back(struct mm_job *job, enum mm_take_back reason)
{
	const struct mm_state *state = job->state;
	uint64_t peak_bytes = state->sample.meter.estimator.peak.bytes;

	if (!mm_retry_take_back(job, reason))
		return;
	if (mm_state_may_borrow(state))
		mm_ledger_mark(job->name, reason, MM_LOG_ONLY);
	if (mm_take_backs_add(MM_TAKE_BACKS_PATH,
			      mm_node_borrowed_bytes(&state->record, peak_bytes)) < 0)
		mm_log(MM_LOG_DEBUG, "cannot count it in " MM_TAKE_BACKS_PATH ": %m");
}

bool mm_loan_explains_kill(struct mm_job *job, const struct mm_kill *kill)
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

uint64_t mm_loan_check(struct mm_job *job, uint64_t elapsed_ms)
{
	struct mm_state *state = job->state;
	const struct mm_estimator *estimator = &state->sample.meter.estimator;
	uint64_t request_bytes = state->record.request_bytes;
	enum mm_take_back reason = state->record.stopped ? MM_NOT_TAKEN_BACK : reason_to_stop(job);

	state->sample.limits.was_overruled = false;
	if (reason != MM_NOT_TAKEN_BACK)
		take_back(job, reason);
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
