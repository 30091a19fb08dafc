#include "profiler/tables.h"

#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_TABLES 16384
/* Per call, so that a flood of them does not hold up the monitor's requests. */
#define MAX_ACCEPTS 1024

struct mm_held_table *mm_held_tables;
static size_t count;

void mm_tables_accept(int listener)
{
	for (int i = 0; i < MAX_ACCEPTS; i++) {
		int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		struct mm_held_table *table = NULL;
		struct ucred peer;
		socklen_t size = sizeof(peer);

		if (fd < 0)
			return;
		if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
		    peer.uid == geteuid() && count < MAX_TABLES)
			table = malloc(sizeof(*table));
		if (!table) {
			close(fd);
			continue;
		}
		*table = (struct mm_held_table){ mm_held_tables, (uint64_t)peer.pid, .fd = fd };
		mm_held_tables = table;
		count++;
	}
}

/* False if none will come. */
static bool receive(struct mm_held_table *table)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	char byte;
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = CMSG_LEN(sizeof(int)) };
	const struct cmsghdr *header;

	if (recvmsg(table->fd, &message, MSG_CMSG_CLOEXEC) < 0)
		return errno == EAGAIN;
	header = CMSG_FIRSTHDR(&message);
	if (!header || header->cmsg_type != SCM_RIGHTS)
		return false;
	close(table->fd);
	memcpy(&table->fd, CMSG_DATA(header), sizeof(table->fd));
	table->has_arrived = true;
	/* Only shared memory has seals, and it never blocks a read. */
	return fcntl(table->fd, F_GET_SEALS) >= 0;
}

/* The kernel refuses this seal for as long as a process has the table mapped. */
static bool is_in_use(const struct mm_held_table *table)
{
	return fcntl(table->fd, F_ADD_SEALS, F_SEAL_WRITE) < 0 && errno == EBUSY;
}

void mm_tables_review(uint64_t keep_ms)
{
	for (struct mm_held_table **link = &mm_held_tables; *link;) {
		struct mm_held_table *table = *link;
		bool is_usable = table->has_arrived || receive(table);

		if (is_usable && table->has_arrived && !table->ended_ms && !is_in_use(table))
			table->ended_ms = mm_now_ms();
		if (is_usable && (!table->ended_ms || mm_now_ms() < table->ended_ms + keep_ms)) {
			link = &table->next;
			continue;
		}
		*link = table->next;
		count--;
		close(table->fd);
		mm_owners_release(&table->owners);
		free(table->profile);
		free(table);
	}
}
