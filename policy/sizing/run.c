#include "sizing/run.h"

#include "base/text.h"

#include <string.h>

/* Text is scrubbed when a record is read, and the key must be the same before and after. */
static uint64_t add_scrubbed(uint64_t hash, const char *text)
{
	char copy[PATH_MAX];

	MM_COPY(copy, text);
	mm_scrub(copy);
	return mm_hash_add(hash, copy);
}

uint64_t mm_history_key(const char *job_name, const struct mm_submission *submission)
{
	bool has_script = *submission->script;
	char label[MM_LABEL_SIZE];
	uint64_t hash;

	MM_COPY(label, submission->label);
	for (char *at = label; *at; at++)
		if (*at >= 'A' && *at <= 'Z') /* whatever the user's locale */
			*at += 'a' - 'A';
	if (*label)
		return add_scrubbed(mm_hash_add(MM_EMPTY_HASH, "label"), label) % MM_HISTORY_KEYS;
	hash = mm_hash_add(MM_EMPTY_HASH, has_script ? "script" : "directory");
	hash = add_scrubbed(hash, job_name);
	return add_scrubbed(hash, has_script ? submission->script : submission->directory) %
	       MM_HISTORY_KEYS;
}

enum mm_run_kind mm_run_kind_of(const struct mm_job_record *job)
{
	if (job->outgrew)
		return MM_RUN_KILLED;
	if (job->starved)
		return MM_RUN_STARVED;
	return mm_job_is_inconclusive(job) ? MM_RUN_INCONCLUSIVE : MM_RUN_COMPLETE;
}

/* A kill has its own rule, unless the program may have hung or grown because of its request. */
static bool has_failed(const struct mm_job_record *job)
{
	if (job->taken_back != MM_NOT_TAKEN_BACK)
		return false;
	switch (job->state) {
	case MM_JOB_FAILED:
		return !*job->ending.stopped_by;
	case MM_JOB_TIMED_OUT:
		return true;
	case MM_JOB_COMPLETED:
		return *job->ending.step;
	case MM_JOB_CANCELLED:
		return mm_job_is_retried(job) ||
		       (*mm_job_sizer(job).source &&
			strcmp(job->ending.stopped_by, MM_CANCELLED) == 0);
	case MM_JOB_KILLED:
		return job->outgrew && *mm_job_sizer(job).source;
	default:
		return false;
	}
}

static uint64_t failed_unit_bytes(const struct mm_job_record *job)
{
	return mm_max(has_failed(job) ? mm_known_or(mm_job_unit_request_bytes(job), 0) : 0,
		      mm_job_submission(job)->past.setback.failed_bytes);
}

static void raise_per_unit(uint64_t *unit_bytes, uint64_t bytes, uint64_t units)
{
	*unit_bytes = mm_max(*unit_bytes, mm_divide_up(mm_known_or(bytes, 0), units));
}

/* Each unit must hold what the fullest unit of any node or step needs. */
static void add_node(struct mm_run *run, const struct mm_node_record *node)
{
	bool has_units = run->form != MM_PER_NODE;
	uint64_t request_bytes = mm_known_or(node->request_bytes, 0);
	uint64_t units = has_units ? mm_max(request_bytes / run->request_bytes, 1) : 1;

	run->least_units = mm_min(run->least_units, units);
	run->most_units = mm_max(run->most_units, units);
	raise_per_unit(&run->peak_bytes, node->peak.likely_bytes[1], units);
	raise_per_unit(&run->peak_bytes, node->least_request_bytes, units);
	raise_per_unit(&run->floor_bytes, node->floor_bytes, units);
	raise_per_unit(&run->file_bytes, node->reused_file_bytes, units);
	for (size_t i = 0; has_units && i < node->step_count; i++) {
		const struct mm_step_record *step = &node->steps[i];

		if (!mm_step_has_some_units(node, step, run->request_bytes))
			continue;
		units = mm_max(step->request_bytes / run->request_bytes, 1);
		raise_per_unit(&run->peak_bytes, step->peak_bytes, units);
		raise_per_unit(&run->file_bytes, node->reused_file_bytes, units);
	}
}

/* Older records do not say what the job asked for, only what it had. */
static void set_shape(struct mm_run *run, const struct mm_job_record *job,
		      const struct mm_submission *submission)
{
	run->tasks = submission->tasks;
	run->tasks_per_node = mm_max(submission->tasks_per_node, 1);
	/* CPUs that Slurm added for the memory count, since a smaller request would lose them. */
	run->cpus_per_node = mm_max(run->tasks_per_node * mm_max(submission->cpus_per_task, 1),
				    submission->least_cpus_per_node);
	for (size_t i = 0; submission->tasks_per_node == 0 && i < job->node_count; i++) {
		run->tasks_per_node =
			mm_higher_known(job->nodes[i].concurrent_tasks, run->tasks_per_node);
		run->cpus_per_node = mm_higher_known(job->nodes[i].cpus, run->cpus_per_node);
	}
}

static void set_needs(struct mm_run *run, const struct mm_job_record *job,
		      const struct mm_retry_facts *retry)
{
	run->least_units = MM_UNLIMITED;
	for (size_t i = 0; i < job->node_count; i++)
		add_node(run, &job->nodes[i]);
	/* This covers the job's earlier attempts too. */
	raise_per_unit(&run->peak_bytes, job->least_request_bytes, run->most_units);
	if (run->kind == MM_RUN_STARVED)
		raise_per_unit(&run->floor_bytes, job->advice.unit_bytes, 1);
	/* It failed with less and completed with this, so it needs more than its peak shows. */
	if (retry->failed_below_typed && job->state == MM_JOB_COMPLETED)
		raise_per_unit(&run->floor_bytes, run->typed_bytes, 1);
}

static bool is_jobs_doing(enum mm_take_back reason)
{
	return reason != MM_NOT_TAKEN_BACK && reason != MM_TAKEN_FOR_NODE;
}

bool mm_run_of(const struct mm_job_record *job, struct mm_run *run)
{
	const struct mm_submission *submission = mm_job_submission(job);
	const struct mm_retry_facts *retry = &submission->retry;
	uint64_t request_bytes = mm_job_unit_request_bytes(job);
	uint64_t end_time = mm_known_or(job->end_time, job->saved_time);
	const struct mm_sizer sizer = mm_job_sizer(job);
	bool is_retried_kill = job->ran_out && retry->next_bytes != MM_UNKNOWN;

	*run = (struct mm_run){
		.key = mm_history_key(job->facts.job_name, submission),
		.job_id = job->facts.job_id,
		.array_job_id = job->facts.array_job_id,
		.array_task_id = job->facts.array_task_id,
		.restart_count = mm_known_or(job->facts.restart_count, 0),
		.end_time = end_time,
		.seconds = mm_sub_sat(end_time, job->start_time),
		.state = job->state,
		.kind = is_retried_kill ? MM_RUN_KILLED : mm_run_kind_of(job),
		.form = job->advice.form,
		.placement = retry->placement,
		.is_default = retry->is_default,
		.typed_bytes = mm_known_or(retry->typed_bytes, request_bytes),
		.request_bytes = request_bytes,
		.failed_bytes = mm_min(failed_unit_bytes(job), MM_MAX_UNIT_BYTES),
		.sizes_itself = *sizer.source != '\0',
		.follows_limit = *sizer.source && !mm_sizer_is_final(&sizer),
		.loan_failed = is_jobs_doing(job->taken_back) ||
			       is_jobs_doing(mm_take_back_of(retry->taken_back)),
	};
	set_shape(run, job, submission);
	set_needs(run, job, retry);
	return job->skipping != MM_SKIPPED_WORK && run->form != MM_PER_GPU && request_bytes > 0 &&
	       request_bytes <= MM_MAX_UNIT_BYTES && run->typed_bytes > 0 &&
	       run->most_units <= MM_MAX_UNITS;
}
