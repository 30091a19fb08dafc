#include "monitor/check/cache.h"

#include "host/mapped-files.h"
#include "monitor/act/inspect.h"
#include "monitor/act/notify.h"
#include "monitor/sample/read.h"
#include "monitor/state/snapshot.h"

static void report_starvation(struct mm_job *job)
{
	struct mm_state *state = job->state;
	struct mm_finding finding;

	mm_read_step_limit_hits(&state->sample);
	finding = mm_starvation_finding(&state->detectors.starvation, &state->sample);
	mm_snapshot_advise(state, &finding);
	mm_notify_add(job, &finding, MM_PRINT_NOW);
}

static void record_verdict(struct mm_job *job)
{
	const struct mm_starvation *evidence = &job->state->detectors.starvation.evidence;
	struct mm_node_record *record = &job->state->record;
	bool rereads = evidence->verdict != MM_NOT_STARVED;

	job->needs_save |= record->rereads != rereads;
	record->rereads = rereads;
	if (evidence->verdict == MM_STARVED && record->files_bytes == MM_UNKNOWN) {
		record->files_bytes = evidence->files_bytes;
		report_starvation(job);
	}
}

static bool find_open_files(const struct mm_scan *scan, struct mm_processes *processes, void *held)
{
	(void)scan;
	*(struct mm_held_files *)held = mm_held_files_find(processes->list, processes->count);
	return true;
}

static void add_open_files(const struct mm_scan *scan, const void *held)
{
	struct mm_job *job = scan->job;
	struct mm_starvation *evidence = &job->state->detectors.starvation.evidence;

	if (held)
		mm_starvation_note_files(evidence, *(const struct mm_held_files *)held);
	else
		evidence->has_scanned_files = true;
	record_verdict(job);
}

void mm_check_cache(struct mm_job *job, uint64_t now_ms)
{
	static const struct mm_scan_kind open_files = { .purpose = "open files",
							.as_owner = true,
							.result_size = sizeof(struct mm_held_files),
							.read = find_open_files,
							.take = add_open_files };
	struct mm_state *state = job->state;

	if (!mm_starvation_is_due(&state->detectors.starvation, now_ms))
		return;
	mm_read_pressure(&state->sample);
	if (mm_detect_starvation(&state->detectors.starvation, &state->sample))
		mm_scan_start((struct mm_scan){ .kind = &open_files, .job = job });
	record_verdict(job);
}
