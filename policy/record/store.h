/* The record folder: STORE/CLUSTER/UID/BUCKET/JOB/NODE.START.CGROUP.json. Any call may block. */
#ifndef MM_RECORD_STORE_H
#define MM_RECORD_STORE_H

#include "record/job.h"

#include <limits.h>
#include <stdio.h>

#define MM_RECORD_MAX_BYTES MM_MIB

/* Create the folder of the record's job, if need be. */
int mm_store_make_folder(const char *store, const struct mm_node_record *record,
			 char folder[PATH_MAX], struct mm_error *error);

/*
 * Replace the node's record atomically, and open its folder to the job's owner alone.
 * Returns 1, and sets the error, if it was saved but stays closed to the owner too.
 */
int mm_store_save(const char *store, const struct mm_node_record *record, struct mm_error *error);

/*
 * Add the job's records that the caller may read; only those of one cluster and owner, if
 * `like` is not NULL. Names each damaged one in `complaints`, and returns how many those were.
 */
int mm_store_load(const char *store, uint64_t job_id, const struct mm_job_facts *like,
		  struct mm_attempts *attempts, FILE *complaints, struct mm_error *error);

/* Loading leaves timelines out. Add those of the attempt's highest nodes. */
#define MM_NODES_WITH_TRACES 16
void mm_store_load_traces(struct mm_job_record *job);

#endif
