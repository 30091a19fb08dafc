/*
 * Leaving a job alone while it is at the brink. slurmstepd prints our words and passes on our
 * signals from inside the job's cgroup, and a look keeps a dead process's memory charged. If
 * slurmstepd allocates after a victim has gone and before its memory has, the kernel kills again:
 * a bystander or, from Slurm 25.11 on, slurmstepd itself, which leaves the job hanging.
 */
#ifndef MM_MONITOR_ACT_DEFER_H
#define MM_MONITOR_ACT_DEFER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct mm_job;

/* Start from zeros. It lies in the shared state, where the monitor's children see it change. */
struct mm_hold {
	uint64_t latest_end_ms;
	_Atomic uint64_t end_ms; /* the same, or 0 while the job is not at the brink */
};

/* There is something new to say or do: the hold may last for a second from now. */
void mm_hold_renew(struct mm_job *job);

/* Judge by the last samples whether the hold is on. */
void mm_hold_review(struct mm_job *job);

bool mm_hold_is_on(const struct mm_hold *hold);

/* In a child of the monitor. */
void mm_hold_sit_out(const struct mm_hold *hold);

#endif
