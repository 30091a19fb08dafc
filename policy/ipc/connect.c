#include "ipc/connect.h"

#include "clock.h"
#include "core/text.h"
#include "core/units.h"
#include "ipc/protocol.h"
#include "ipc/rundir.h"
#include "ipc/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define CONNECT_LIMIT_MS 10000
#define SEND_LIMIT_SECONDS 3
#define ATTEMPTS 3
#define OWN_UID_LIMIT_MS 3000

/* Another slurmstepd thread may briefly switch the process's euid to the user, as for X11. */
static void await_own_uid(const struct mm_address *address, uint64_t since_ms)
{
	while (address->is_slurmstepds && geteuid() != getuid() &&
	       mm_now_ms() < since_ms + OWN_UID_LIMIT_MS)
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
	else
		result = mm_spawn_monitor(address, listener, error);
	close(listener);
	if (result < 0) {
		unlink(name.sun_path);
		rmdir(address->folder);
	}
	return result;
}

static int await_hello(int fd, uint64_t deadline_ms, struct mm_error *error)
{
	char packet[MM_PACKET_SIZE];
	struct mm_message message;
	int received;

	while ((received = mm_message_receive(fd, packet, &message)) == 0) {
		uint64_t left_ms = mm_sub_sat(deadline_ms, mm_now_ms());

		if (left_ms == 0)
			return mm_fail(error, "the monitor does not answer");
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, (int)left_ms);
	}
	if (received < 0 || message.type != MM_MESSAGE_HELLO)
		return mm_fail(error, "the monitor exited at start-up, or is a different version");
	return 0;
}

static int try_connect(const struct mm_address *address, uint64_t deadline_ms,
		       struct mm_error *error)
{
	const struct timeval send_limit = { .tv_sec = SEND_LIMIT_SECONDS };
	int fd = new_socket();
	int lock_fd;
	int result = -1;

	if (fd < 0)
		return mm_fail(error, "cannot make a socket: %m");
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &send_limit, sizeof(send_limit));
	lock_fd = lock_folder(address->folder, deadline_ms, error);
	if (lock_fd >= 0) {
		result = connect_or_spawn(fd, address, error);
		/* Unlock explicitly: a child forked by another thread may share the descriptor. */
		flock(lock_fd, LOCK_UN);
		close(lock_fd);
	}
	if (result == 0 && await_hello(fd, deadline_ms, error) == 0)
		return fd;
	close(fd);
	return -1;
}

int mm_connect(const struct mm_address *address, struct mm_error *error)
{
	uint64_t began_ms = mm_now_ms();
	uint64_t deadline_ms = began_ms + CONNECT_LIMIT_MS;
	int fd = -1;

	/* Retry, since a monitor may be exiting just as we connect. */
	for (int attempt = 0; fd < 0 && attempt < ATTEMPTS && mm_now_ms() < deadline_ms;
	     attempt++) {
		await_own_uid(address, began_ms);
		fd = try_connect(address, deadline_ms, error);
	}
	return fd;
}

void mm_connect_abandon(const struct mm_address *address)
{
	uint64_t began_ms = mm_now_ms();

	for (int attempt = 0; attempt < ATTEMPTS && mm_address_is_monitored(address); attempt++) {
		await_own_uid(address, began_ms);
		mm_rundir_remove(address->folder);
	}
}
