/* Giving a lowered job its typed request, for a node that has no monitor to do it. */
#include "slurm/helper/helper.h"

#include "core/auto-note.h"
#include "core/text.h"
#include "core/units.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Nothing here can count tries, so this ends a loop in which Slurm refuses the update. */
#define MOST_RESTARTS 5
#define UPDATE_TRIES 3
#define RERUN_WAIT_SECONDS 20

static struct mm_note note_of(const slurm_job_info_t *job, const char *script_note, uint64_t bytes)
{
	struct mm_note earlier = { 0 };
	struct mm_note found = { 0 };

	if (!(job->admin_comment && mm_note_parse(job->admin_comment, &found)) && job->comment)
		mm_note_parse(job->comment, &found);
	/* The script's note is about a heterogeneous job's first component. */
	if (job->het_job_id == 0 || job->het_job_id == JOB_ID_OF(job))
		mm_note_parse(script_note, &earlier);
	return mm_note_for_request(found, &earlier, bytes, false);
}

/*
 * A requeue would let a running script's traps run. Killed, it is rerun by its own monitor, which
 * also saves its output. False if the job has ended without that.
 */
static bool is_rerun_by_monitor(uint32_t job_id, uint16_t restart_count)
{
	for (int waited = 0; waited < RERUN_WAIT_SECONDS; waited++) {
		const slurm_job_info_t *job = mm_helper_load(job_id);

		if (job && job->restart_cnt > restart_count)
			return true;
		if (job && (job->job_state & JOB_STATE_BASE) == JOB_FAILED)
			return false;
		sleep(1);
	}
	return true;
}

/*
 * No process outlives the step, so the update cannot wait for the attempt's end. That attempt's row
 * in sacct may therefore show the typed request.
 */
bool mm_helper_restore(char *id, uint32_t job_id, bool seems_per_cpu, const char *script_note,
		       const char *step)
{
	const slurm_job_info_t *job = mm_helper_load(job_id);
	struct mm_helper_request request;
	struct mm_note note;
	bool has_killed_script;
	char mib[24];

	if (!job || job->restart_cnt >= MOST_RESTARTS || mm_helper_is_on_sibling(job))
		return false;
	request = mm_helper_request_of(job, seems_per_cpu);
	note = note_of(job, script_note, request.mib * MM_MIB);
	if (request.mib == 0 || request.mib * MM_MIB >= note.typed_bytes)
		return false;
	has_killed_script = strcmp(step, "batch") != 0 && mm_helper_kill(job_id, "script");
	if (has_killed_script && is_rerun_by_monitor(job_id, job->restart_cnt))
		return true;
	if (!mm_helper_requeue(job_id, !has_killed_script))
		return false;
	MM_FORMAT(mib, "%" PRIu64, note.typed_bytes / MM_MIB);
	for (int tries = 0; tries < UPDATE_TRIES; tries++)
		if (mm_helper_update(id, (char *[]){ request.is_per_cpu ? "mem-per-cpu" : "mem",
						     mib, NULL }))
			break;
	return true;
}
