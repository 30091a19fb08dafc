#include "monitor/retry/plan.h"

#include "host/subprocess.h"
#include "store/records.h"

#include <inttypes.h>

/* This bounds the retries even if something erases the retry state at each attempt. */
#define MOST_UNCOUNTED_ATTEMPTS 20

/* A runtime such as the JVM keeps its heap to a quarter of the limit, and slows when it is full. */
#define LEAST_SHARE_THAT_SLOWS 5

static void add_part(struct mm_plan *plan, const struct mm_description *description,
		     struct mm_attempt_end end)
{
	static const struct mm_retry_state none;
	const struct mm_job *job = plan->job;
	bool is_own = description->job_id == job->state->record.job.job_id;
	struct mm_part *part = &plan->parts[plan->count++];
	struct mm_retry_state *retry_state = &part->retry_state;

	part->description = description;
	mm_retry_state_find(description, retry_state);
	*retry_state = mm_retry_state_for_request(
		*retry_state, is_own ? &job->state->retry.current : &none,
		description->request.bytes, description->request.is_default);
	retry_state->loan_bytes = is_own ? job->state->borrowing.unit_bytes : 0;
	if (!is_own)
		end.kill = MM_CAUSE_NONE;
	part->killed_bytes = is_own ? end.peak_bytes : 0;
	if (retry_state->killed_attempt == plan->attempt) {
		end.kill = mm_worse_kill(end.kill, retry_state->kill_cause);
		part->killed_bytes = mm_max(part->killed_bytes, retry_state->kill_peak_bytes);
	}
	part->cause = mm_retry_cause_of(end, retry_state, description->request.bytes);
	/* It should have had a loan, but slurmctld or a monitor failed as it started. */
	if (is_own && part->cause == MM_CAUSE_MEMORY && job->site.borrow_share > 0 &&
	    retry_state->loan_bytes == 0 && description->request.bytes < retry_state->typed_bytes) {
		part->cause = MM_CAUSE_TAKEN_BACK;
		plan->end.taken_back = MM_TAKEN_AT_START;
	}
	if (is_own)
		plan->own = part;
	if (plan->cause == MM_CAUSE_NONE)
		plan->cause = part->cause;
}

void mm_plan_find_causes(struct mm_plan *plan, struct mm_attempt_end end)
{
	const struct mm_job_list *list = &plan->list;

	plan->count = 0;
	plan->cause = MM_CAUSE_NONE;
	plan->own = plan->parts;
	add_part(plan, plan->leader, end);
	for (const struct mm_description *other = list->jobs;
	     other < list->jobs + list->count && plan->count < MM_MAX_PARTS; other++)
		if (other != plan->leader && mm_is_part_of(plan->leader, other))
			add_part(plan, other, end);
}

int mm_plan_limits(const struct mm_job *job, const struct mm_description *description,
		   const char *hosts, struct mm_slurm_limits *limits, struct mm_error *error)
{
	for (unsigned tries = 0; tries < MM_CALL_TRIES; tries++) {
		if (mm_call_limits(description, hosts, limits) == 0)
			return 0;
		mm_await_slurmctld(job);
	}
	return mm_fail(error, "slurmctld did not give its limits");
}

struct mm_headroom mm_plan_headroom(const struct mm_job *job,
				    const struct mm_description *description,
				    const struct mm_retry_state *retry_state,
				    const struct mm_slurm_limits *limits)
{
	const struct mm_layout layout = mm_description_layout(description);
	/* Broken settings may have been meant to set a cap, or to forbid retries. */
	uint64_t cap_bytes = job->site.is_broken ? 0 :
						   mm_retry_cap_bytes(&job->site.retry_caps,
								      description->partition);

	return mm_headroom_of(retry_state, job->state->sample.limits.spec.retry_max, cap_bytes,
			      limits, &layout);
}

static int check_requeue(const struct mm_description *leader, uint64_t retries,
			 struct mm_error *error)
{
	if (leader->is_cron_job)
		return mm_fail(error, "Slurm cannot resize a scrontab job");
	/* The cluster that it came from sees a pending job, and ignores the requeue. */
	if (leader->is_on_sibling)
		return mm_fail(error,
			       "it ran on another cluster of the federation; submit it there, "
			       "with --clusters");
	if (!leader->may_requeue)
		return mm_fail(error, "it may not be requeued; submit it with --requeue");
	if (retries == 0 && leader->facts.restart_count >= MOST_UNCOUNTED_ATTEMPTS)
		return mm_fail(error, "it has already been started %" PRIu64 " times",
			       leader->facts.restart_count + 1);
	return 0;
}

static int check_resize(const struct mm_description *description, struct mm_error *error)
{
	if (description->request.bytes > 0)
		return 0;
	return mm_fail(error, description->per_gpu_bytes != MM_UNKNOWN ?
				      "Slurm cannot change a job's --mem-per-gpu" :
				      "with --mem=0 it has all of the node's memory");
}

/* Slurm's limits cost several calls, so they are read only after a kill. */
bool mm_plan_stops_at_kill(const struct mm_job *job, const struct mm_description *leader,
			   const struct mm_description *own,
			   const struct mm_retry_state *retry_state)
{
	const struct mm_headroom any = { MM_UNLIMITED, MM_BY_NODE };
	const struct mm_slurm_limits unread = { .per_node = any, .per_cpu = any, .per_job = any };

	/* A monitor that took over without the state cannot save the output, or retry. */
	if (job->state->launch.has_script && job->state->history_lost)
		return false;
	return leader->is_batch && check_requeue(leader, retry_state->retries, MM_LOG_ONLY) == 0 &&
	       check_resize(own, MM_LOG_ONLY) == 0 &&
	       mm_retry_stops_at_kill(&job->state->sample.limits.spec, retry_state,
				      own->request.bytes,
				      mm_plan_headroom(job, own, retry_state, &unread).bytes);
}

static int size_part(struct mm_part *part, const struct mm_job *job, struct mm_error *error)
{
	const struct mm_description *description = part->description;
	struct mm_headroom headroom = { part->retry_state.typed_bytes, MM_BY_RETRY_MAX };
	const char *hosts =
		*description->node_list ? description->node_list : job->state->record.name;
	struct mm_slurm_limits limits;
	bool has_limits;
	int result;

	if (check_resize(description, error) < 0)
		return -1;
	/* The typed request needs no check. */
	has_limits = part->cause == MM_CAUSE_MEMORY &&
		     mm_plan_limits(job, description, hosts, &limits, error) == 0;
	if (has_limits)
		headroom = mm_plan_headroom(job, description, &part->retry_state, &limits);
	else if (description->request.bytes >= part->retry_state.typed_bytes)
		return -1;
	result = mm_retry_plan(&part->next, description->request.bytes, part->cause,
			       job->state->sample.limits.spec.retries, headroom, error);
	part->next.runs_on = has_limits && part->next.size_bytes >= headroom.bytes;
	return result;
}

/* We may have stopped a script that would have coped, so it runs again even if it cannot grow. */
static bool is_owed_a_rerun(const struct mm_plan *plan)
{
	return plan->end.is_stopped && !plan->job->state->actions.must_cancel;
}

int mm_plan_sizes(struct mm_plan *plan, struct mm_error *error)
{
	uint64_t retries = plan->parts->retry_state.retries;

	if (check_requeue(plan->parts->description, retries, error) < 0)
		return -1;
	for (struct mm_part *part = plan->parts; part < plan->parts + plan->count; part++) {
		struct mm_retry_state *next = &part->next;

		*next = part->retry_state;
		next->retries = retries;
		next->size_bytes = part->description->request.bytes;
		next->previous_bytes = 0;
		next->cause = plan->cause;
		if (part->cause != MM_CAUSE_NONE && size_part(part, plan->job, error) < 0 &&
		    !is_owed_a_rerun(plan))
			return -1;
		plan->parts->next.runs_on |= next->runs_on;
		next->retries = retries + (plan->cause != MM_CAUSE_TAKEN_BACK);
		if (plan->cause == MM_CAUSE_TAKEN_BACK)
			next->taken_back = plan->end.taken_back;
		next->loan_bytes = 0;
		next->retried_attempt = plan->attempt;
		next->killed_bytes = part->killed_bytes;
		next->killed_attempt = next->kill_cause = next->kill_peak_bytes = 0;
	}
	/* A limit has been raised since, but the script has gone on past its kill. */
	if (plan->parts->retry_state.runs_on && !plan->end.is_stopped)
		return mm_fail(error, "it had no room to grow when it started");
	*error->text = '\0';
	return 0;
}

struct mm_plan *mm_plan_begin(const struct mm_job *job)
{
	static struct mm_plan only;
	struct mm_plan *plan = &only;
	const struct mm_state *state = job->state;
	const struct mm_events *events = &state->sample.kills.events;

	/* A monitor that replaces ours starts this again. */
	mm_subprocess_die_with_parent();
	plan->job = job;
	plan->attempt = state->retry.attempt;
	plan->end = (struct mm_attempt_end){
		.kill = state->retry.kill,
		.taken_back = mm_take_back_of(state->record.taken_back),
		.peak_bytes = state->sample.meter.estimator.peak.bytes,
		.is_stopped = state->record.stopped,
		.was_short = events->max > 0 || events->high > 0 || state->record.rereads,
	};
	return plan;
}

int mm_plan_reply(struct mm_plan *plan, const void *reply, size_t size)
{
	mm_job_list_release(&plan->list);
	return mm_subprocess_reply(reply, size);
}

static int add_stored_ends(const void *argument)
{
	const struct mm_plan *plan = argument;
	const struct mm_job *job = plan->job;
	struct mm_attempt_end end = plan->end;
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record =
		mm_store_load_own(&job->site.store, &job->state->record, MM_TOTALS, &all);

	if (record && record->oom_kills > 0)
		end.kill = mm_worse_kill(end.kill, MM_CAUSE_FAILURE);
	if (record && record->taken_back != MM_NOT_TAKEN_BACK) {
		end.kill = mm_worse_kill(end.kill, MM_CAUSE_TAKEN_BACK);
		end.taken_back = record->taken_back;
	}
	end.was_short |= record && (record->rereads || record->starved);
	for (size_t i = 0; record && i < record->node_count; i++) {
		end.is_stopped |= record->nodes[i].stopped;
		if (!record->nodes[i].outgrew_share)
			continue;
		end.kill = MM_CAUSE_MEMORY;
		end.peak_bytes = mm_max(end.peak_bytes, record->nodes[i].peak.bytes);
	}
	mm_attempts_release(&all);
	return mm_subprocess_reply(&end, sizeof(end));
}

void mm_plan_read_store(struct mm_plan *plan)
{
	struct mm_attempt_end end;

	if (plan->job->state->record.job.node_count != 1 &&
	    mm_subprocess_call(MM_AUTO_STORE_LIMIT_MS, add_stored_ends, plan, &end, sizeof(end)) ==
		    0)
		plan->end = end;
}

bool mm_plan_examine(struct mm_plan *plan)
{
	const struct mm_state *state = plan->job->state;
	const struct mm_description *leader = mm_await_leader(&plan->list, plan->job);
	struct mm_attempt_end end = plan->end;

	plan->leader = leader;
	if (!leader)
		return false;
	if (plan->attempt == 0)
		plan->attempt =
			leader->facts.restart_count + !mm_description_is_in(leader, "PENDING");
	/* Now that it cannot finish, a doubt is reason enough for a rerun. */
	if (mm_description_is_in(leader, "TIMEOUT")) {
		end.timed_out = true;
		end.was_short |= state->sample.meter.estimator.peak.bytes >=
				 state->record.request_bytes / LEAST_SHARE_THAT_SLOWS;
	}
	mm_plan_find_causes(plan, end);
	return true;
}

bool mm_plan_is_decided(const struct mm_plan *plan)
{
	return plan->parts->retry_state.retried_attempt == plan->attempt;
}

bool mm_plan_is_past(const struct mm_plan *plan, const struct mm_description *leader)
{
	return !mm_description_is_of_attempt(leader, plan->attempt - 1);
}

bool mm_plan_is_active(const struct mm_plan *plan, const struct mm_description *leader)
{
	return leader && leader->is_batch && !mm_plan_is_past(plan, leader) &&
	       mm_description_is_running(leader);
}

/* A requeue of ours would leave Slurm's mark on the job, and the rerun would end as pre-empted. */
bool mm_plan_is_left_to_slurm(const struct mm_plan *plan, const struct mm_description *leader)
{
	return leader->ends_as_preempted ||
	       (leader->is_preempted && !plan->end.is_stopped && !mm_plan_is_decided(plan));
}

bool mm_plan_is_running(const struct mm_plan *plan, const struct mm_description *leader)
{
	return mm_plan_is_active(plan, leader) && !mm_plan_is_left_to_slurm(plan, leader);
}

/* The leader's goes last, since it says that the retry is decided. */
int mm_plan_write(const struct mm_plan *plan, struct mm_error *error)
{
	struct mm_error cause;

	for (size_t i = plan->count; i-- > 0;) {
		const struct mm_part *part = &plan->parts[i];

		if (mm_await_retry_state_write(plan->job,
					       mm_digits_of(part->description->job_id).text,
					       part->description, &part->next, &cause) < 0)
			return mm_fail(error,
				       "Slurm refused the comment that counts its retries: %s",
				       cause.text);
	}
	return 0;
}

void mm_plan_remove_retry_states(const struct mm_plan *plan)
{
	struct mm_retry_state retry_state;

	for (const struct mm_part *part = plan->parts; part < plan->parts + plan->count; part++)
		if (mm_retry_state_find(part->description, &retry_state))
			mm_retry_state_write(&plan->job->site,
					     mm_digits_of(part->description->job_id).text,
					     part->description, NULL, MM_LOG_ONLY);
}
