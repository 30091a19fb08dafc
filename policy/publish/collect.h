/*
 * Publishing the tokens that slurmctld was not given, in batches, and listing those that this node
 * gave up on.
 */
#ifndef MM_PUBLISH_COLLECT_H
#define MM_PUBLISH_COLLECT_H

#include "publish/slurmdbd.h"

struct mm_collection {
	const struct mm_site *site;
	const char *squeue;
	const char *cluster; /* NULL for all */
	uint64_t max_jobs; /* stop after the batch with which this many are published */
	uint64_t quiet_seconds; /* a job saved more recently is left to its own node */
	/* Results: */
	uint64_t failures_in_a_row;
	uint64_t jobs[MM_OUTCOMES];
	struct mm_error failure; /* the last, if any job has MM_SLURM_FAILED */
};

/* Before mm_collect: make the jobs pending whose turn in the queue has come; if `early`, all. */
void mm_collect_prepare(const struct mm_store *store, bool early);

/* Stops calling Slurm after a few consecutive failures, since it is probably down. */
int mm_collect(struct mm_collection *collection, struct mm_error *error);

/* The same for the jobs that monitors of its one cluster have queued. Returns how many it took. */
size_t mm_collect_queued(struct mm_collection *collection);

/*
 * For `metrics`: the jobs whose tokens this node gave up publishing. The list is in /run, because
 * the store's lists are the whole cluster's, and too long for every node to read. Only root may
 * use it, and the first two functions may follow mm_store_enter.
 */
void mm_unpublished_add(struct mm_job_key key);

/* Remove the jobs that have been published since. */
void mm_unpublished_prune(const struct mm_store *store);

/* How many are still pending. Removes the others, unless the store does not answer in time. */
uint64_t mm_unpublished_count(const struct mm_store *store);

#endif
