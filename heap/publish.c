/* System calls are made directly: libc's wrappers may be hooked, or may cancel the thread. */
#include "publish.h"

#include "stack.h"
#include "table.h"

#include "base/units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* Most commands of a script end before they have allocated this much, and so cost nothing. */
#define FIRST_BYTES (2 * MM_MIB)
/* A child of a smaller process starts with no table, which keeps a shell's forks quick. */
#define INHERITED_BYTES (8 * MM_MIB)

/* pthread_atfork is not in the shared libc. NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
			     void *module) __attribute__((weak));

MM_THREAD_LOCAL unsigned mm_table_users;

static struct sockaddr_un profiler = { .sun_family = AF_UNIX };
static size_t name_length;
static bool is_prepared;

static MM_THREAD_LOCAL struct {
	struct mm_heap_table *table;
	struct mm_heap_table *copy;
} forking;

/* Another library's constructor may allocate before ours. Later, setenv could be our caller. */
static bool knows_profiler(void)
{
	const char *name = !MM_LOAD(is_prepared) && mm_stack_is_readable() ?
				   getenv(MM_HEAP_SOCKET_VARIABLE) :
				   NULL;

	if (name && strlen(name) < sizeof(profiler.sun_path)) {
		memcpy(profiler.sun_path + 1, name, strlen(name));
		MM_STORE(name_length, strlen(name));
	}
	return MM_LOAD(name_length) > 0;
}

static struct mm_heap_table *map(int flags, long fd)
{
	long address = syscall(SYS_mmap, NULL, sizeof(struct mm_heap_table), PROT_READ | PROT_WRITE,
			       flags | MAP_NORESERVE, fd, 0L);

	if (address == -1)
		return NULL;
	syscall(SYS_madvise, address, sizeof(struct mm_heap_table), MADV_NOHUGEPAGE);
	return (struct mm_heap_table *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void unmap(struct mm_heap_table *table)
{
	if (table)
		syscall(SYS_munmap, table, sizeof(*table));
}

/* Anyone can bind an abstract name, so check who did. Never waits. Returns a descriptor, or -1. */
static long connect_to_profiler(void)
{
	long fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0)
		return -1;
	if (syscall(SYS_connect, fd, &profiler,
		    offsetof(struct sockaddr_un, sun_path) + 1 + name_length) == 0 &&
	    syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	    (peer.uid == 0 || peer.uid == syscall(SYS_geteuid)))
		return fd;
	syscall(SYS_close, fd);
	return -1;
}

static void send_table(long socket_fd, int table_fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec byte = { "", 1 };
	struct msghdr message = { .msg_iov = &byte,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &table_fd, sizeof(table_fd));
	syscall(SYS_sendmsg, socket_fd, &message, MSG_NOSIGNAL);
}

/* Under `ulimit -f`, a larger file would kill the process with SIGXFSZ. */
static bool may_create_file(void)
{
	struct rlimit limit;

	return syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) == 0 &&
	       limit.rlim_cur >= sizeof(struct mm_heap_table);
}

/* Threads may race here. Each makes a table, so that none waits or loses its sample. */
static void publish_through(long socket_fd, const struct mm_heap_table *inherited)
{
	long fd = syscall(SYS_memfd_create, "mem-model-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct mm_heap_table *table = NULL;

	if (fd < 0)
		return;
	if (syscall(SYS_ftruncate, fd, sizeof(*table)) == 0)
		table = map(MAP_SHARED, fd);
	if (table && inherited)
		mm_table_copy(table, inherited);
	if (table)
		table->header.layout = MM_HEAP_LAYOUT;
	if (table && MM_SWAP_IF(mm_own.table, NULL, table))
		send_table(socket_fd, (int)fd);
	else
		unmap(table);
	syscall(SYS_close, fd);
}

static struct mm_heap_table *publish(const struct mm_heap_table *inherited)
{
	long socket_fd = -1;

	if (knows_profiler() && may_create_file() &&
	    syscall(SYS_madvise, &mm_own, sizeof(mm_own), MADV_WIPEONFORK) == 0)
		socket_fd = connect_to_profiler();
	if (socket_fd >= 0) {
		publish_through(socket_fd, inherited);
		syscall(SYS_close, socket_fd);
	}
	return MM_LOAD(mm_own.table);
}

struct mm_heap_table *mm_publish_table_for(uint64_t bytes)
{
	struct mm_heap_table *table = MM_LOAD(mm_own.table);
	uint64_t misses = MM_LOAD(mm_own.misses);

	bytes = mm_max(bytes, MM_HEAP_INTERVAL_BYTES);
	if (table || MM_ADD(mm_own.skipped_bytes, bytes) + bytes < FIRST_BYTES)
		return table;
	/* With no profiler, try ever more rarely. */
	if ((misses & (misses - 1)) == 0)
		table = publish(NULL);
	if (!table)
		MM_ADD(mm_own.misses, 1);
	return table;
}

/* The parent changes its table as soon as fork returns, so the copy is made before. */
static void before_fork(void)
{
	int saved_errno = errno;

	forking.table = MM_LOAD(mm_own.table);
	forking.copy = forking.table && mm_table_rough_bytes(forking.table) >= INHERITED_BYTES ?
			       map(MAP_PRIVATE | MAP_ANONYMOUS, -1) :
			       NULL;
	if (forking.copy)
		mm_table_copy(forking.copy, forking.table);
	errno = saved_errno;
}

static void after_fork(void)
{
	int saved_errno = errno;

	unmap(forking.copy);
	forking.copy = NULL;
	errno = saved_errno;
}

static void in_child(void)
{
	int saved_errno = errno;

	if (mm_table_users == 0)
		unmap(forking.table);
	if (forking.copy && !mm_own.table && publish(forking.copy))
		mm_table_index(mm_own.table);
	errno = saved_errno;
	after_fork();
}

void mm_publish_prepare(void)
{
	if (knows_profiler() && __register_atfork)
		__register_atfork(before_fork, after_fork, in_child, NULL);
	MM_STORE(is_prepared, true);
}
