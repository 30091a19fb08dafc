#include "monitor/spawn.h"

#include "cgroup/tree.h"
#include "core/text.h"
#include "monitor/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t clone_process(struct clone_args arguments)
{
	return (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
}

/* A copy of a process that had threads: system calls only. */
static _Noreturn void become_monitor(int listener, char *const argv[], char *const environment[])
{
	int null_fd;

	setsid();
	dup2(listener, MM_LISTENER_FD);
	fcntl(MM_LISTENER_FD, F_SETFD, 0);
	null_fd = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null_fd, fd);
	syscall(SYS_close_range, MM_LISTENER_FD + 1, UINT_MAX, 0);
	execve(argv[0], argv, environment);
	_exit(EXIT_FAILURE);
}

int mm_spawn_monitor(const char *folder, const char *cgroup, int listener, struct mm_error *error)
{
	const char *slurm_conf = getenv("SLURM_CONF"); /* slurmd's, not the job's */
	char setting[PATH_MAX];
	char *const argv[] = { MM_MONITOR_PATH, (char *)folder, NULL };
	char *const environment[] = { slurm_conf ? setting : NULL, NULL };
	int cgroup_fd;
	pid_t go_between;

	if (access(MM_MONITOR_PATH, X_OK) < 0)
		return mm_fail(error, "cannot run %s: %m", MM_MONITOR_PATH);
	cgroup_fd = mm_cgroup_open(cgroup, error);
	if (cgroup_fd < 0)
		return -1;
	MM_FORMAT(setting, "SLURM_CONF=%s", slurm_conf ? slurm_conf : "");
	/*
	 * Born outside the job's cgroup, the monitor charges it nothing. With no exit signal, the
	 * go-between is hidden from slurmstepd's wait3.
	 */
	go_between = clone_process((struct clone_args){
		.flags = CLONE_INTO_CGROUP | CLONE_CLEAR_SIGHAND, .cgroup = (uint64_t)cgroup_fd });
	if (go_between == 0) {
		if (clone_process((struct clone_args){ .exit_signal = SIGCHLD }) == 0)
			become_monitor(listener, argv, environment);
		_exit(EXIT_SUCCESS);
	}
	if (go_between < 0)
		mm_fail(error, "cannot start the monitor in cgroup %s: %m", cgroup);
	close(cgroup_fd);
	while (go_between > 0 && waitpid(go_between, NULL, __WALL) < 0 && errno == EINTR)
		continue;
	return go_between < 0 ? -1 : 0;
}
