/* Writing a node's record, and reading a job's. */
#ifndef MM_STORE_RECORDS_H
#define MM_STORE_RECORDS_H

#include "base/notation.h"
#include "record/attempts.h"
#include "record/format.h"
#include "store/layout.h"

#define MM_MAX_RECORD_BYTES MM_MIB

/* Replace the record atomically. Returns 1, with `error` set, if the job's owner cannot read it. */
int mm_store_save(const struct mm_store *store, const struct mm_node_record *record,
		  struct mm_error *error);

/* The same, without waiting for the disk. Readers see it at once; save it again soon. */
int mm_store_save_unsynced(const struct mm_store *store, const struct mm_node_record *record,
			   struct mm_error *error);

/*
 * One file, named as for openat. On success the caller releases the record. After a failure, the
 * error begins with the path, and errno is 0 if the record is damaged.
 */
int mm_store_read_record(int folder_fd, const char *path, enum mm_depth depth,
			 struct mm_node_record *record, struct mm_error *error);

/*
 * Read and merge the job's records that the caller may read. Returns the number of damaged records,
 * and names each on `errors` unless that is NULL. The caller releases the attempts. Any
 * records that they hold already are used in place of the stored ones.
 */
int mm_store_load(const struct mm_store *store, struct mm_job_key key, enum mm_depth depth,
		  struct mm_attempts *attempts, FILE *errors, struct mm_error *error);

/* The same, for the attempt that this record belongs to; NULL if there is none. */
struct mm_job_record *mm_store_load_own(const struct mm_store *store,
					const struct mm_node_record *own, enum mm_depth depth,
					struct mm_attempts *attempts);

/* Add the timelines of the attempt's highest nodes. */
void mm_store_load_traces(struct mm_job_record *job);

/* Visit the raw job ids of these tasks of the array, in order. */
int mm_store_each_member(const struct mm_store *store, struct mm_job_key array,
			 const struct mm_job_ref *members,
			 void (*visit)(uint64_t job_id, void *data), void *data,
			 struct mm_error *error);

#endif
