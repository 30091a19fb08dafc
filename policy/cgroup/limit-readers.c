#include "cgroup/limit-readers.h"

#include "base/log.h"
#include "base/text.h"
#include "cgroup/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/securebits.h>
#include <stdlib.h>
#include <sys/fanotify.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Each event comes with a descriptor. */
#define EVENTS_PER_READ 64
#define MAX_READS 16

static int open_group(void)
{
	int fd = fanotify_init(FAN_CLASS_NOTIF | FAN_CLOEXEC | FAN_NONBLOCK, O_RDONLY | O_CLOEXEC);

	/* Any other failure holds for every job, or comes from `mem-model run` without root. */
	if (fd < 0)
		mm_log(errno == EMFILE ? MM_LOG_WARNING : MM_LOG_DEBUG,
		       "a program that sizes itself from its limit may be missed: fanotify: %m");
	return fd;
}

/*
 * The kernel allows 128 groups for each effective uid, and a node may run more jobs than that.
 * Events have pids only with CAP_SYS_ADMIN, so the capabilities stay while the uid is borrowed.
 */
int mm_limit_readers_open(uint64_t uid)
{
	uid_t own_uid = geteuid();
	int bits = prctl(PR_GET_SECUREBITS);
	int dumpable = prctl(PR_GET_DUMPABLE);
	int fd = -1;

	if (uid == own_uid)
		return open_group();
	if (bits < 0 || prctl(PR_SET_SECUREBITS, bits | SECBIT_NO_SETUID_FIXUP) < 0)
		return -1;
	if (seteuid((uid_t)uid) == 0) {
		fd = open_group();
		if (seteuid(own_uid) < 0)
			abort();
	}
	/* With the bit left on, a subprocess that became the user would keep root's rights. */
	if (prctl(PR_SET_SECUREBITS, bits) < 0)
		abort();
	prctl(PR_SET_DUMPABLE, dumpable);
	return fd;
}

/* Slurm and the monitor write the file, which is another kind of event. */
static void mark(int fd, unsigned action, const char *cgroup)
{
	char path[MM_CGROUP_PATH_SIZE + 64];

	if (fd >= 0 && MM_FORMAT(path, MM_CGROUP_MOUNT "%s/memory.max", cgroup) &&
	    fanotify_mark(fd, action, FAN_CLOSE_NOWRITE, AT_FDCWD, path) < 0)
		mm_log(MM_LOG_DEBUG, "cannot change the fanotify mark of %s: %m", path);
}

void mm_limit_readers_watch(int fd, const char *cgroup)
{
	mark(fd, FAN_MARK_ADD, cgroup);
}

void mm_limit_readers_unwatch(int fd, const char *cgroup)
{
	mark(fd, FAN_MARK_REMOVE, cgroup);
}

void mm_limit_readers_each(int fd, void (*visit)(uint64_t pid, void *data), void *data)
{
	struct fanotify_event_metadata events[EVENTS_PER_READ];
	ssize_t length = sizeof(events);

	for (int i = 0; fd >= 0 && i < MAX_READS && length == sizeof(events); i++) {
		length = read(fd, events, sizeof(events));
		for (ssize_t k = 0; k < length / (ssize_t)sizeof(*events); k++) {
			if (events[k].fd >= 0)
				close(events[k].fd);
			if (events[k].pid > 0 && events[k].pid != getpid())
				visit((uint64_t)events[k].pid, data);
		}
	}
}
