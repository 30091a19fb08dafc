/*
 * mem-model-slurmctld makes the monitor's calls to slurmctld. It is a program of its own so that no
 * monitor holds libslurm, which an upgrade removes.
 *
 *   JOB                                 print the job; then set its AdminComment from stdin
 *   family JOB                          print it, and its components or members
 *   limits JOB NODES CPUS-PER-NODE HOSTS [PARTITIONS]  print the limits on its memory
 *   terms UID PARTITIONS QOS ACCOUNT    print what may keep such a job from being lowered
 *   node NAME                           print what its MemSpecLimit leaves to jobs
 *   restore JOB node|cpu STATE STEP     requeue a lowered job with its typed request
 *   update JOB|ARRAY_[TASKS] KEY VALUE...
 *   requeue JOB running|any
 *   kill JOB freeze|script|steps
 */
#include "slurm/helper/helper.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define COMMENT_SIZE 256

static uint32_t number_in(const char *text)
{
	return (uint32_t)strtoul(text, NULL, 10);
}

/* stdin is a packet socket. Its shutdown says that the answer is printed. */
static bool describe_then_comment(char *id)
{
	const slurm_job_info_t *job = mm_helper_load(number_in(id));
	char comment[COMMENT_SIZE] = "";

	if (!job)
		return false;
	mm_helper_print(job);
	if (fflush(stdout) != 0)
		return false;
	shutdown(STDIN_FILENO, SHUT_WR);
	return read(STDIN_FILENO, comment, sizeof(comment) - 1) <= 0 ||
	       mm_helper_update(id, (char *[]){ "admin-comment", comment, NULL });
}

static bool run(int argc, char **argv)
{
	if (argc == 2)
		return describe_then_comment(argv[1]);
	if (strcmp(argv[1], "family") == 0)
		return mm_helper_print_job_list(number_in(argv[2]));
	if (strcmp(argv[1], "limits") == 0 && argc >= 6)
		return mm_helper_print_limits(number_in(argv[2]), number_in(argv[3]),
					      number_in(argv[4]), argv[5], argv[6]);
	if (strcmp(argv[1], "terms") == 0 && argc == 6)
		return mm_helper_print_terms(number_in(argv[2]), argv[3], argv[4], argv[5]);
	if (strcmp(argv[1], "node") == 0)
		return mm_helper_print_jobs_max(argv[2]);
	if (strcmp(argv[1], "restore") == 0 && argc == 6)
		return mm_helper_restore(argv[2], number_in(argv[2]), strcmp(argv[3], "cpu") == 0,
					 argv[4], argv[5]);
	if (strcmp(argv[1], "requeue") == 0 && argc == 4)
		return mm_helper_requeue(number_in(argv[2]), strcmp(argv[3], "any") != 0);
	if (strcmp(argv[1], "kill") == 0 && argc == 4)
		return mm_helper_kill(number_in(argv[2]), argv[3]);
	return strcmp(argv[1], "update") == 0 && mm_helper_update(argv[2], argv + 3);
}

int main(int argc, char **argv)
{
	bool succeeded;

	if (argc < 2 || (!isdigit((unsigned char)*argv[argc == 2 ? 1 : 2]) &&
			 (argc != 3 || strcmp(argv[1], "node") != 0))) {
		fputs("mem-model-slurmctld is started by mem-model-monitor, not by hand\n", stderr);
		return 2;
	}
	slurm_init(NULL);
	succeeded = run(argc, argv);
	/* _exit, since libslurm's own clean-up only costs time. */
	_exit(fflush(stdout) == 0 && succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}
