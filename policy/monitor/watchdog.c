#include "monitor/watchdog.h"

#include "clock.h"
#include "core/log.h"

#include <signal.h>
#include <stdbool.h>
#include <time.h>

#define TIMEOUT_SECONDS 2

/* The kernel does not repeat a timer whose signal is ignored. */
static void wake(int number)
{
	(void)number;
}

void mm_watchdog_reset(void)
{
	static const struct itimerspec period = { { TIMEOUT_SECONDS, 0 }, { TIMEOUT_SECONDS, 0 } };
	static uint64_t next_ms;
	static bool has_timer;
	static timer_t timer;
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };

	if (mm_now_ms() < next_ms)
		return;
	next_ms = mm_now_ms() + TIMEOUT_SECONDS * 1000 / 2;
	if (!has_timer) {
		sigaction(SIGCONT,
			  &(struct sigaction){ .sa_handler = wake, .sa_flags = SA_RESTART }, NULL);
		has_timer = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
		if (!has_timer)
			mm_log(MM_LOG_DEBUG, "cannot create the watchdog's timer: %m");
	}
	if (has_timer)
		timer_settime(timer, 0, &period, NULL);
}
