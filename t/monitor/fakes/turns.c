#include "turns.h"

#include "wrap.h"

#include "ipc/protocol.h"

#include <assert.h>
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* More than this in one turn is a busy loop, which would never end under a stopped clock. */
#define MAX_POLLS 10000

WRAP(clock_gettime);
WRAP(fork);
WRAP(kill);
WRAP(poll);
WRAP(send);
WRAP(time);
WRAP(timer_settime);

struct process *this_process;
static unsigned polls;

static void wait_for_turn(void)
{
	struct timespec until;

	do {
		if (real_kill(shared->test_pid, 0) < 0)
			_exit(EXIT_FAILURE);
		real_clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec++;
	} while (sem_timedwait(&this_process->turn, &until) < 0);
	polls = 0;
}

static void begin(struct process *process)
{
	this_process = process;
	wait_for_turn();
	this_process->has_worked = true;
}

__attribute__((constructor)) static void join_test(void)
{
	const char *path = getenv(SHARED_VARIABLE);
	const char *slot = getenv(SLOT_VARIABLE);

	if (!path || !slot)
		errx(EXIT_FAILURE, "this monitor is started by the tests beside it");
	shared_open(path);
	begin(&shared->processes[strtoul(slot, NULL, 10)]);
}

/* With a signal, since the monitor's children close all their descriptors. */
static void end_turn(uint64_t wake_ms)
{
	this_process->wake_ms = wake_ms;
	real_kill(shared->test_pid, SIGUSR1);
	wait_for_turn();
}

void wait_while(const bool *flag)
{
	while (*flag)
		end_turn(NEVER);
	this_process->has_worked = true;
}

ssize_t fake_send(int fd, const void *packet, size_t size, int flags)
{
	ssize_t sent = real_send(fd, packet, size, flags);
	struct mm_message message;

	if (shared->stops_after_start && mm_message_decode(packet, size, &message) == 0 &&
	    message.type == MM_MESSAGE_STARTED)
		wait_while(&shared->stops_after_start);
	return sent;
}

pid_t fake_fork(void)
{
	struct process *child = shared_add_process(this_process->node);
	pid_t pid;

	assert(!this_process->is_realtime);
	pid = real_fork();
	if (pid == 0)
		begin(child);
	else if (pid > 0)
		child->pid = pid;
	return pid;
}

/* The monitor asks for POLLPRI only of memory.events. A plain file never reports it. */
static int count_ready(struct pollfd *slots, nfds_t count)
{
	bool *events_changed = &shared->events_changed[this_process->node];
	int ready = 0;

	while (real_poll(slots, count, 0) < 0)
		continue;
	for (struct pollfd *slot = slots; count > 0; slot++, count--) {
		if (slot->fd >= 0 && slot->events & POLLPRI && *events_changed) {
			slot->revents |= POLLPRI;
			*events_changed = false;
		}
		ready += slot->revents != 0;
	}
	return ready;
}

int fake_poll(struct pollfd *slots, nfds_t count, int timeout_ms)
{
	uint64_t wake_ms = timeout_ms < 0 ? NEVER : shared->now_ms + (uint64_t)timeout_ms;
	int ready;

	if (++polls > MAX_POLLS)
		errx(EXIT_FAILURE, "the monitor is in a busy loop");
	while ((ready = count_ready(slots, count)) == 0 && shared->now_ms < wake_ms)
		end_turn(wake_ms);
	this_process->has_worked = true;
	return ready;
}

static void kill_and_wait(pid_t pid)
{
	struct pollfd death = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };

	real_kill(pid, SIGKILL);
	while (death.fd >= 0 && real_poll(&death, 1, -1) < 0)
		continue;
	close(death.fd);
}

/* Only the monitor's own children are real processes. */
int fake_kill(pid_t pid, int number)
{
	for (size_t i = 0; pid > 0 && number == SIGKILL && i < MAX_PROCESSES; i++) {
		if (shared->processes[i].pid == pid) {
			kill_and_wait(pid);
			return 0;
		}
	}
	shared_log(this_process->node, "kill -%d %d", number, (int)pid);
	return 0;
}

int fake_clock_gettime(clockid_t clock, struct timespec *now)
{
	now->tv_sec = clock == CLOCK_REALTIME ? fake_time(NULL) : (time_t)(shared->now_ms / 1000);
	now->tv_nsec = (long)(shared->now_ms % 1000 * 1000000);
	return 0;
}

time_t fake_time(time_t *copy)
{
	time_t now = FIRST_TIME + (time_t)((shared->now_ms - FIRST_MS) / 1000);

	if (copy)
		*copy = now;
	return now;
}

/*
 * The watchdog must not run by the real clock. Its SIGCONT can cancel the SIGSTOP with which
 * LeakSanitizer stops an exiting monitor, and both then wait for ever.
 */
int fake_timer_settime(timer_t timer, int flags, const struct itimerspec *period,
		       struct itimerspec *old_period)
{
	(void)timer, (void)flags, (void)period, (void)old_period;
	return 0;
}
