/* Updating, requeuing and stopping jobs, with the rights of whoever runs this. */
#include "slurm/helper/helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define BUSY_TRIES 20
#define BUSY_PAUSE_MS 300

/*
 * From 26.05, Slurm shrinks a running job. It refuses cpus-per-task for one, so an update that
 * repeats that field changes only pending jobs.
 */
#define NEEDS_GUARD (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0))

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
