#include "monitor/borrow/loan.h"

#include "base/text.h"
#include "clock.h"
#include "monitor/borrow/ledger.h"

#include <time.h>

/* The retry state's sizes are per node or per CPU, so the node's request is a multiple of them. */
static bool may_borrow(const struct mm_job *job, const struct mm_retry_state *retry_state)
{
	uint64_t request_bytes = job->state->record.request_bytes;

	return job->site.borrow_share > 0 && !job->base && !mm_state_may_borrow(job->state) &&
	       job->state->sample.limits.mode == MM_ENFORCE_LIMITS && retry_state->size_bytes > 0 &&
	       retry_state->size_bytes < retry_state->typed_bytes && request_bytes != MM_UNKNOWN &&
	       request_bytes % retry_state->size_bytes == 0;
}

static int enter_in_ledger(const struct mm_job *job, const struct mm_retry_state *retry_state,
			   struct mm_error *error)
{
	const struct mm_state *state = job->state;
	uint64_t age_ms = mm_sub_sat((uint64_t)time(NULL), retry_state->start_time) * 1000;
	struct mm_ledger_entry entry = { .job_id = state->record.job.job_id,
					 .cgroup_id = state->record.cgroup_id,
					 .request_bytes = state->record.request_bytes,
					 .began_ms = mm_sub_sat(mm_now_ms(), age_ms),
					 .nodes = mm_max(retry_state->nodes, 1) };

	MM_COPY(entry.name, job->name);
	return mm_ledger_add(&entry, error);
}

/* The typed request comes from the user, so the site's caps are all that bounds it. */
static void lend(struct mm_job *job, const struct mm_retry_state *retry_state, uint64_t cap_bytes)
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
	if (enter_in_ledger(job, retry_state, &error) < 0) {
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

void mm_loan_begin_for_script(struct mm_job *job, const char *partition,
			      const struct mm_retry_state *retry_state)
{
	struct mm_state *state = job->state;
	struct mm_step *script = mm_job_script(job);

	if (!script || !script->can_borrow || !retry_state->stops_at_kill ||
	    !may_borrow(job, retry_state))
		return;
	lend(job, retry_state, mm_retry_cap_bytes(&job->site.retry_caps, partition));
	lend_to_step(state, script);
	enforce(&state->sample.limits, &state->sample.meter);
	enforce(&script->sample.limits, &script->sample.meter);
}

/*
 * The retry state comes from the step's environment, and this node does not know the partition. So
 * only the first counts, and it gets the lowest cap.
 */
void mm_loan_begin_for_step(struct mm_job *job, const struct mm_step *step,
			    const struct mm_message *start)
{
	struct mm_state *state = job->state;
	struct mm_retry_state retry_state;

	if (*state->record.taken_back)
		mm_enforcer_end_loan(&state->sample.limits, state->record.request_bytes);
	/* In a heterogeneous job, the script's retry state is that of the first component. */
	if (start->role != MM_ROLE_INNER || start->is_resumed || state->launch.has_script ||
	    state->retry.current.typed_bytes > 0 || state->sample.limits.spec.retries == 0 ||
	    !mm_retry_state_parse(start->note, &retry_state) || !retry_state.stops_at_kill)
		return;
	state->borrowing.needs_typed_limit = mm_retry_state_needs_loan(&retry_state);
	if (step->can_borrow && retry_state.loan_bytes > 0 && may_borrow(job, &retry_state))
		lend(job, &retry_state, mm_retry_lowest_cap_bytes(&job->site.retry_caps));
}

void mm_loan_extend_to_step(struct mm_state *state, struct mm_step *step,
			    const struct mm_message *start)
{
	if (mm_state_has_own_request(state, start))
		return;
	state->borrowing.has_typed_limit &= step->can_borrow;
	lend_to_step(state, step);
}
