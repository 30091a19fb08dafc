/*
 * Printing findings on a step's stderr. Nodes take locks in the store, so that a wide job prints
 * about as much as a narrow one. One node prints warnings. Four print kills, or everything at
 * --mem-model-report=full: a step's first two, and two that get a lock.
 *
 * Messages and signals are deferred while the job is near memory.max, since slurmstepd prints and
 * passes them on from inside the job's cgroup. If it allocates after a kill and before the victim's
 * memory is freed, the kernel kills again: another process of the job or, from Slurm 25.11 on,
 * slurmstepd itself, which leaves the job hanging.
 */
#ifndef MM_MONITOR_ACT_NOTIFY_H
#define MM_MONITOR_ACT_NOTIFY_H

#include "monitor/state/job.h"

/* Whether the job, or any step of it, is at memory.max or about to be. */
bool mm_is_near_max(const struct mm_job_sample *job);

/* There is something new to print or do: it may be deferred for a second from now. */
void mm_defer_renew(struct mm_job *job);

/* Decide from the last samples whether to go on deferring. */
void mm_defer_review(struct mm_job *job);

bool mm_defer_is_on(const struct mm_deferral *deferral);

/* For a subprocess: wait until the monitor stops deferring. */
void mm_defer_wait(const struct mm_deferral *deferral);

/* In place of a finding's index. */
#define MM_NO_FINDING MM_MAX_FINDINGS

enum mm_urgency {
	MM_PRINT_NOW,
	MM_PRINT_NOW_IF_FULL, /* at --mem-model-report=full; else as the next */
	MM_PRINT_AT_END, /* in the summary, if it has room */
};

/* Record the finding. Returns its index, or MM_NO_FINDING if there are enough of its kind. */
size_t mm_notify_add(struct mm_job *job, const struct mm_finding *finding, enum mm_urgency urgency);

/* The finding at that index, or NULL. Details that the caller adds will be saved and printed. */
struct mm_finding *mm_notify_amend(struct mm_job *job, size_t index);

/* Print pending findings, taking the cross-node lock first. */
void mm_notify_flush(struct mm_job *job);

/* For a subprocess: wait, a second at most, until no finding is waiting for a lock. */
void mm_notify_wait(const struct mm_print_queue *queue);

#endif
