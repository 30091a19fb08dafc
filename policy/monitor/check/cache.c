#include "monitor/check/cache.h"

#include "host/held-files.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "monitor/sample/read.h"
#include "monitor/state/snapshot.h"

#include <stdlib.h>

#define SCAN_LIMIT_MS 10000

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

static int scan_open_files(const void *argument)
{
	const struct mm_state *state = argument;
	struct mm_held_files held;

	if (mm_drop_privileges(state->record.job.uid, state->launch.gid, "") < 0)
		return EXIT_FAILURE;
	held = mm_held_files_find(state->sample.limits.path);
	return mm_subprocess_reply(&held, sizeof(held));
}

static void add_open_files(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct mm_starvation *evidence = &job->state->detectors.starvation.evidence;
	struct mm_held_files held;

	(void)index;
	if (result && mm_subprocess_read_reply(result, &held, sizeof(held)))
		mm_starvation_note_files(evidence, held);
	else
		evidence->has_scanned_files = true;
	record_verdict(job);
}

void mm_check_cache(struct mm_job *job, uint64_t now_ms)
{
	static const struct mm_worker_kind scanning = { SCAN_LIMIT_MS, scan_open_files,
							add_open_files, false };
	struct mm_state *state = job->state;

	if (!mm_starvation_is_due(&state->detectors.starvation, now_ms))
		return;
	mm_read_pressure(&state->sample);
	if (mm_detect_starvation(&state->detectors.starvation, &state->sample))
		mm_worker_start(job->workers, &scanning, state, job, 0);
	record_verdict(job);
}
