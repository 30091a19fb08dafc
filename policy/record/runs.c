#include "record/runs.h"

#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

uint64_t mm_job_failed_unit_bytes(const struct mm_job_record *job)
{
	return mm_max(has_failed(job) ? mm_known_or(mm_job_unit_request_bytes(job), 0) : 0,
		      job->submission ? job->submission->past.setback.failed_bytes : 0);
}

static struct mm_run run_of(const struct mm_job_record *job, const struct mm_job_advice *advice)
{
	struct mm_run run = { .kind = mm_run_kind_of(job),
			      .peak_bytes = job->least_request_bytes,
			      .floor_bytes = mm_advice_is_held(advice) ? advice->measured_bytes :
									 advice->bytes,
			      .request_bytes = job->request_bytes };

	/* Whether a request is still held is decided anew from the later runs. */
	if (run.kind == MM_RUN_COMPLETE &&
	    (advice->basis == MM_BY_PEAK || advice->basis == MM_BY_FILES ||
	     mm_advice_is_held(advice)))
		run.floor_bytes = 0;
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		uint64_t floor_mib = (mm_known_or(node->floor_bytes, 0) + MM_MIB - 1) / MM_MIB;

		run.file_bytes = mm_max(run.file_bytes, mm_known_or(node->reused_file_bytes, 0));
		run.floor_bytes = mm_max(run.floor_bytes, floor_mib * MM_MIB);
	}
	return run;
}

/* From a size in the job's own form. */
static uint64_t node_bytes(const struct mm_job_record *job, uint64_t unit_bytes)
{
	return (uint64_t)fmin((double)unit_bytes *
				      ((double)job->request_bytes /
				       (double)mm_max(mm_job_unit_request_bytes(job), 1)),
			      0x1p60);
}

struct mm_past_run *mm_runs_add(struct mm_runs *runs, const struct mm_job_record *job)
{
	/* For a running job, use its peak so far and ignore its request. */
	const struct mm_job_advice *advice =
		job->advice.bytes == MM_UNKNOWN || job->state == MM_JOB_RUNNING ?
			&job->least_advice :
			&job->advice;

	if (runs->count == runs->capacity) {
		void *grown =
			reallocarray(runs->list, 2 * runs->capacity + 64, sizeof(*runs->list));

		if (!grown)
			return NULL;
		runs->list = grown;
		runs->capacity = 2 * runs->capacity + 64;
	}
	runs->list[runs->count] = (struct mm_past_run){
		.id = mm_job_name_of(&job->facts),
		.array_job_id = job->facts.array_job_id,
		.array_task_id = job->facts.array_task_id,
		.start_time = job->start_time,
		.state = job->state,
		.peak_bytes = job->peak.bytes,
		.units = mm_job_units(job),
		.run = run_of(job, advice),
		.unit_request_bytes = mm_job_unit_request_bytes(job),
		.failed_bytes = node_bytes(job, mm_job_failed_unit_bytes(job)),
		.killed_bytes =
			job->submission ? node_bytes(job, job->submission->past.killed_bytes) : 0,
		.was_lowered = (job->request_bytes < mm_job_typed_bytes(job, job->nodes)),
		.advice = *advice,
		.memory_time = job->memory_time,
		.is_retried = mm_job_is_retried(job),
		.was_restarted = mm_known_or(job->facts.restart_count, 0) > 0,
		.skipping = job->skipping,
		.may_be_starved = job->rereads,
		.needs_more_than_peak =
			(job->least_request_bytes > job->peak.likely_bytes[1] / 10 * 11),
		.is_unbounded = job->state != MM_JOB_RUNNING && job->advice.bytes == MM_UNKNOWN
	};
	MM_COPY(runs->list[runs->count].cluster, job->facts.cluster);
	return &runs->list[runs->count++];
}

static int newest_first(const void *left, const void *right)
{
	const struct mm_past_run *a = left;
	const struct mm_past_run *b = right;
	int order = mm_compare(b->start_time, a->start_time);

	if (order == 0)
		order = strverscmp(b->id.text, a->id.text);
	return order ? order : strcmp(a->cluster, b->cluster);
}

void mm_runs_sort_unique(struct mm_runs *runs)
{
	size_t kept = 0;

	if (runs->count > 0)
		qsort(runs->list, runs->count, sizeof(*runs->list), newest_first);
	for (size_t i = 0; i < runs->count; i++)
		if (kept == 0 || newest_first(&runs->list[kept - 1], &runs->list[i]) != 0)
			runs->list[kept++] = runs->list[i];
	runs->count = kept;
}

bool mm_runs_are_one_array(const struct mm_runs *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		if (runs->list[i].array_job_id != runs->list[0].array_job_id ||
		    strcmp(runs->list[i].cluster, runs->list[0].cluster) != 0)
			return false;
	return runs->count > 0 && runs->list[0].array_job_id != MM_UNKNOWN;
}

double mm_run_units_per_node(const struct mm_past_run *run)
{
	return (double)run->advice.bytes / (double)mm_max(run->advice.unit_bytes, 1);
}

uint64_t mm_run_unit_bytes(const struct mm_past_run *run, const struct mm_past_run *model)
{
	if (model->advice.form == MM_PER_NODE)
		return run->advice.bytes;
	if (run->advice.form == model->advice.form && run->units == model->units)
		return run->advice.unit_bytes;
	return (uint64_t)ceil((double)run->advice.bytes / mm_run_units_per_node(model) / MM_MIB) *
	       MM_MIB;
}

void mm_runs_release(struct mm_runs *runs)
{
	free(runs->list);
}
