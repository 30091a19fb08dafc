#include "ipc/spawn.h"

#include "core/text.h"
#include "ipc/protocol.h"
#include "ipc/rundir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* More than the number of keys, so that a truncated list is still rejected. */
#define MAX_SETTINGS 60

/* Runs in the child of a multithreaded process: only async-signal-safe calls are allowed. */
static _Noreturn void exec_monitor(int listener, char *const argv[], char *const environment[])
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

/* Without snprintf, for the same reason. */
static void link_process(const char *link, pid_t pid)
{
	static const char folder[] = "/proc/";
	char target[32] = "";
	char *start = target + sizeof(target) - 1;

	for (; pid > 0; pid /= 10)
		*--start = (char)('0' + pid % 10);
	start = memcpy(start - strlen(folder), folder, sizeof(folder) - 1);
	unlink(link);
	(void)!symlink(start, link);
}

/* vfork, since a second copy of slurmstepd's memory would take 2 ms to make and free. */
static _Noreturn void run_intermediate(int listener, const char *link, char *const argv[],
				       char *const environment[])
{
	pid_t monitor = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (monitor == 0)
		exec_monitor(listener, argv, environment); /* NOLINT(clang-analyzer-unix.Vfork) */
	link_process(link, monitor);
	_exit(EXIT_SUCCESS);
}

int mm_spawn_monitor(const struct mm_address *address, int listener, struct mm_error *error)
{
	const char *slurm_conf = getenv("SLURM_CONF"); /* slurmd's, not the job's */
	char setting[PATH_MAX];
	char link[PATH_MAX];
	char *argv[3 + MAX_SETTINGS + 1] = { MM_MONITOR_PATH, (char *)address->folder,
					     (char *)address->base };
	char *const environment[] = { slurm_conf ? setting : NULL, NULL };
	struct clone_args clone_arguments = { .flags = CLONE_CLEAR_SIGHAND };
	int cgroup_fd = -1;
	pid_t intermediate;

	if (access(MM_MONITOR_PATH, X_OK) < 0)
		return mm_fail(error, "cannot run %s: %m", MM_MONITOR_PATH);
	/* With our own cgroup tree, the monitor moves itself into it. */
	if (!*address->base) {
		cgroup_fd = mm_cgroup_open(address->cgroup_paths.system, error);
		if (cgroup_fd < 0)
			return -1;
		clone_arguments.flags |= CLONE_INTO_CGROUP;
		clone_arguments.cgroup = (uint64_t)cgroup_fd;
	}
	for (int i = 0; i < address->settings.count && i < MAX_SETTINGS; i++)
		argv[3 + i] = address->settings.words[i];
	MM_FORMAT(link, "%s/" MM_PROCESS_NAME, address->folder);
	MM_FORMAT(setting, "SLURM_CONF=%s", slurm_conf ? slurm_conf : "");
	/*
	 * Starting the monitor outside the job's cgroup charges the job nothing. The intermediate
	 * child has no exit signal, which hides it from slurmstepd's wait3.
	 */
	intermediate = (pid_t)syscall(SYS_clone3, &clone_arguments, sizeof(clone_arguments));
	if (intermediate == 0)
		run_intermediate(listener, link, argv, environment);
	if (intermediate < 0)
		mm_fail(error, "cannot start the monitor in cgroup %s: %m",
			address->cgroup_paths.system);
	if (cgroup_fd >= 0)
		close(cgroup_fd);
	while (intermediate > 0 && waitpid(intermediate, NULL, __WALL) < 0 && errno == EINTR)
		continue;
	return intermediate < 0 ? -1 : 0;
}
