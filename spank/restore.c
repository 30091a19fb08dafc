#include "restore.h"

#include "core/auto-note.h"
#include "core/log.h"
#include "core/spec.h"
#include "core/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Under UnkillableStepTimeout, after which Slurm would drain the node. */
#define HELPER_LIMIT_MS 30000
#define POLL_MS 20

/* A member's note is in its comment, so a script must ask. A step has the script's note. */
static bool may_be_lowered(const struct mm_message *start)
{
	struct mm_note note;
	struct mm_spec spec;

	if (mm_note_parse(start->note, &note) && note.size_bytes < note.typed_bytes)
		return true;
	return strcmp(start->step, "batch") == 0 && start->job_spec &&
	       mm_spec_parse(start->job_spec, &spec, MM_LOG_ONLY) == 0 && spec.may_lower;
}

/* In the child of a multithreaded process. So far only its effective ids are the user's. */
static _Noreturn void exec_helper(const struct mm_message *start, char *const argv[],
				  char *const environment[])
{
	gid_t gid = (gid_t)start->gid;
	uid_t uid = (uid_t)start->uid;

	syscall(SYS_close_range, STDIN_FILENO, UINT_MAX, 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		(void)!open("/dev/null", O_RDWR);
	if (setresgid(gid, gid, gid) == 0 && setresuid(uid, uid, uid) == 0)
		execve(MM_HELPER_PATH, argv, environment);
	_exit(EXIT_FAILURE);
}

/* It is the user's process, so they could stop it. slurmstepd reaps one that we kill. */
static bool succeeds(pid_t helper)
{
	int status;

	for (int waited_ms = 0; waited_ms < HELPER_LIMIT_MS; waited_ms += POLL_MS) {
		pid_t ended = waitpid(helper, &status, WNOHANG);

		if (ended != 0)
			return ended == helper && status == 0;
		poll(NULL, 0, POLL_MS);
	}
	kill(helper, SIGKILL);
	return false;
}

bool mm_restore_request(const struct mm_message *start)
{
	const char *slurm_conf = getenv("SLURM_CONF"); /* slurmd's, not the job's */
	char setting[PATH_MAX];
	char id[24];
	char *const argv[] = { MM_HELPER_PATH,
			       "restore",
			       id,
			       start->request_per_cpu_bytes > 0 ? "cpu" : "node",
			       (char *)start->note,
			       (char *)start->step,
			       NULL };
	char *const environment[] = { slurm_conf ? setting : NULL, NULL };
	pid_t helper;

	if (!may_be_lowered(start))
		return false;
	MM_FORMAT(id, "%" PRIu64, start->job_id);
	MM_FORMAT(setting, "SLURM_CONF=%s", slurm_conf ? slurm_conf : "");
	helper = fork();
	if (helper == 0)
		exec_helper(start, argv, environment);
	if (helper > 0 && succeeds(helper))
		return true;
	mm_log(MM_LOG_INFO, "not requeued with its typed request: it has that already, or "
			    "slurmctld refused or did not answer");
	return false;
}
