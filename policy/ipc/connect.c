#include "ipc/connect.h"

#include "base/text.h"
#include "base/units.h"
#include "cgroup/file.h"
#include "clock.h"
#include "ipc/protocol.h"
#include "ipc/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Checks are counted, not timed, since the waiting process may be short of CPU too. */
#define CHECK_INTERVAL_MS 500
#define MAX_IDLE_CHECKS 20
#define DEFAULT_LIMIT_MS 40000
/* Even with the limit used up, a healthy monitor has time to answer. */
#define LEAST_LIMIT_MS 7000

/* The lock's holder only forks, but may be short of CPU. */
#define LOCK_LIMIT_MS 20000
#define SEND_LIMIT_SECONDS 3
#define ATTEMPTS 3
#define OWN_UID_LIMIT_MS 3000

static _Atomic uint64_t waited_ms;
static _Atomic uint64_t last_wait_ms;

int mm_timeout_open_status(const struct mm_address *address)
{
	char path[PATH_MAX];

	MM_FORMAT(path, "%s/" MM_PROCESS_NAME "/stat", address->folder);
	return open(path, O_RDONLY | O_CLOEXEC);
}

struct mm_timeout mm_timeout_begin(const struct mm_address *address, int status_fd)
{
	uint64_t limit_ms = address->wait_limit_ms ? address->wait_limit_ms : DEFAULT_LIMIT_MS;
	uint64_t now_ms = mm_now_ms();

	if (now_ms > last_wait_ms + limit_ms)
		waited_ms = 0;
	return (struct mm_timeout){ .status_fd = status_fd,
				    .deadline_ms = now_ms + mm_max(mm_sub_sat(limit_ms, waited_ms),
								   LEAST_LIMIT_MS) };
}

/* R is running or waiting for a CPU; D is waiting for a disk or a kernel lock. */
static bool is_busy(int status_fd)
{
	char text[128];
	const char *name_end =
		mm_file_read(status_fd, text, sizeof(text)) == 0 ? strrchr(text, ')') : NULL;

	return name_end && name_end[1] == ' ' && (name_end[2] == 'R' || name_end[2] == 'D');
}

bool mm_timeout_wait(struct mm_timeout *timeout, int fd)
{
	uint64_t began_ms = mm_now_ms();

	if (timeout->idle_checks == MAX_IDLE_CHECKS || began_ms >= timeout->deadline_ms)
		return false;
	if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, CHECK_INTERVAL_MS) == 0 &&
	    !is_busy(timeout->status_fd))
		timeout->idle_checks++;
	last_wait_ms = mm_now_ms();
	waited_ms += last_wait_ms - began_ms;
	return true;
}

bool mm_connect_lacks_privilege(const struct mm_address *address)
{
	return address->is_slurmstepds && geteuid() != getuid();
}

/* Another slurmstepd thread may briefly switch the process's euid to the user, as for X11. */
static void await_own_uid(const struct mm_address *address, uint64_t since_ms)
{
	while (mm_connect_lacks_privilege(address) && mm_now_ms() < since_ms + OWN_UID_LIMIT_MS)
		poll(NULL, 0, 2);
}

static int lock_folder(const char *folder, uint64_t deadline_ms, struct mm_error *error)
{
	struct stat status;
	int fd;

	if ((geteuid() == 0 && mkdir(MM_RUN_DIR, 0700) < 0 && errno != EEXIST) ||
	    (mkdir(folder, 0700) < 0 && errno != EEXIST))
		return mm_fail(error, "cannot create %s: %m", folder);
	if (lstat(folder, &status) == 0 && status.st_uid != geteuid())
		return mm_fail(error, "%s belongs to someone else", folder);
	fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return mm_fail(error, "cannot open %s: %m", folder);
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (mm_now_ms() > deadline_ms) {
			mm_fail(error, "cannot lock %s: %m", folder);
			close(fd);
			return -1;
		}
		poll(NULL, 0, 2);
	}
	return fd;
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
}

/* We listen on the monitor's behalf, so that other steps can queue while it starts. */
static int connect_or_spawn(int fd, const struct mm_address *address, struct mm_error *error)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const struct sockaddr *)&name;
	int listener;
	int result;

	MM_FORMAT(name.sun_path, "%s/" MM_SOCKET_NAME, address->folder);
	if (connect(fd, generic, sizeof(name)) == 0)
		return 0;
	if (errno != ENOENT && errno != ECONNREFUSED)
		return mm_fail(error, "cannot connect to %s: %m", name.sun_path);
	unlink(name.sun_path);
	listener = new_socket();
	if (listener < 0)
		return mm_fail(error, "cannot make a socket: %m");
	if (bind(listener, generic, sizeof(name)) < 0 || listen(listener, SOMAXCONN) < 0 ||
	    connect(fd, generic, sizeof(name)) < 0)
		result = mm_fail(error, "cannot listen on %s: %m", name.sun_path);
	else if (address->is_in_pid_namespace)
		result = mm_spawner_ask(address, listener, error);
	else
		result = mm_spawn_monitor(address, listener, error);
	close(listener);
	if (result < 0) {
		unlink(name.sun_path);
		rmdir(address->folder);
	}
	return result;
}

enum attempt { CONNECTED, FAILED, TIMED_OUT };

static enum attempt await_hello(int fd, const struct mm_address *address, struct mm_error *error)
{
	int status_fd = mm_timeout_open_status(address);
	struct mm_timeout timeout = mm_timeout_begin(address, status_fd);
	char packet[MM_PACKET_SIZE];
	struct mm_message message;
	int received;

	while ((received = mm_message_receive(fd, packet, &message)) == 0 &&
	       mm_timeout_wait(&timeout, fd))
		continue;
	if (status_fd >= 0)
		close(status_fd);
	if (received > 0 && message.type == MM_MESSAGE_HELLO)
		return CONNECTED;
	mm_fail(error, received == 0 ? "the monitor does not answer" :
				       "the monitor exited at start-up, or is a different version");
	return received == 0 ? TIMED_OUT : FAILED;
}

static enum attempt try_connect(int fd, const struct mm_address *address, uint64_t deadline_ms,
				struct mm_error *error)
{
	const struct timeval send_limit = { .tv_sec = SEND_LIMIT_SECONDS };
	int lock_fd = lock_folder(address->folder, deadline_ms, error);
	int result;

	if (lock_fd < 0)
		return FAILED;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &send_limit, sizeof(send_limit));
	result = connect_or_spawn(fd, address, error);
	/* Unlock explicitly: a child forked by another thread may share the descriptor. */
	flock(lock_fd, LOCK_UN);
	close(lock_fd);
	return result < 0 ? FAILED : await_hello(fd, address, error);
}

int mm_connect(const struct mm_address *address, struct mm_error *error)
{
	uint64_t began_ms = mm_now_ms();
	enum attempt attempt = FAILED;

	/* Retry, since a monitor may be exiting just as we connect. */
	for (int tries = 0; attempt == FAILED && tries < ATTEMPTS; tries++) {
		int fd = new_socket();

		if (fd < 0)
			return mm_fail(error, "cannot make a socket: %m");
		await_own_uid(address, began_ms);
		attempt = try_connect(fd, address, began_ms + LOCK_LIMIT_MS, error);
		if (attempt == CONNECTED)
			return fd;
		close(fd);
	}
	return -1;
}

void mm_connect_abandon(const struct mm_address *address)
{
	uint64_t began_ms = mm_now_ms();

	for (int attempt = 0; attempt < ATTEMPTS && mm_address_is_monitored(address); attempt++) {
		await_own_uid(address, began_ms);
		mm_rundir_remove(address->folder);
	}
}
