#include "store/prune-schedule.h"

#include "core/log.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Its mtime is when the next pruning is due. */
#define SCHEDULE_FILE ".sweep"
/* Wait this many times as long as pruning took, however large or slow the store is. */
#define DELAY_FACTOR 50
#define MIN_DELAY_SECONDS 10
#define MAX_PRUNE_SECONDS 3600
#define MAX_DELAY_SECONDS 86400

static int open_schedule(const struct mm_store *store)
{
	char path[PATH_MAX];
	int fd;

	MM_FORMAT(path, "%s/" SCHEDULE_FILE, store->path);
	fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0 && errno != ENOENT)
		mm_log(MM_LOG_WARNING, "the store is not pruned: cannot open %s: %m", path);
	return fd;
}

static bool is_due(int fd)
{
	struct stat status;
	time_t now;

	if (fstat(fd, &status) < 0)
		return false;
	now = time(NULL);
	return status.st_mtime <= now || status.st_mtime > now + MAX_DELAY_SECONDS;
}

static int postpone(int fd, uint64_t seconds)
{
	const struct timespec when = { .tv_sec = time(NULL) +
						 (time_t)mm_min(seconds, MAX_DELAY_SECONDS) };

	if (futimens(fd, (struct timespec[]){ when, when }) == 0)
		return 0;
	mm_log(MM_LOG_WARNING, "cannot set the time of the next pruning on " SCHEDULE_FILE ": %m");
	return -1;
}

bool mm_prune_claim(const struct mm_store *store)
{
	int fd = open_schedule(store);
	bool claimed;

	if (fd < 0)
		return false;
	/* Without flock support, two nodes may prune at once, which is harmless. */
	claimed = is_due(fd) && (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
		  is_due(fd) && postpone(fd, MAX_PRUNE_SECONDS) == 0;
	close(fd);
	return claimed;
}

void mm_prune_release(const struct mm_store *store, uint64_t took_ms)
{
	uint64_t seconds = mm_max(took_ms * DELAY_FACTOR / 1000, MIN_DELAY_SECONDS);
	int fd = open_schedule(store);

	if (fd < 0)
		return;
	if (postpone(fd, seconds) == 0)
		mm_log(MM_LOG_DEBUG,
		       "pruning took %" PRIu64 " ms, so the next is due in %" PRIu64 " s", took_ms,
		       mm_min(seconds, MAX_DELAY_SECONDS));
	close(fd);
}
