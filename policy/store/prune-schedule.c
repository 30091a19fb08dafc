#include "store/prune-schedule.h"

#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Each file's mtime is when the next pruning is due. "sweep" is the stored name for pruning. */
#define SCHEDULE_FILE ".sweep"
#define OLD_SCHEDULE_FILE ".next-sweep"
/* Wait this many times as long as pruning took, however large or slow the store is. */
#define DELAY_FACTOR 50
#define MIN_DELAY_SECONDS 10
#define MAX_PRUNE_SECONDS 3600
#define MAX_DELAY_SECONDS 86400
#define CLOCK_SKEW_SECONDS 3600

static int open_schedule(const struct mm_store *store, const char *name)
{
	char path[PATH_MAX];

	MM_FORMAT(path, "%s/%s", store->path, name);
	return open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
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

	return futimens(fd, (struct timespec[]){ when, when });
}

static void reschedule(const struct mm_store *store, const char *name, uint64_t seconds)
{
	int fd = open_schedule(store, name);

	if (fd >= 0) {
		postpone(fd, seconds);
		close(fd);
	}
}

bool mm_prune_claim(const struct mm_store *store)
{
	int fd = open_schedule(store, SCHEDULE_FILE);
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
	reschedule(store, SCHEDULE_FILE, mm_max(took_ms * DELAY_FACTOR / 1000, MIN_DELAY_SECONDS));
}

/* Older releases ignore a time that is more than a day ahead. */
void mm_prune_delay_old_releases(const struct mm_store *store)
{
	reschedule(store, OLD_SCHEDULE_FILE, MAX_DELAY_SECONDS - CLOCK_SKEW_SECONDS);
}
