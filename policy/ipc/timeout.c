#include "ipc/timeout.h"

#include "cgroup/file.h"
#include "clock.h"
#include "core/text.h"
#include "core/units.h"
#include "ipc/rundir.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>

/* Checks are counted, not timed, since the waiting process may be short of CPU too. */
#define CHECK_INTERVAL_MS 500
#define MAX_IDLE_CHECKS 20
#define DEFAULT_LIMIT_MS 40000
/* Even with the limit used up, a healthy monitor has time to answer. */
#define LEAST_LIMIT_MS 7000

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
