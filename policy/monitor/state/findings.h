/* Keeping a job's findings, a few of each kind, so that no kind crowds out another. */
#ifndef MM_MONITOR_STATE_FINDINGS_H
#define MM_MONITOR_STATE_FINDINGS_H

#include "monitor/state/job.h"
#include "report/bound.h"

#define MM_MOST_OOM_FINDINGS 6

enum mm_urgency { MM_TELL_NOW, MM_TELL_AT_END };

/* Dated now. */
struct mm_finding mm_findings_new(const struct mm_job *job, const char *kind);

/* Returns its place, or MM_MAX_FINDINGS if there are enough of its kind. */
size_t mm_findings_keep(struct mm_job *job, const struct mm_finding *finding,
			enum mm_urgency urgency);

/* The finding in that place, to add details to; or NULL. They are saved and told in turn. */
struct mm_finding *mm_findings_amend(struct mm_job *job, size_t place);

/* What the job's summary would advise if it ended now. `kill` is not in its record yet, or NULL. */
struct mm_job_advice mm_findings_advice(struct mm_job *job, const struct mm_finding *kill);

/* The limit that holds the step: its own if that is the lower, else the job's. */
struct mm_bound mm_findings_bound(const struct mm_job *job, const struct mm_step *step);

/* The limit of each of the step's tasks. Its request is the pool that they share. */
struct mm_bound mm_findings_task_bound(const struct mm_job *job, const struct mm_step *step);

#endif
