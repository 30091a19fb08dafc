#include "record/auto-size.h"

#include "core/room.h"
#include "core/self-sizing.h"

#define MAX_WARN_SHARE (MM_FULL_SHARE / 100 * 99)

static struct mm_sizing_run run_on_node(const struct mm_history_entry *entry, uint64_t units)
{
	return (struct mm_sizing_run){
		.run = { .kind = (enum mm_run_kind)entry->kind,
			 .peak_bytes = entry->peak_bytes * units,
			 .floor_bytes = entry->floor_bytes * units,
			 .file_bytes = entry->file_bytes * units,
			 .request_bytes = entry->request_bytes * units },
		.shape = { .typed_bytes = entry->typed_bytes * units,
			   .cpus = entry->cpus_per_node,
			   .tasks = entry->tasks_per_node },
		.seconds = entry->seconds,
	};
}

static uint64_t share_of(double part, uint64_t whole)
{
	return (uint64_t)(part / (double)whole * MM_FULL_SHARE);
}

static size_t runs_like(const struct mm_history *history, const struct mm_history_entry *job,
			struct mm_sizing_run runs[MM_MAX_ENTRIES])
{
	size_t count = 0;

	for (size_t i = 0; i < history->count; i++) {
		const struct mm_history_entry *entry = &history->entries[i];

		if (mm_history_is_like(entry, job) && (entry->is_default || !job->is_default))
			runs[count++] = run_on_node(entry, job->least_units);
	}
	return count;
}

/* The last completed run counts, with its array and all since: the user may have fixed the size. */
static bool was_seen_to_size_itself(const struct mm_history *history,
				    const struct mm_history_entry *job)
{
	const struct mm_history_entry *last = NULL;

	for (size_t i = 0; i < history->count; i++) {
		const struct mm_history_entry *entry = &history->entries[i];

		if (!mm_history_is_like(entry, job) ||
		    (last && (last->array_job_id == MM_UNKNOWN ||
			      last->array_job_id != entry->array_job_id)))
			continue;
		if (entry->sizes_itself)
			return true;
		if (!last && entry->kind == MM_RUN_COMPLETE)
			last = entry;
	}
	return false;
}

/* A failure is no reason to raise it: no run could then show that the typed request works. */
static bool keeps_typed(const struct mm_history *history, const struct mm_history_entry *job)
{
	return mm_history_setback(history, job).worked_bytes > 0 ||
	       was_seen_to_size_itself(history, job);
}

static struct mm_unit_sizing hold(struct mm_unit_sizing sizing, bool keeps, uint64_t typed_bytes)
{
	return keeps && sizing.bytes < typed_bytes ?
		       (struct mm_unit_sizing){ MM_UNKNOWN, 0, sizing.run_count } :
		       sizing;
}

struct mm_unit_sizing mm_auto_size(const struct mm_history *history,
				   const struct mm_history_entry *job)
{
	/* The rule's least headroom is a size per node, which the smallest node must get too. */
	uint64_t units = job->least_units;
	struct mm_unit_sizing result = { .bytes = MM_UNKNOWN };
	struct mm_sizing_run runs[MM_MAX_ENTRIES];
	size_t count = runs_like(history, job, runs);
	struct mm_sizing sizing = mm_sizing_from(runs, count, run_on_node(job, units).shape);

	for (size_t i = 0; i < count && result.run_count < MM_MAX_RUNS; i++)
		result.run_count += runs[i].run.kind == MM_RUN_COMPLETE;
	if (sizing.bytes != MM_UNKNOWN) {
		result.bytes = mm_divide_up(sizing.bytes, units * MM_MIB) * MM_MIB;
		result.warn_share = share_of((double)sizing.warn_bytes, sizing.bytes);
	} else if (sizing.warn_bytes != MM_UNKNOWN) {
		result.warn_share = share_of((double)sizing.warn_bytes, job->typed_bytes * units);
	}
	/* --mem=0 is the whole node. */
	return job->typed_bytes == 0 ? result :
				       hold(result, keeps_typed(history, job), job->typed_bytes);
}

bool mm_auto_is_self_sizing(const struct mm_history *history, const struct mm_history_entry *job)
{
	struct mm_sizing_run runs[MM_MAX_ENTRIES];
	size_t count = runs_like(history, job, runs);

	return mm_is_self_sizing(runs, count, run_on_node(job, job->least_units).shape);
}

/* If the filter lowered the array, only earlier jobs show what it does with its typed request. */
struct mm_unit_sizing mm_auto_size_members(struct mm_history *history,
					   const struct mm_history_entry *member)
{
	bool keeps_request =
		mm_auto_is_self_sizing(history, member) || keeps_typed(history, member);

	mm_history_keep_array(history, member->array_job_id);
	return hold(mm_auto_size(history, member), keeps_request, member->typed_bytes);
}

/* A limit on a whole job counts all its tasks, so the run must have had as many. */
static uint64_t highest_completed_bytes(const struct mm_history *history,
					const struct mm_history_entry *job)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < history->count; i++) {
		const struct mm_history_entry *entry = &history->entries[i];

		if (entry->state == MM_JOB_COMPLETED && entry->placement == job->placement &&
		    entry->tasks >= job->tasks && mm_history_is_like(entry, job))
			bytes = mm_max(bytes, entry->request_bytes);
	}
	return bytes;
}

/* Keep the warning at the same size, so that a usual run still stays under it. */
static void lower_to(struct mm_unit_sizing *sizing, uint64_t bytes)
{
	double warn_bytes = (double)sizing->bytes * (double)sizing->warn_share / MM_FULL_SHARE;

	if (bytes >= sizing->bytes)
		return;
	sizing->warn_share = mm_min(share_of(warn_bytes, bytes), MAX_WARN_SHARE);
	sizing->bytes = bytes;
}

struct mm_unit_sizing mm_auto_size_submission(const struct mm_history *history,
					      const struct mm_history_entry *job,
					      uint64_t least_bytes, uint64_t most_bytes)
{
	struct mm_unit_sizing sizing = mm_auto_size(history, job);
	uint64_t typed_bytes = job->typed_bytes;
	uint64_t change_bytes;

	if (sizing.bytes == MM_UNKNOWN)
		return sizing;
	least_bytes = job->is_default ? typed_bytes : mm_min(least_bytes, typed_bytes);
	if (job->placement != 0)
		most_bytes = mm_min(most_bytes, highest_completed_bytes(history, job));
	lower_to(&sizing, mm_max(most_bytes / MM_MIB * MM_MIB, typed_bytes));
	sizing.bytes = mm_max(sizing.bytes, mm_divide_up(least_bytes, MM_MIB) * MM_MIB);
	change_bytes = mm_max(sizing.bytes, typed_bytes) - mm_min(sizing.bytes, typed_bytes);
	if (change_bytes < mm_divide_up(typed_bytes, 10))
		return (struct mm_unit_sizing){ MM_UNKNOWN, 0, sizing.run_count };
	return sizing;
}

/* Runs are sorted by their start, and only those with an entry have the time of their end. */
static const struct mm_past_run *last_ended(const struct mm_runs *runs)
{
	const struct mm_past_run *last = NULL;

	for (const struct mm_past_run *run = runs->list; run < runs->list + runs->count; run++) {
		if (run->state == MM_JOB_RUNNING || (last && !(last->has_entry && run->has_entry)))
			continue;
		if (!last || mm_history_is_newer(&run->entry, &last->entry))
			last = run;
	}
	return last;
}

/* Records do not give the job's retry-max: it is the default, unless the job has had more. */
static uint64_t likely_room_bytes(const struct mm_history_entry *job)
{
	const struct mm_size unset = { .kind = MM_SIZE_UNSET };

	return mm_max(
		mm_room_by_settings(unset, MM_UNLIMITED, job->typed_bytes, job->is_default).bytes,
		job->request_bytes);
}

struct mm_auto_request mm_auto_request_after(const struct mm_runs *runs, bool pools_keys)
{
	const struct mm_past_run *last = last_ended(runs);
	struct mm_history history = { .count = 0 };
	const struct mm_history_entry *job;
	uint64_t bytes;

	if (!last || !last->has_entry)
		return (struct mm_auto_request){ MM_UNKNOWN, MM_UNKNOWN };
	job = &last->entry;
	for (size_t i = 0; i < runs->count; i++) {
		struct mm_history_entry entry = runs->list[i].entry;

		if (pools_keys)
			entry.key = job->key;
		if (runs->list[i].has_entry && entry.key == job->key)
			mm_history_insert(&history, &entry);
	}
	bytes = mm_known_or(mm_auto_size_submission(&history, job, 0, likely_room_bytes(job)).bytes,
			    job->typed_bytes);
	return (struct mm_auto_request){ bytes * job->most_units,
					 job->form == MM_PER_CPU ? bytes : MM_UNKNOWN };
}
