/* What the tests of retries share. */
#ifndef MM_TEST_RETRY_H
#define MM_TEST_RETRY_H

#include "harness.h"

#include "limits/retry-state.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILED W_EXITCODE(1, 0)
#define LOWERED "mem-model-auto:typed=1000,size=200,warn=970000"

#define start_auto(...) \
	with_output(start_job(.request_bytes = MIB(200), .spec = "auto", __VA_ARGS__))

static inline struct step *with_output(struct step *batch)
{
	write_file(test_path("out"), "results\n");
	advance(SECONDS(1));
	return batch;
}

static inline struct mm_retry_state retry_state(void)
{
	struct mm_retry_state found;

	mm_retry_state_parse(shared->slurm.comment, &found);
	return found;
}

static inline void kill_and_fail(struct step *batch)
{
	oom_kill(batch->tasks[0]);
	advance(SECONDS(2));
	end_step(batch, FAILED);
}

static inline void assert_requeued_with(uint64_t mib)
{
	finish_job();
	assert_string_equal(shared->slurm.job_state, "PENDING");
	assert_int_equal(shared->slurm.memory_mib, mib);
}

static inline void assert_not_requeued(void)
{
	finish_job();
	assert_int_equal(count_calls("slurmctld requeue*"), 0);
	assert_int_equal(access(test_path("out.attempt-1").text, F_OK), -1);
}

#endif
