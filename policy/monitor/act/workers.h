/* Errands that explain or act on a finding. The loop polls them, and each reports back. */
#ifndef MM_MONITOR_ACT_WORKERS_H
#define MM_MONITOR_ACT_WORKERS_H

#include "host/subprocess.h"

#define MM_WORKERS 16

struct mm_job;

struct mm_worker_kind {
	uint64_t limit_ms;
	int (*work)(const void *argument);
	/* `errand` is NULL if the work failed. */
	void (*done)(struct mm_job *job, size_t subject, const struct mm_subprocess *subprocess);
	bool speaks; /* its result is for the user, so an ending step waits a little for it */
};

/* Start from zeros. */
struct mm_workers {
	struct mm_worker {
		struct mm_subprocess subprocess;
		const struct mm_worker_kind *kind;
		size_t subject;
	} list[MM_WORKERS];
};

/* False if all places are taken, or no child could be made. */
bool mm_worker_start(struct mm_workers *workers, const struct mm_worker_kind *kind, size_t subject,
		     const void *argument);

/* Call `done` for those that have ended, or that were killed and will not end. */
void mm_workers_collect(struct mm_workers *workers, struct mm_job *job);

bool mm_workers_are_busy(const struct mm_workers *workers, bool only_speaking);

#endif
