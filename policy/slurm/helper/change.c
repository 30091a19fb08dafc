/* Updating, requeuing, stopping and restoring jobs, with the rights of whoever runs this. */
#include "base/text.h"
#include "base/units.h"
#include "limits/retry-state.h"
#include "slurm/helper/helper.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUSY_TRIES 20
#define BUSY_PAUSE_MS 300

/*
 * From 26.05, Slurm shrinks a running job. It refuses cpus-per-task for one, so an update that
 * repeats that field changes only pending jobs.
 */
#define NEEDS_GUARD (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0))

/* Nothing here can count tries, so this ends a loop in which Slurm refuses the update. */
#define MOST_RESTARTS 5
#define UPDATE_TRIES 3
#define RERUN_WAIT_SECONDS 20

static bool set_field(job_desc_msg_t *update, const char *key, char *value)
{
	bool is_guard = strcmp(key, "if-pending-with-cpus-per-task") == 0;
	uint64_t number = strtoull(value, NULL, 10);

	if (strcmp(key, "admin-comment") == 0)
		update->admin_comment = value;
	else if (strcmp(key, "comment") == 0)
		update->comment = value;
	else if (strcmp(key, "partition") == 0)
		update->partition = value;
	else if (strcmp(key, "mem") == 0)
		update->pn_min_memory = number;
	else if (strcmp(key, "mem-per-cpu") == 0)
		update->pn_min_memory = number | MEM_PER_CPU;
	else if (strcmp(key, "cpus") == 0)
		update->min_cpus = (uint32_t)number;
	else if (strcmp(key, "mincpus") == 0)
		update->pn_min_cpus = (uint16_t)number;
	else if (strcmp(key, "cpus-per-task") == 0 || (is_guard && NEEDS_GUARD))
		update->cpus_per_task = (uint16_t)number;
	else
		return is_guard;
	return true;
}

/* Sets errno on failure. Some members may have started or ended since the caller listed them. */
static bool try_update(job_desc_msg_t *update)
{
	job_array_resp_msg_t *reply = NULL;

	if (!update->job_id_str)
		return slurm_update_job(update) == SLURM_SUCCESS;
	if (slurm_update_job2(update, &reply) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; reply && i < reply->job_array_count; i++) {
		errno = (int)reply->error_code[i];
		if (errno != SLURM_SUCCESS && errno != ESLURM_JOB_NOT_PENDING &&
		    errno != ESLURM_JOB_FINISHED && errno != ESLURM_INVALID_JOB_ID)
			return false;
	}
	return true;
}

bool mm_helper_update(char *target, char **pairs)
{
	job_desc_msg_t update;

	slurm_init_job_desc_msg(&update);
	errno = EINVAL;
	for (; *pairs; pairs += 2)
		if (!pairs[1] || !set_field(&update, pairs[0], pairs[1]))
			return mm_helper_fail();
	/* As text, the id of an array's last member would name all its members. */
	if (strchr(target, '_'))
		update.job_id_str = target;
	else
		JOB_ID_OF(&update) = (uint32_t)strtoul(target, NULL, 10);
	/* Just after a requeue, slurmctld may ask to be called again. */
	for (int tries = 1; !try_update(&update); tries++) {
		if (errno != EAGAIN || tries == BUSY_TRIES)
			return mm_helper_fail();
		poll(NULL, 0, BUSY_PAUSE_MS);
	}
	return true;
}

/* JOB_RUNNING is scontrol's `requeue incomplete`, which does not bring a cancelled job back. */
bool mm_helper_requeue(uint32_t job_id, bool only_if_running)
{
	return slurm_requeue(CALL_ID(job_id), only_if_running ? JOB_RUNNING : 0) == SLURM_SUCCESS ||
	       mm_helper_fail();
}

/* These calls go to the nodes. Through slurmctld, SIGKILL would cancel a job just requeued. */
bool mm_helper_kill(uint32_t job_id, const char *target)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
	slurm_step_id_t script = { .job_id = job_id,
				   .step_het_comp = NO_VAL,
				   .step_id = SLURM_BATCH_SCRIPT };
#define SCRIPT (&script)
#else
#define SCRIPT job_id, SLURM_BATCH_SCRIPT
#endif
	int code = strcmp(target, "steps") == 0 ?
			   slurm_signal_job(CALL_ID(job_id), SIGKILL) :
			   slurm_signal_job_step(SCRIPT,
						 strcmp(target, "freeze") == 0 ? SIGSTOP : SIGKILL);

	return code == SLURM_SUCCESS || mm_helper_fail();
}

static struct mm_retry_state retry_state_of(const slurm_job_info_t *job,
					    const char *script_retry_state, uint64_t bytes)
{
	struct mm_retry_state earlier = { 0 };
	struct mm_retry_state found = { 0 };

	if (!(job->admin_comment && mm_retry_state_parse(job->admin_comment, &found)) &&
	    job->comment)
		mm_retry_state_parse(job->comment, &found);
	/* The script's retry state is about a heterogeneous job's first component. */
	if (job->het_job_id == 0 || job->het_job_id == JOB_ID_OF(job))
		mm_retry_state_parse(script_retry_state, &earlier);
	return mm_retry_state_for_request(found, &earlier, bytes, false);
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
bool mm_helper_restore(char *id, uint32_t job_id, bool seems_per_cpu,
		       const char *script_retry_state, const char *step)
{
	const slurm_job_info_t *job = mm_helper_load(job_id);
	struct mm_helper_request request;
	struct mm_retry_state retry_state;
	bool has_killed_script;
	char mib[24];

	if (!job || job->restart_cnt >= MOST_RESTARTS || mm_helper_is_on_sibling(job))
		return false;
	request = mm_helper_request_of(job, seems_per_cpu);
	retry_state = retry_state_of(job, script_retry_state, request.mib * MM_MIB);
	if (request.mib == 0 || request.mib * MM_MIB >= retry_state.typed_bytes)
		return false;
	has_killed_script = strcmp(step, "batch") != 0 && mm_helper_kill(job_id, "script");
	if (has_killed_script && is_rerun_by_monitor(job_id, job->restart_cnt))
		return true;
	if (!mm_helper_requeue(job_id, !has_killed_script))
		return false;
	MM_FORMAT(mib, "%" PRIu64, retry_state.typed_bytes / MM_MIB);
	for (int tries = 0; tries < UPDATE_TRIES; tries++)
		if (mm_helper_update(id, (char *[]){ request.is_per_cpu ? "mem-per-cpu" : "mem",
						     mib, NULL }))
			break;
	return true;
}
