#include "host/realtime.h"

#include "base/log.h"
#include "clock.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#define PRIORITY 1
/* The sleep also restarts the kernel's count towards RLIMIT_RTTIME, which nothing else does. */
#define RUN_MS 5
#define SLEEP_US 500
/*
 * A user can give their own process any priority that it is permitted, so limit an unbroken run.
 * But a read during which a process exits has to free all of its memory, which can take seconds.
 */
#define LONGEST_RUN_US 60000000

static struct {
	enum { UNTRIED, PERMITTED, REFUSED, INHERITED } status;
	int usual_policy;
	unsigned depth;
	uint64_t counted_until_ms;
	uint64_t run_ms; /* since the last sleep */
} realtime;

static bool enter(void)
{
	return sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ PRIORITY }) == 0;
}

static void leave(void)
{
	sched_setscheduler(0, realtime.usual_policy, &(struct sched_param){ 0 });
}

bool mm_realtime_is_permitted(void)
{
	if (realtime.status != UNTRIED)
		return realtime.status != REFUSED;
	realtime.usual_policy = sched_getscheduler(0);
	if (sched_get_priority_max(realtime.usual_policy & ~SCHED_RESET_ON_FORK) > 0) {
		realtime.status = INHERITED;
	} else if (enter()) {
		realtime.status = PERMITTED;
		leave();
	} else {
		realtime.status = REFUSED;
		mm_log(MM_LOG_DEBUG, "no real-time priority, so scans pause at the limit: %m");
	}
	return realtime.status != REFUSED;
}

static void count_time(void)
{
	uint64_t now_ms = mm_now_ms();

	if (realtime.depth > 0)
		realtime.run_ms += now_ms - realtime.counted_until_ms;
	realtime.counted_until_ms = now_ms;
}

void mm_realtime_rest(void)
{
	count_time();
	if (realtime.depth == 0 || realtime.run_ms < RUN_MS)
		return;
	usleep(SLEEP_US);
	realtime.run_ms = 0;
	realtime.counted_until_ms = mm_now_ms();
}

void mm_realtime_begin(void)
{
	if (!mm_realtime_is_permitted())
		return;
	count_time();
	if (realtime.depth++ == 0 && realtime.status == PERMITTED)
		enter();
	mm_realtime_rest();
}

void mm_realtime_end(void)
{
	if (!mm_realtime_is_permitted())
		return;
	count_time();
	if (--realtime.depth == 0 && realtime.status == PERMITTED)
		leave();
}

void mm_realtime_keep_permission(void)
{
	if (!mm_realtime_is_permitted() || realtime.status == INHERITED || geteuid() != 0)
		return;
	if (setrlimit(RLIMIT_RTTIME, &(struct rlimit){ LONGEST_RUN_US, LONGEST_RUN_US }) < 0 ||
	    setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ PRIORITY, PRIORITY }) < 0)
		mm_log(MM_LOG_DEBUG, "cannot keep the permission for real-time priority: %m");
}
