#include "sizing/past-jobs.h"

#include "base/list.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Whether a request is still held is decided anew from the later runs. */
static uint64_t floor_of(const struct mm_run *run, const struct mm_job_advice *advice)
{
	if (mm_advice_is_held(advice))
		return run->kind == MM_RUN_COMPLETE ? 0 : advice->measured_bytes;
	if (run->kind == MM_RUN_COMPLETE &&
	    (advice->basis == MM_BY_PEAK || advice->basis == MM_BY_FILES))
		return 0;
	return advice->bytes;
}

static uint64_t allowed_unit_bytes_of(const struct mm_job_record *job)
{
	uint64_t request_bytes = mm_job_unit_request_bytes(job);
	uint64_t bytes = request_bytes;

	for (size_t i = 0; i < job->node_count; i++)
		bytes = mm_max(bytes, mm_node_allowed_part_bytes(&job->nodes[i], request_bytes));
	return bytes > request_bytes ? mm_divide_up(bytes, MM_MIB) * MM_MIB : bytes;
}

struct mm_past_job *mm_runs_add(struct mm_runs *runs, const struct mm_job_record *job)
{
	struct mm_past_job *past = MM_PUSH(runs->list, runs->count);
	bool is_running = job->state == MM_JOB_RUNNING;

	if (!past)
		return NULL;
	*past = (struct mm_past_job){
		.id = mm_job_name_of(&job->facts),
		.start_time = job->start_time,
		.peak_bytes = job->peak.bytes,
		.need_bytes = job->least_request_bytes,
		.allowed_unit_bytes = allowed_unit_bytes_of(job),
		.borrowed_bytes = job->borrowed_bytes,
		.taken_back_bytes =
			job->memory_time.taken_back_bytes + mm_job_taken_back_bytes(job),
		.units = mm_job_units(job),
		/* For a running job, use its peak so far and ignore its request. */
		.advice = job->advice.bytes == MM_UNKNOWN || is_running ? job->least_advice :
									  job->advice,
		.memory_time = job->memory_time,
		.is_retried = mm_job_is_retried(job),
		.is_taken_back = job->taken_back != MM_NOT_TAKEN_BACK,
		.was_taken_back = job->taken_back || *mm_job_submission(job)->retry.taken_back,
		.skipping = job->skipping,
		.may_be_starved = job->rereads,
		.needs_more_than_peak =
			(job->least_request_bytes > job->peak.likely_bytes[1] / 10 * 11),
		.is_unbounded = !is_running && job->advice.bytes == MM_UNKNOWN,
	};
	MM_COPY(past->cluster, job->facts.cluster);
	past->suits_auto = mm_run_of(job, &past->run) && !is_running;
	past->floor_bytes = floor_of(&past->run, &past->advice);
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		past->file_bytes =
			mm_max(past->file_bytes, mm_known_or(node->reused_file_bytes, 0));
		past->floor_bytes =
			mm_max(past->floor_bytes,
			       mm_divide_up(mm_known_or(node->floor_bytes, 0), MM_MIB) * MM_MIB);
	}
	past->killed_bytes = mm_job_submission(job)->past.killed_bytes * past->run.most_units;
	MM_COPY(past->not_lowered, mm_job_submission(job)->retry.not_lowered);
	return past;
}

/* A run does not say whether it could borrow, so assume it wherever its request would be kept. */
static uint64_t allowed_unit_bytes_of_run(const struct mm_run *run)
{
	bool keeps_request = run->sizes_itself || run->kind != MM_RUN_COMPLETE ||
			     run->peak_bytes + run->file_bytes > run->request_bytes;

	return keeps_request && mm_run_was_lowered(run) ?
		       mm_known_or(run->typed_bytes, run->request_bytes) :
		       run->request_bytes;
}

static struct mm_run on_node_with(struct mm_run run, uint64_t request_bytes)
{
	run.request_bytes = request_bytes;
	return mm_run_scaled(run, (double)run.most_units);
}

/* As near as its run can tell to what the job's summary said. */
static struct mm_job_advice advice_of(const struct mm_run *run)
{
	const struct mm_run node = on_node_with(*run, allowed_unit_bytes_of_run(run));
	struct mm_evidence evidence = {
		.peak_bytes = node.peak_bytes,
		.request_bytes = node.request_bytes,
		.units = run->most_units,
		.ran_out = run->kind == MM_RUN_KILLED,
		.keep_request = run->kind != MM_RUN_COMPLETE,
		.reused_file_bytes = node.file_bytes,
		.floor_bytes = node.floor_bytes,
	};
	const struct mm_advice measured = mm_advise(&evidence);
	struct mm_job_advice advice = { .bytes = measured.bytes,
					.form = (enum mm_form)run->form,
					.basis = measured.basis,
					.file_bytes =
						measured.basis == MM_BY_FILES ? node.file_bytes : 0,
					.measured_bytes = measured.bytes };

	/* This floor is the summary's figure, which may be above the request. */
	if (run->kind == MM_RUN_STARVED)
		advice.bytes = mm_max(advice.bytes, node.floor_bytes);
	if (run->sizes_itself && node.request_bytes > advice.bytes) {
		advice.bytes = node.request_bytes;
		advice.basis = MM_BY_SELF_SIZING;
		MM_COPY(advice.sizer.source, MM_SIZED_BY_LIMIT);
	}
	advice.unit_bytes = mm_divide_up(advice.bytes, run->most_units * MM_MIB) * MM_MIB;
	return advice;
}

struct mm_past_job *mm_runs_add_run(struct mm_runs *runs, const struct mm_run *run)
{
	const struct mm_job_facts facts = { .job_id = run->job_id,
					    .array_job_id = run->array_job_id,
					    .array_task_id = run->array_task_id,
					    .het_job_id = MM_UNKNOWN };
	const struct mm_run node = mm_run_scaled(*run, (double)run->most_units);
	struct mm_past_job *past = MM_PUSH(runs->list, runs->count);

	if (!past)
		return NULL;
	*past = (struct mm_past_job){ .run = *run,
				      .id = mm_job_name_of(&facts),
				      .start_time = mm_sub_sat(run->end_time, run->seconds),
				      .peak_bytes = node.peak_bytes,
				      .need_bytes = node.peak_bytes,
				      .file_bytes = node.file_bytes,
				      .allowed_unit_bytes = allowed_unit_bytes_of_run(run),
				      .units = run->most_units,
				      .advice = advice_of(run),
				      .suits_auto = true };
	past->floor_bytes = mm_max(floor_of(run, &past->advice),
				   mm_divide_up(node.floor_bytes, MM_MIB) * MM_MIB);
	return past;
}

static int newest_first(const void *left, const void *right)
{
	const struct mm_past_job *a = left;
	const struct mm_past_job *b = right;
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
		if (!mm_runs_share_array(&runs->list[i].run, &runs->list[0].run) ||
		    strcmp(runs->list[i].cluster, runs->list[0].cluster) != 0)
			return false;
	return runs->count > 0;
}

double mm_units_per_node(const struct mm_past_job *job)
{
	return (double)job->advice.bytes / (double)mm_max(job->advice.unit_bytes, 1);
}

uint64_t mm_advice_as(const struct mm_past_job *job, const struct mm_past_job *model)
{
	if (model->advice.form == MM_PER_NODE)
		return job->advice.bytes;
	if (job->advice.form == model->advice.form && job->units == model->units)
		return job->advice.unit_bytes;
	return (uint64_t)ceil((double)job->advice.bytes / mm_units_per_node(model) / MM_MIB) *
	       MM_MIB;
}

uint64_t mm_node_request_bytes(const struct mm_past_job *job)
{
	return mm_run_scaled(job->run, (double)job->run.most_units).request_bytes;
}

uint64_t mm_node_allowed_request_bytes(const struct mm_past_job *job)
{
	return on_node_with(job->run, job->allowed_unit_bytes).request_bytes;
}

void mm_runs_release(struct mm_runs *runs)
{
	free(runs->list);
}
