#include "cli/remembered.h"

#include "core/text.h"
#include "store/history.h"

/* The history knows only these filters. */
static bool can_answer(const struct mm_selection *selection, const struct mm_script *script)
{
	return (script != NULL) != (selection->label != NULL) && (script || !selection->name) &&
	       !selection->account && !selection->partition && selection->states == 0 &&
	       selection->since == 0 && selection->until == MM_UNLIMITED &&
	       selection->id_count == 0 && !mm_clusters_are_several(&selection->clusters);
}

/* A record of the job's largest node, with only what the advice needs. */
static struct mm_node_record record_of(const struct mm_history_entry *entry)
{
	struct mm_node_record record = mm_node_record_blank();
	uint64_t units = entry->most_units;
	uint64_t bytes = entry->peak_bytes * units;

	record.job.job_id = entry->job_id;
	record.job.array_job_id = entry->array_job_id;
	record.job.array_task_id = entry->array_task_id;
	record.job.node_count = 1;
	record.start_time = mm_sub_sat(entry->end_time, entry->seconds);
	record.end_time = record.saved_time = entry->end_time;
	record.request_bytes = entry->request_bytes * units;
	record.request_per_cpu_bytes =
		entry->form == MM_PER_CPU ? entry->request_bytes : MM_UNKNOWN;
	record.peak = (struct mm_peak){ .bytes = bytes,
					.range_bytes = { bytes, bytes },
					.likely_bytes = { bytes, bytes } };
	record.reused_file_bytes = entry->file_bytes * units;
	record.floor_bytes = entry->floor_bytes * units;
	if (entry->kind == MM_RUN_STARVED)
		record.files_bytes = mm_max(record.reused_file_bytes, 1);
	record.ran_out = entry->kind == MM_RUN_KILLED;
	record.failed = entry->state != MM_JOB_COMPLETED;
	if (entry->sizes_itself)
		MM_COPY(record.sizer.source, MM_SIZED_BY_LIMIT);
	record.settled = true;
	record.from_start = entry->kind != MM_RUN_INCONCLUSIVE;
	return record;
}

static void add_runs(const struct mm_history *history, struct mm_gathering *gathering)
{
	for (size_t i = 0; i < history->count; i++) {
		struct mm_node_record record = record_of(&history->entries[i]);
		struct mm_job_record job = mm_job_record_of(&record);
		struct mm_past_run *run = mm_runs_add(&gathering->runs, &job);

		if (!run)
			break;
		run->entry = history->entries[i];
		run->failed_bytes = run->entry.failed_bytes * run->entry.most_units;
		run->was_lowered = run->entry.request_bytes < run->entry.typed_bytes;
		run->has_entry = gathering->has_ended = true;
	}
	mm_runs_sort_unique(&gathering->runs);
}

void mm_gather_remembered(const struct mm_selection *selection, const struct mm_script *script,
			  struct mm_gathering *gathering)
{
	struct mm_submission submission = { .script = "" };
	struct mm_history history;
	size_t cursor = 0;
	const char *cluster = mm_clusters_next(&selection->clusters, &cursor);

	if (!cluster || !can_answer(selection, script))
		return;
	if (script) {
		MM_COPY(gathering->name, selection->name ? selection->name : script->job_name);
		MM_COPY(submission.directory, script->path);
		MM_COPY(submission.script, script->is_directory ? "" : script->path);
	} else {
		MM_COPY(gathering->name, selection->label);
		MM_COPY(submission.label, selection->label);
	}
	mm_history_read(&selection->site.store, cluster, selection->uid,
			mm_history_key(gathering->name, &submission), &history);
	add_runs(&history, gathering);
}
