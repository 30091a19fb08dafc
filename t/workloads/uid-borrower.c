/*
 * A SPANK plugin, listed before ours. It does on cue what Slurm 24.11 does by chance as it shuts
 * X11 forwarding down: the extern slurmstepd is the job's user for a while, during the exit hooks.
 */
#include <pthread.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <unistd.h>

#define LOAN_SECONDS 1

SPANK_PLUGIN(uid_borrower, 1)

static void *give_back(void *unused)
{
	sleep(LOAN_SECONDS);
	if (seteuid(0) < 0)
		slurm_error("uid-borrower: %m");
	return unused;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv)
{
	uint32_t step_id = 0;
	pthread_t thread;
	uid_t uid = 0;

	(void)argc;
	(void)argv;
	spank_get_item(spank, S_JOB_STEPID, &step_id);
	spank_get_item(spank, S_JOB_UID, &uid);
	if (step_id == SLURM_EXTERN_CONT && seteuid(uid) == 0 &&
	    pthread_create(&thread, NULL, give_back, NULL) == 0)
		slurm_error("uid-borrower: running as %u", uid);
	return 0;
}
