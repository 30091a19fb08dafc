#include "ipc/spawner.h"

#include "core/text.h"
#include "ipc/spawn.h"
#include "ipc/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define LIMIT_SECONDS 20

struct mm_spawner {
	const struct mm_address *address;
	pthread_t thread;
	int listener;
};

/* One byte, with one descriptor attached. */
struct request {
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	char byte;
	struct iovec data;
	struct msghdr header;
};

static struct msghdr *prepare(struct request *request)
{
	*request = (struct request){ .data = { &request->byte, 1 },
				     .header = { .msg_iov = &request->data,
						 .msg_iovlen = 1,
						 .msg_control = request->control,
						 .msg_controllen = sizeof(request->control) } };
	return &request->header;
}

/* Beside the monitor's folder, which must not exist for a job that is not monitored. */
static struct sockaddr_un name_of(const struct mm_address *address)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };

	MM_FORMAT(name.sun_path, "%s.spawner", address->folder);
	return name;
}

static void limit_waits(int fd)
{
	const struct timeval limit = { .tv_sec = LIMIT_SECONDS };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static void serve(const struct mm_address *address, int fd)
{
	struct mm_error error = { "" };
	struct request request;
	const struct cmsghdr *control;
	int listener;

	limit_waits(fd);
	if (recvmsg(fd, prepare(&request), MSG_CMSG_CLOEXEC) <= 0)
		return;
	control = CMSG_FIRSTHDR(&request.header);
	if (!control || control->cmsg_type != SCM_RIGHTS)
		return;
	memcpy(&listener, CMSG_DATA(control), sizeof(listener));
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
	struct request request;
	struct msghdr *header = prepare(&request);
	struct cmsghdr *control = CMSG_FIRSTHDR(header);
	struct mm_error answer = { "" };
	bool answered;

	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(listener)),
				     .cmsg_level = SOL_SOCKET,
				     .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(control), &listener, sizeof(listener));
	answered = fd >= 0 && sendmsg(fd, header, MSG_NOSIGNAL) > 0 &&
		   recv(fd, answer.text, sizeof(answer.text) - 1, 0) > 0;
	if (fd >= 0)
		close(fd);
	if (!answered)
		return mm_fail(error, "the job's extern step does not answer");
	return *answer.text ? mm_fail(error, "%s", answer.text) : 0;
}
