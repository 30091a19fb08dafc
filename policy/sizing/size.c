#include "sizing/size.h"

#include "limits/retry.h"
#include "sizing/lowering.h"
#include "sizing/setbacks.h"

#define MAX_WARN_SHARE (MM_FULL_SHARE / 100 * 99)

/* Once may be an outlier. */
#define RECURRING_FAILED_LOANS 2

/* A failure is no reason to raise a request: no run could then show that the typed one works. */
static enum mm_obstacle hidden_need_of(const struct mm_history *history, const struct mm_run *job)
{
	struct mm_run runs[MM_MAX_ENTRIES];
	size_t count = 0;
	size_t failed_loans = 0;

	for (size_t i = 0; i < history->count; i++)
		if (mm_history_is_like(&history->entries[i], job))
			runs[count++] = history->entries[i];
	for (size_t i = 0; i < mm_min(count, MM_MAX_RUNS); i++)
		failed_loans += runs[i].loan_failed;
	if (failed_loans >= RECURRING_FAILED_LOANS)
		return MM_OBSTACLE_LOANS_FAIL;
	if (mm_last_sizer(runs, count))
		return MM_OBSTACLE_SIZES_ITSELF;
	return mm_setback_of(runs, count, NULL).worked_bytes > 0 ? MM_OBSTACLE_FAILED_WITH_LESS :
								   MM_OBSTACLE_NONE;
}

static struct mm_auto_size kept(struct mm_auto_size size, enum mm_obstacle obstacle)
{
	return (struct mm_auto_size){ MM_UNKNOWN, 0, size.basis_bytes, size.run_count, obstacle };
}

static struct mm_auto_size unless(enum mm_obstacle obstacle, struct mm_auto_size size,
				  uint64_t typed_bytes)
{
	return obstacle != MM_OBSTACLE_NONE && size.bytes < typed_bytes ? kept(size, obstacle) :
									  size;
}

/* The rule's least headroom is a size per node, which the smallest node must get too. */
static size_t runs_on_node(const struct mm_history *history, const struct mm_run *job,
			   struct mm_run runs[MM_MAX_ENTRIES])
{
	size_t count = 0;

	for (const struct mm_run *run = history->entries; run < history->entries + history->count;
	     run++)
		if (mm_history_is_like(run, job) && (run->is_default || !job->is_default))
			runs[count++] = mm_run_scaled(*run, (double)job->least_units);
	return count;
}

struct mm_auto_size mm_auto_size(const struct mm_history *history, const struct mm_run *job)
{
	uint64_t units = job->least_units;
	struct mm_run runs[MM_MAX_ENTRIES];
	size_t count = runs_on_node(history, job, runs);
	struct mm_auto_size size = mm_auto_size_from(runs, count, job->typed_bytes * units);

	size.run_count = 0;
	for (size_t i = 0; i < count && size.run_count < MM_MAX_RUNS; i++)
		size.run_count += runs[i].kind == MM_RUN_COMPLETE;
	size.basis_bytes /= units;
	if (size.bytes != MM_UNKNOWN)
		size.bytes = mm_divide_up(size.bytes, units * MM_MIB) * MM_MIB;
	return unless(hidden_need_of(history, job), size, job->typed_bytes);
}

/* If the filter lowered the array, only earlier jobs show what it does with its typed request. */
struct mm_auto_size mm_auto_size_members(struct mm_history *history, const struct mm_run *member)
{
	struct mm_run runs[MM_MAX_ENTRIES];
	size_t count = runs_on_node(history, member, runs);
	enum mm_obstacle obstacle =
		mm_peak_follows_request(runs, count, member->typed_bytes * member->least_units) ?
			MM_OBSTACLE_SIZES_ITSELF :
			hidden_need_of(history, member);

	mm_history_keep_array(history, member->array_job_id);
	return unless(obstacle, mm_auto_size(history, member), member->typed_bytes);
}

/* A limit on a whole job counts all its tasks, so the run must have had as many. */
static uint64_t highest_completed_bytes(const struct mm_history *history, const struct mm_run *job)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < history->count; i++) {
		const struct mm_run *entry = &history->entries[i];

		if (entry->state == MM_JOB_COMPLETED && entry->placement == job->placement &&
		    entry->tasks >= job->tasks && mm_history_is_like(entry, job))
			bytes = mm_max(bytes, entry->request_bytes);
	}
	return bytes;
}

/* Keep the warning at the same size, so that a usual run still stays under it. */
static void lower_to(struct mm_auto_size *size, uint64_t bytes)
{
	if (bytes >= size->bytes)
		return;
	size->warn_share =
		mm_min(mm_scale_down(size->warn_share, size->bytes, bytes), MAX_WARN_SHARE);
	size->bytes = bytes;
}

struct mm_auto_size mm_auto_size_submission(const struct mm_history *history,
					    const struct mm_run *job, uint64_t least_bytes,
					    uint64_t most_bytes)
{
	struct mm_auto_size size = mm_auto_size(history, job);
	uint64_t typed_bytes = job->typed_bytes;
	bool is_raised = size.bytes > typed_bytes;

	if (size.bytes == MM_UNKNOWN)
		return size;
	if (job->is_default && !is_raised)
		return kept(size, MM_OBSTACLE_DEFAULT);
	if (job->placement != 0)
		most_bytes = mm_min(most_bytes, highest_completed_bytes(history, job));
	lower_to(&size, mm_max(most_bytes / MM_MIB * MM_MIB, typed_bytes));
	size.bytes =
		mm_max(size.bytes, mm_divide_up(mm_min(least_bytes, typed_bytes), MM_MIB) * MM_MIB);
	if (mm_is_small_change(typed_bytes, size.bytes))
		return kept(size, is_raised ? MM_OBSTACLE_NO_HEADROOM : MM_OBSTACLE_SMALL_SAVING);
	return size;
}

/* The list is sorted by the jobs' starts. */
static const struct mm_past_job *last_ended(const struct mm_runs *runs)
{
	const struct mm_past_job *last = NULL;

	for (const struct mm_past_job *job = runs->list; job < runs->list + runs->count; job++)
		if (job->run.state != MM_JOB_RUNNING &&
		    (!last || mm_history_is_newer(&job->run, &last->run)))
			last = job;
	return last;
}

/* Records do not give the job's retry-max: it is the default, unless the job has had more. */
static uint64_t likely_headroom_bytes(const struct mm_run *job)
{
	const struct mm_size unset = { .kind = MM_SIZE_UNSET };

	return mm_max(
		mm_headroom_by_settings(unset, MM_UNLIMITED, job->typed_bytes, job->is_default)
			.bytes,
		job->request_bytes);
}

struct mm_auto_request mm_auto_request_after(const struct mm_runs *runs, bool pools_keys,
					     const struct mm_site *site,
					     const struct mm_slurm_conf *conf)
{
	const struct mm_past_job *last = last_ended(runs);
	struct mm_history history = { .count = 0 };
	const struct mm_run *job;
	uint64_t least_bytes;
	uint64_t bytes;

	if (!last || !last->suits_auto)
		return (struct mm_auto_request){ MM_UNKNOWN, MM_UNKNOWN };
	job = &last->run;
	for (size_t i = 0; i < runs->count; i++) {
		struct mm_run entry = runs->list[i].run;

		if (pools_keys)
			entry.key = job->key;
		if (runs->list[i].suits_auto && entry.key == job->key)
			mm_history_insert(&history, &entry);
	}
	least_bytes = mm_lowering_expect_loan(&history, job, site, conf);
	bytes = mm_known_or(
		mm_auto_size_submission(&history, job, least_bytes, likely_headroom_bytes(job))
			.bytes,
		job->typed_bytes);
	return (struct mm_auto_request){ bytes * job->most_units,
					 job->form == MM_PER_CPU ? bytes : MM_UNKNOWN };
}

uint64_t mm_member_size_bytes(const struct mm_member_facts *facts, uint64_t history_bytes,
			      uint64_t current_bytes)
{
	uint64_t typed_bytes = facts->typed_bytes;
	uint64_t peak_bytes = facts->running_peak_bytes;
	uint64_t least_bytes = mm_max(peak_bytes, mm_min(facts->floor_bytes, typed_bytes));
	uint64_t most_bytes =
		mm_max(facts->proven_bytes, mm_max(typed_bytes, current_bytes)) / MM_MIB * MM_MIB;
	uint64_t bytes = mm_max(mm_known_or(history_bytes, typed_bytes), least_bytes);

	/* A running member may still grow, but that is no reason to pass the request. */
	bytes = mm_max(bytes, mm_min(peak_bytes + peak_bytes / 10, typed_bytes));
	bytes = mm_min(mm_divide_up(bytes, MM_MIB) * MM_MIB, most_bytes);
	return current_bytes >= least_bytes && mm_is_small_change(current_bytes, bytes) ?
		       current_bytes :
		       bytes;
}
