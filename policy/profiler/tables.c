#include "profiler/tables.h"

#include "clock.h"
#include "ipc/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_TABLES 16384
/* Large processes are the likely victims, so their tables stay longer. */
#define LARGE_KEEP_FACTOR 5
/* Of those that ended before they were profiled: a loop may start hundreds a second. */
#define MAX_LARGE 8
/* Per call, so that a flood of them does not hold up the monitor's requests. */
#define MAX_ACCEPTS 64

struct mm_held_table *mm_held_tables;
static size_t count;

static struct mm_held_table *add(uint64_t pid, int fd)
{
	struct mm_held_table *table = count < MAX_TABLES ? malloc(sizeof(*table)) : NULL;

	if (table) {
		*table = (struct mm_held_table){ mm_held_tables, pid, fd, .has_arrived = fd < 0 };
		mm_held_tables = table;
		count++;
	}
	return table;
}

bool mm_tables_accept(int listener)
{
	for (int i = 0; i < MAX_ACCEPTS; i++) {
		int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		struct ucred peer;
		socklen_t size = sizeof(peer);

		if (fd < 0)
			return errno == EAGAIN;
		if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
		    peer.uid != geteuid() || !add((uint64_t)peer.pid, fd))
			close(fd);
	}
	return true;
}

struct mm_held_table *mm_tables_add_stand_in(uint64_t pid)
{
	return add(pid, -1);
}

/* False if none will come. */
static bool receive(struct mm_held_table *table)
{
	int fd = mm_descriptor_receive(table->fd);

	if (fd < 0)
		return errno == EAGAIN;
	close(table->fd);
	table->fd = fd;
	table->has_arrived = true;
	/* Only shared memory has seals, and it never blocks a read. */
	return fcntl(table->fd, F_GET_SEALS) >= 0;
}

/* The kernel refuses this seal for as long as a process has the table mapped. */
static bool is_in_use(const struct mm_held_table *table)
{
	if (table->fd < 0)
		return kill((pid_t)table->pid, 0) == 0 || errno != ESRCH;
	return fcntl(table->fd, F_ADD_SEALS, F_SEAL_WRITE) < 0 && errno == EBUSY;
}

static void note_end(struct mm_held_table *table)
{
	table->ended_ms = mm_now_ms();
	table->was_large =
		!table->profile && mm_samples_allocated_bytes(table->fd) >= MM_LEAST_PROFILED_BYTES;
}

static bool has_expired(const struct mm_held_table *table, uint64_t keep_ms, bool is_likely_victim)
{
	return table->ended_ms &&
	       mm_now_ms() >=
		       table->ended_ms + keep_ms * (is_likely_victim ? LARGE_KEEP_FACTOR : 1);
}

static void drop(struct mm_held_table **link)
{
	struct mm_held_table *table = *link;

	*link = table->next;
	count--;
	if (table->fd >= 0)
		close(table->fd);
	mm_owners_release(&table->owners);
	free(table->profile);
	free(table);
}

void mm_tables_review(uint64_t keep_ms)
{
	size_t large_count = 0;

	for (struct mm_held_table **link = &mm_held_tables; *link;) {
		struct mm_held_table *table = *link;
		bool is_usable = table->has_arrived || receive(table);
		bool is_likely_victim;

		if (is_usable && table->has_arrived && !table->ended_ms && !is_in_use(table))
			note_end(table);
		is_likely_victim =
			table->profile || (table->was_large && large_count++ < MAX_LARGE);
		if (!is_usable || has_expired(table, keep_ms, is_likely_victim))
			drop(link);
		else
			link = &table->next;
	}
}

bool mm_tables_have_profiles(void)
{
	for (const struct mm_held_table *table = mm_held_tables; table; table = table->next)
		if (table->profile)
			return true;
	return false;
}
