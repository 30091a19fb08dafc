/*
 * Tests of the real monitor, with no Slurm and no cgroups. The test plays slurmstepd and the
 * kernel, and moves the clock; ../fakes replaces the rest of the node when the monitor is linked.
 * A test that fails prints the monitor's calls and output. With MM_TEST_VERBOSE set, all do.
 */
#ifndef MM_TEST_HARNESS_H
#define MM_TEST_HARNESS_H

#include "../../unit/unit.h"
#include "../fakes/shared.h"
#include "kernel.h"
#include "results.h"
#include "scheduler.h"
#include "slurmstepd.h"

#include "base/text.h"

/* After the body the job is ended, and its monitors must exit cleanly and leave nothing in /run. */
#define MONITOR_TEST(name) \
	static void name##_body(void); \
	TEST_WITH(name, harness_set_up, harness_tear_down) \
	{ \
		name##_body(); \
		harness_finish(); \
	} \
	static void name##_body(void)

#define assert_limits(cgroup, high, max) \
	do { \
		assert_int_equal(limits_of(cgroup).high_bytes, high); \
		assert_int_equal(limits_of(cgroup).max_bytes, max); \
	} while (0)

int harness_set_up(void **state);
void harness_finish(void);
int harness_tear_down(void **state);

#endif
