/* Reading one job's records. */
#ifndef MM_STORE_LOAD_H
#define MM_STORE_LOAD_H

#include "record/attempts.h"
#include "record/format.h"
#include "store/layout.h"

#define MM_RECORD_MAX_BYTES MM_MIB
#define MM_NODES_WITH_TRACES 16

/*
 * Read and merge the job's records that the caller may read. Names each damaged one in
 * `complaints`, and returns how many those were. The caller releases the attempts.
 */
int mm_store_load(const struct mm_store *store, struct mm_job_key key, enum mm_depth depth,
		  struct mm_attempts *attempts, FILE *complaints, struct mm_error *error);

/* The attempt that ran on the node at that time, or NULL. */
struct mm_job_record *mm_attempt_on(const struct mm_attempts *attempts, const char *node,
				    uint64_t time);

/* Add the timelines of the attempt's highest nodes. */
void mm_store_load_traces(struct mm_job_record *job);

/* Visit the raw id of an array's member, or of all if `member` is MM_UNKNOWN, in their order. */
void mm_store_each_member(const struct mm_store *store, struct mm_job_key array, uint64_t member,
			  void (*visit)(uint64_t job_id, void *data), void *data);

#endif
