#include "ipc/spawn.h"

#include "base/text.h"
#include "ipc/descriptor.h"
#include "ipc/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* More than the number of keys, so that a truncated list is still rejected. */
#define MAX_SETTINGS 60
#define EXEC_LIMIT_MS 10000
#define SPAWNER_LIMIT_SECONDS 20

int mm_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all;
	sigset_t before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = code;
	return code ? -1 : 0;
}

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

/* It waits for the monitor's exec, which a hung file system may hold up for ever. */
static void reap_intermediate(pid_t intermediate, int exit_fd)
{
	struct pollfd end = { .fd = exit_fd, .events = POLLIN };
	int ended;

	while ((ended = poll(&end, 1, EXEC_LIMIT_MS)) < 0 && errno == EINTR)
		continue;
	if (ended <= 0)
		kill(intermediate, SIGKILL);
	while (waitpid(intermediate, NULL, __WALL) < 0 && errno == EINTR)
		continue;
	close(exit_fd);
}

int mm_spawn_monitor(const struct mm_address *address, int listener, struct mm_error *error)
{
	const char *slurm_conf = getenv("SLURM_CONF"); /* slurmd's, not the job's */
	char setting[PATH_MAX];
	char link[PATH_MAX];
	char *argv[3 + MAX_SETTINGS + 1] = { MM_MONITOR_PATH, (char *)address->folder,
					     (char *)address->base };
	char *const environment[] = { slurm_conf ? setting : NULL, NULL };
	int exit_fd = -1;
	struct clone_args clone_arguments = { .flags = CLONE_CLEAR_SIGHAND | CLONE_PIDFD,
					      .pidfd = (uintptr_t)&exit_fd };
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
	if (intermediate > 0)
		reap_intermediate(intermediate, exit_fd);
	return intermediate < 0 ? -1 : 0;
}

struct mm_spawner {
	const struct mm_address *address;
	pthread_t thread;
	int listener;
};

/* Beside the monitor's folder, which must not exist for a job that is not monitored. */
static struct sockaddr_un name_of(const struct mm_address *address)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };

	MM_FORMAT(name.sun_path, "%s.spawner", address->folder);
	return name;
}

static void limit_waits(int fd)
{
	const struct timeval limit = { .tv_sec = SPAWNER_LIMIT_SECONDS };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static void serve(const struct mm_address *address, int fd)
{
	struct mm_error error = { "" };
	int listener;

	limit_waits(fd);
	listener = mm_descriptor_receive(fd);
	if (listener < 0)
		return;
	mm_spawn_monitor(address, listener, &error);
	close(listener);
	send(fd, error.text, strlen(error.text) + 1, MSG_NOSIGNAL);
}

static void *run_thread(void *argument)
{
	const struct mm_spawner *spawner = argument;
	int fd;

	while ((fd = accept4(spawner->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		serve(spawner->address, fd);
		close(fd);
	}
	return NULL;
}

struct mm_spawner *mm_spawner_create(const struct mm_address *address, struct mm_error *error)
{
	const struct sockaddr_un name = name_of(address);
	struct mm_spawner *spawner = malloc(sizeof(*spawner));
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (spawner)
		*spawner = (struct mm_spawner){ .address = address, .listener = fd };
	if (spawner && fd >= 0 && (mkdir(MM_RUN_DIR, 0700) == 0 || errno == EEXIST) &&
	    bind(fd, (const struct sockaddr *)&name, sizeof(name)) == 0 &&
	    listen(fd, SOMAXCONN) == 0 &&
	    mm_thread_start(&spawner->thread, run_thread, spawner) == 0)
		return spawner;
	mm_fail(error, "cannot listen on %s: %m", name.sun_path);
	unlink(name.sun_path);
	if (fd >= 0)
		close(fd);
	free(spawner);
	return NULL;
}

void mm_spawner_destroy(struct mm_spawner *spawner)
{
	if (!spawner)
		return;
	unlink(name_of(spawner->address).sun_path);
	/* This makes accept fail. */
	shutdown(spawner->listener, SHUT_RDWR);
	pthread_join(spawner->thread, NULL);
	close(spawner->listener);
	free(spawner);
}

static int connect_to_spawner(const struct mm_address *address)
{
	const struct sockaddr_un name = name_of(address);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	limit_waits(fd);
	if (connect(fd, (const struct sockaddr *)&name, sizeof(name)) == 0)
		return fd;
	close(fd);
	return -1;
}

bool mm_spawner_is_outside(const struct mm_address *address)
{
	int fd = connect_to_spawner(address);
	struct ucred peer;
	socklen_t size = sizeof(peer);
	bool is_outside;

	if (fd < 0)
		return false;
	/* A process outside our namespace has no pid in it. */
	is_outside = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == 0;
	close(fd);
	return is_outside;
}

int mm_spawner_ask(const struct mm_address *address, int listener, struct mm_error *error)
{
	int fd = connect_to_spawner(address);
	struct mm_error answer = { "" };
	bool answered = fd >= 0 && mm_descriptor_send(fd, listener) == 0 &&
			recv(fd, answer.text, sizeof(answer.text) - 1, 0) > 0;

	if (fd >= 0)
		close(fd);
	if (!answered)
		return mm_fail(error, "the job's extern step does not answer");
	return *answer.text ? mm_fail(error, "%s", answer.text) : 0;
}
