/* Groups a job's records into attempts. A requeued job has one attempt for each start. */
#ifndef MM_RECORD_ATTEMPTS_H
#define MM_RECORD_ATTEMPTS_H

#include "record/job.h"

/* Two nodes' clocks are taken to agree if they differ by no more than this. */
#define MM_CLOCK_SKEW_SECONDS 60

/* A job's attempts, oldest first. Zero-initialize. */
struct mm_attempts {
	struct mm_job_record *attempts;
	size_t count;
	struct mm_node_record *records;
	size_t record_count;
};

/* Takes ownership of the record and its lists. */
int mm_attempts_add(struct mm_attempts *attempts, struct mm_node_record *record);

/* Once all records are in: sort them into attempts, and total each. */
int mm_attempts_merge(struct mm_attempts *attempts);

/* The attempt that ran on the node at that time, or NULL. */
struct mm_job_record *mm_attempt_on(const struct mm_attempts *attempts, const char *node,
				    uint64_t time);

void mm_attempts_release(struct mm_attempts *attempts);

#endif
