#include "record/job.h"

#include "base/text.h"
#include "record/attempts.h"
#include "record/imbalance.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

const char *const mm_job_state_words[MM_JOB_STATES] = {
	[MM_JOB_RUNNING] = "running",	  [MM_JOB_COMPLETED] = "completed",
	[MM_JOB_KILLED] = "killed",	  [MM_JOB_FAILED] = "failed",
	[MM_JOB_CANCELLED] = "cancelled", [MM_JOB_TIMED_OUT] = "timeout",
};

/* Prefer Slurm's reason, then the job's exit status, then a step's. */
static int priority_of(const struct mm_ending *ending)
{
	bool has_status = ending->exit_status != MM_UNKNOWN || ending->signal != MM_UNKNOWN;

	return *ending->stopped_by ? 3 : has_status ? 1 + !*ending->step : 0;
}

void mm_ending_merge(struct mm_ending *into, const struct mm_ending *other)
{
	uint64_t limit_bytes = mm_min(into->address_limit_bytes, other->address_limit_bytes);

	if (priority_of(other) > priority_of(into))
		*into = *other;
	into->address_limit_bytes = limit_bytes;
}

static enum mm_job_state state_of(const struct mm_job_record *job)
{
	const char *stopped_by = job->ending.stopped_by;

	if (job->end_time == MM_UNKNOWN)
		return MM_JOB_RUNNING;
	if (job->ran_out)
		return MM_JOB_KILLED;
	if (strcmp(stopped_by, MM_TIMEOUT) == 0)
		return MM_JOB_TIMED_OUT;
	if (job->taken_back || (*stopped_by && strcmp(stopped_by, MM_NODE_FAILED) != 0))
		return MM_JOB_CANCELLED;
	return job->failed ? MM_JOB_FAILED : MM_JOB_COMPLETED;
}

bool mm_job_is_inconclusive(const struct mm_job_record *job)
{
	return job->failed || job->partial || job->ran_out || job->rereads || job->signalled ||
	       job->taken_back || *job->ending.step || job->skipping != MM_SKIPPED_NOTHING;
}

/* Unless it `sees_all` the nodes that ran anything, the work may have been done on another. */
static enum mm_skipping skipping_of(const struct mm_job_record *job, bool sees_all)
{
	enum mm_skipping skipping;

	if (job->state != MM_JOB_COMPLETED || !job->submission)
		return MM_SKIPPED_NOTHING;
	skipping =
		mm_retry_skipping(job->peak.likely_bytes[1], job->submission->retry.killed_bytes);
	return skipping == MM_SKIPPED_WORK && !sees_all ? MM_MAY_HAVE_SKIPPED : skipping;
}

uint64_t mm_job_typed_bytes(const struct mm_job_record *job, const struct mm_node_record *node)
{
	uint64_t typed_bytes = mm_known_or(mm_job_submission(job)->retry.typed_bytes, 0);
	uint64_t per_cpu_bytes = 0;

	if (typed_bytes == 0 || node->request_bytes == MM_UNKNOWN)
		return node->request_bytes;
	for (size_t i = 0; i < job->node_count; i++)
		if (job->nodes[i].submission)
			per_cpu_bytes = mm_known_or(job->nodes[i].request_per_cpu_bytes, 0);
	return per_cpu_bytes > 0 ? node->request_bytes / per_cpu_bytes * typed_bytes : typed_bytes;
}

bool mm_job_is_retried(const struct mm_job_record *job)
{
	return mm_known_or(mm_job_submission(job)->retry.next_bytes, 0) > 0;
}

void mm_memory_time_add(struct mm_memory_time *sum, struct mm_memory_time part)
{
	sum->reserved_byte_seconds += part.reserved_byte_seconds;
	sum->typed_byte_seconds += part.typed_byte_seconds;
	sum->retries += part.retries;
	sum->take_backs += part.take_backs;
	sum->taken_back_bytes += part.taken_back_bytes;
	sum->has_borrowed |= part.has_borrowed;
	sum->jobs += part.jobs;
}

/* Every node is taken to have the request of the one with the highest peak. */
static struct mm_memory_time memory_time_of(const struct mm_job_record *job)
{
	uint64_t seconds = mm_sub_sat(mm_known_or(job->end_time, job->saved_time), job->start_time);
	double node_seconds = (double)mm_max(seconds, 1) *
			      (double)mm_known_or(job->facts.node_count, job->node_count);

	return (struct mm_memory_time){
		.reserved_byte_seconds = (double)mm_job_held_bytes(job) * node_seconds,
		.typed_byte_seconds =
			(double)mm_known_or(mm_job_typed_bytes(job, job->nodes), 0) * node_seconds,
		.has_borrowed = job->borrowed_bytes > 0,
		.jobs = 1
	};
}

static void take_retried_attempt(struct mm_job_record *job, const struct mm_job_record *earlier)
{
	const struct mm_memory_time lost = {
		.reserved_byte_seconds = earlier->memory_time.reserved_byte_seconds,
		.retries = !earlier->taken_back,
		.take_backs = earlier->taken_back != MM_NOT_TAKEN_BACK,
		.taken_back_bytes = mm_job_taken_back_bytes(earlier),
		.has_borrowed = earlier->borrowed_bytes > 0,
	};
	bool shares_store = earlier->outgrew || (earlier->taken_back && !earlier->partial);

	mm_memory_time_add(&job->memory_time, lost);
	/* The stopped node shares this store, so a node that is missing now ran nothing. */
	if (shares_store && job->from_start && job->reported_nodes == job->node_count)
		job->skipping = skipping_of(job, true);
	for (struct mm_finding_cursor at = { 0 };
	     !job->earlier_leftovers && mm_job_next_finding(earlier, &at);)
		if (mm_finding_is(at.finding, MM_LEFTOVER_SHM))
			job->earlier_leftovers = at.finding;
}

bool mm_job_cover_earlier(struct mm_job_record *job, struct mm_job_record *earlier)
{
	const struct mm_job_advice *carried = &earlier->least_advice;
	struct mm_job_advice *own = &job->advice;
	uint64_t restarts = mm_known_or(job->facts.restart_count, 0);
	uint64_t bytes = mm_max(own->bytes, carried->bytes);

	if (restarts == 0 ||
	    (earlier->facts.restart_count > restarts && !earlier->facts.is_provisional) ||
	    earlier->facts.uid != job->facts.uid ||
	    strcmp(earlier->facts.cluster, job->facts.cluster) != 0)
		return false;
	earlier->is_continued = true;
	if (mm_job_is_retried(earlier))
		take_retried_attempt(job, earlier);
	job->least_request_bytes = mm_max(job->least_request_bytes, earlier->least_request_bytes);
	/* The advice after the kill was a guess, and the retry has measured the need. */
	if (mm_job_is_retried(job) ||
	    (mm_job_is_retried(earlier) && job->state == MM_JOB_COMPLETED &&
	     !mm_job_is_inconclusive(job) && job->peak.bytes >= earlier->peak.bytes))
		return true;
	if (carried->form == own->form && carried->unit_bytes > own->unit_bytes)
		*own = (struct mm_job_advice){ .form = own->form,
					       .unit_bytes = carried->unit_bytes,
					       .basis = MM_BY_EARLIER_ATTEMPT };
	own->bytes = bytes;
	if (own->form == MM_PER_NODE)
		own->unit_bytes = bytes;
	return true;
}

void mm_job_find_highest_task(struct mm_job_record *job)
{
	job->highest_task = NULL;
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		for (size_t i = 0; i < node->task_count; i++) {
			const struct mm_task_record *task = &node->tasks[i];

			if (isdigit((unsigned char)*task->step) &&
			    mm_known_or(task->peak_bytes, 0) >
				    (job->highest_task ? job->highest_task->peak_bytes : 0)) {
				job->highest_task = task;
				job->highest_task_node = node;
			}
		}
	}
}

static uint64_t seconds_of(const struct mm_node_record *node)
{
	return mm_sub_sat(mm_known_or(node->end_time, node->saved_time), node->start_time);
}

/* The node whose clock dates the job: a lead if there is one, and the one that ran longest. */
static const struct mm_node_record *timekeeper_of(const struct mm_job_record *job)
{
	const struct mm_node_record *best = job->nodes;

	for (const struct mm_node_record *node = best; node < job->nodes + job->node_count;
	     node++) {
		int order = mm_node_record_is_lead(node) - mm_node_record_is_lead(best);

		if (order > 0 || (order == 0 && seconds_of(node) > seconds_of(best)))
			best = node;
	}
	return best;
}

/* A node whose clock disagrees gives only the length of its run, and not its times. */
static void total_times(struct mm_job_record *job)
{
	const struct mm_node_record *keeper = timekeeper_of(job);
	uint64_t from = mm_sub_sat(keeper->start_time, MM_CLOCK_SKEW_SECONDS);
	uint64_t to = keeper->start_time + seconds_of(keeper) + MM_CLOCK_SKEW_SECONDS;
	uint64_t longest = 0;
	bool ended = false;

	job->start_time = keeper->start_time;
	job->end_time = job->saved_time = 0;
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		bool is_lead = mm_node_record_is_lead(node);
		bool has_end = node->end_time != MM_UNKNOWN;
		/* Without PrologFlags=Contain, steps at different times may each have a lead. */
		bool is_apart = is_lead && !node->from_start;

		if (is_apart || node->start_time >= from)
			job->start_time = mm_min(job->start_time, node->start_time);
		if (has_end && (is_apart || node->end_time <= to))
			job->end_time = mm_max(job->end_time, node->end_time);
		if (is_apart || keeper->end_time == MM_UNKNOWN || node->start_time <= to)
			job->saved_time = mm_max(job->saved_time, node->saved_time);
		ended |= has_end && (is_lead || job->facts.scheduled_time == MM_UNKNOWN);
		longest = mm_max(longest, has_end ? seconds_of(node) : 0);
	}
	if (!ended)
		job->end_time = MM_UNKNOWN;
	else if (job->end_time < job->start_time)
		job->end_time = job->start_time + longest;
	else
		job->start_time = mm_min(job->start_time, mm_sub_sat(job->end_time, longest));
}

/* The job's next run is its retry, so a second figure would only confuse. */
static struct mm_job_advice advice_of_retry(const struct mm_job_record *job)
{
	uint64_t unit_bytes = job->submission->retry.next_bytes;
	uint64_t units = mm_max(job->request_bytes / mm_max(mm_job_unit_request_bytes(job), 1), 1);

	return (struct mm_job_advice){ .bytes = unit_bytes * units,
				       .form = job->advice.form,
				       .unit_bytes = unit_bytes,
				       .basis = job->advice.basis };
}

void mm_job_total(struct mm_job_record *job)
{
	total_times(job);
	job->peak = job->nodes[0].peak;
	job->request_bytes = job->nodes[0].request_bytes;
	job->from_start = true;
	job->ending = MM_NO_ENDING;
	for (size_t i = 0; i < job->node_count; i++) {
		const struct mm_node_record *node = &job->nodes[i];

		mm_peak_combine(&job->peak, &node->peak);
		job->least_request_bytes =
			mm_max(job->least_request_bytes, mm_known_or(node->least_request_bytes, 0));
		job->borrowed_bytes =
			mm_max(job->borrowed_bytes, mm_node_borrowed_bytes(node, node->peak.bytes));
		job->oom_kills += node->oom_kills;
		job->reported_nodes += node->settled;
		job->ran_out |= node->ran_out;
		job->failed |= node->failed;
		job->from_start &= node->from_start;
		job->node_oom_kills += mm_known_or(node->node_oom_kills, 0);
		job->outgrew |= mm_node_record_outgrew(node);
		job->signalled |= node->signalled;
		job->rereads |= node->rereads;
		job->starved |= mm_known_or(node->files_bytes, 0) > 0;
		if (job->taken_back == MM_NOT_TAKEN_BACK)
			job->taken_back = mm_take_back_of(node->taken_back);
		mm_ending_merge(&job->ending, &node->ending);
		if (!job->submission)
			job->submission = node->submission;
	}
	job->partial = !job->from_start || job->reported_nodes < job->facts.node_count;
	job->complete = job->end_time != MM_UNKNOWN && !job->partial;
	job->least_request_bytes = mm_max(job->least_request_bytes, job->peak.likely_bytes[1]);
	job->state = state_of(job);
	job->skipping = skipping_of(job, !job->partial);
	job->memory_time = memory_time_of(job);
	job->least_advice = mm_job_advise(job, false);
	job->advice = mm_job_is_inconclusive(job) ? mm_job_advise(job, true) : job->least_advice;
	if (mm_job_is_retried(job) &&
	    job->submission->retry.next_bytes > mm_job_unit_request_bytes(job))
		job->advice = advice_of_retry(job);
	job->median_peak_bytes = job->nodes[(job->node_count - 1) / 2].peak.bytes / 2 +
				 job->nodes[job->node_count / 2].peak.bytes / 2;
	job->lowest_peak_bytes = job->nodes[job->node_count - 1].peak.bytes;
	mm_job_find_highest_task(job);
	mm_imbalance_find(job->nodes, job->node_count, &job->imbalance);
}

struct mm_job_name mm_job_name_of(const struct mm_job_facts *facts)
{
	struct mm_job_name name;

	if (facts->array_task_id != MM_UNKNOWN)
		MM_FORMAT(name.text, "%" PRIu64 "_%" PRIu64, facts->array_job_id,
			  facts->array_task_id);
	else if (facts->het_job_id <= facts->job_id)
		MM_FORMAT(name.text, "%" PRIu64 "+%" PRIu64, facts->het_job_id,
			  facts->job_id - facts->het_job_id);
	else
		MM_FORMAT(name.text, "%" PRIu64, facts->job_id);
	return name;
}

bool mm_job_next_finding(const struct mm_job_record *job, struct mm_finding_cursor *cursor)
{
	for (; cursor->node < job->node_count; cursor->node++, cursor->next = 0) {
		const struct mm_node_record *node = &job->nodes[cursor->node];

		while (cursor->next < node->finding_count) {
			cursor->finding = &node->findings[cursor->next++];
			/* While the job runs, files in /dev/shm may be meant for a later step. */
			if (job->end_time != MM_UNKNOWN ||
			    !mm_finding_is(cursor->finding, MM_LEFTOVER_SHM))
				return true;
		}
	}
	cursor->finding = &job->imbalance;
	return cursor->next++ == 0 && *job->imbalance.kind;
}

struct mm_job_record mm_job_record_of(struct mm_node_record *record)
{
	struct mm_job_record job = { .facts = record->job, .nodes = record, .node_count = 1 };

	mm_job_total(&job);
	return job;
}
