/* With the scheduler's calls replaced, so that it needs no privilege. */
#include "unit.h"

#include "clock.h"
#include "host/realtime.h"

#include <sched.h>
#include <unistd.h>

static int policy = SCHED_BATCH;
static size_t changes;
static size_t sleeps;

int sched_getscheduler(pid_t pid)
{
	(void)pid;
	return policy;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int sched_setscheduler(pid_t pid, int new_policy, const struct sched_param *parameters)
{
	(void)pid;
	(void)parameters;
	policy = new_policy;
	changes++;
	return 0;
}

/* Only a sleep at real-time priority restarts the kernel's count. */
int usleep(useconds_t useconds)
{
	(void)useconds;
	sleeps += policy == SCHED_FIFO;
	return 0;
}

static void work_for_a_millisecond(void)
{
	for (uint64_t began_ms = mm_now_ms(); mm_now_ms() == began_ms;)
		continue;
}

TEST(a_loop_of_reads_changes_the_policy_once_and_restores_it)
{
	assert_true(mm_realtime_is_permitted());
	changes = 0;
	mm_realtime_begin();
	for (int i = 0; i < 3; i++) {
		mm_realtime_begin();
		mm_realtime_end();
		assert_int_equal(policy, SCHED_FIFO);
	}
	mm_realtime_end();
	assert_int_equal(policy, SCHED_BATCH);
	assert_int_equal(changes, 2);
}

TEST(a_long_loop_sleeps)
{
	sleeps = 0;
	mm_realtime_begin();
	for (int i = 0; i < 20; i++) {
		work_for_a_millisecond();
		mm_realtime_rest();
	}
	mm_realtime_end();
	assert_true(sleeps >= 4);
}

TEST(short_reads_add_up_to_a_sleep)
{
	sleeps = 0;
	for (int i = 0; i < 21; i++) {
		mm_realtime_begin();
		work_for_a_millisecond();
		mm_realtime_end();
	}
	assert_true(sleeps >= 4);
}
