/* Subprocesses that the loop polls. Each has a callback for its result. */
#ifndef MM_MONITOR_ACT_WORKERS_H
#define MM_MONITOR_ACT_WORKERS_H

#include "host/subprocess.h"

#define MM_WORKERS 16

struct mm_worker_kind {
	uint64_t limit_ms;
	int (*work)(const void *argument);
	/* `result` is NULL if the work failed. */
	void (*done)(void *context, size_t index, const struct mm_subprocess *result);
	bool prints; /* its result is for the user, so an ending step waits a little for it */
};

/* Start from zeros. */
struct mm_workers {
	struct mm_worker {
		struct mm_subprocess subprocess;
		const struct mm_worker_kind *kind; /* NULL once `done` has been called */
		void *context;
		size_t index;
	} list[MM_WORKERS];
};

/* `context` and `index` are for `done`. False if all workers are busy, or the fork failed. */
bool mm_worker_start(struct mm_workers *workers, const struct mm_worker_kind *kind,
		     const void *argument, void *context, size_t index);

/* Call `done` for those that have ended, or that were killed and will not end. */
void mm_workers_collect(struct mm_workers *workers);

/* Whether one of that kind is at work; with NULL, any. */
bool mm_workers_are_busy(const struct mm_workers *workers, const struct mm_worker_kind *kind);

bool mm_workers_may_print(const struct mm_workers *workers);

/* Whether one was killed at its time limit, and has not exited yet. */
bool mm_workers_are_stuck(const struct mm_workers *workers);

#endif
