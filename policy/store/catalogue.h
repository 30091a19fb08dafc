/* Listing the store's jobs without reading a record. */
#ifndef MM_STORE_CATALOGUE_H
#define MM_STORE_CATALOGUE_H

#include "store/layout.h"

/* Zero-initialize. */
struct mm_catalogue {
	struct mm_entry {
		struct mm_job_key key;
		uint64_t changed_ms; /* Unix time of the last save; no record in it ended later */
	} * entries; /* oldest first */
	size_t count;
	uint64_t oldest_time; /* of any job, even one before `since`; 0 if there is none */
	char **clusters;
	size_t cluster_count;
};

/*
 * The jobs of one user, or of all that the caller may read, that were saved at `since` or later.
 * After a failure, the catalogue has those that could be read.
 */
int mm_catalogue_read(const struct mm_store *store, uint64_t uid, uint64_t since,
		      struct mm_catalogue *catalogue, struct mm_error *error);

/* Fill in only the clusters, sorted by name. */
int mm_catalogue_read_clusters(const struct mm_store *store, struct mm_catalogue *catalogue,
			       struct mm_error *error);

/* As mm_catalogue_read, but add the jobs of one cluster. The entries borrow its name. */
int mm_catalogue_add_cluster(const struct mm_store *store, const char *cluster, uint64_t uid,
			     uint64_t since, struct mm_catalogue *catalogue,
			     struct mm_error *error);

void mm_catalogue_release(struct mm_catalogue *catalogue);

#endif
