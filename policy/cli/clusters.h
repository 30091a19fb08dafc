/* Chooses among the clusters that share a store. */
#ifndef MM_CLI_CLUSTERS_H
#define MM_CLI_CLUSTERS_H

#include "config/slurm-conf.h"
#include "store/catalogue.h"

/* Zero-initialize. A copy may be given another `list`, and is not released. */
struct mm_clusters {
	const char *list; /* as for -M; NULL for all */
	bool by_option;
	struct mm_catalogue stored; /* the store's clusters, without their jobs */
};

/* Take the value of -M. Prints any error, and returns an exit status. */
int mm_clusters_option(struct mm_clusters *clusters, const char *list);

/*
 * Read the store's clusters. Without -M, choose by SLURM_CLUSTERS or slurm.conf. An archive that
 * lacks this host's cluster is read whole. `conf` must outlive `clusters`.
 */
int mm_clusters_choose(struct mm_clusters *clusters, const struct mm_store *store,
		       const struct mm_slurm_conf *conf, bool is_archive);

bool mm_clusters_has(const struct mm_clusters *clusters, const char *name);

/* The next of the store's clusters that is chosen, or NULL. Start with *cursor = 0. */
const char *mm_clusters_next(const struct mm_clusters *clusters, size_t *cursor);

/* Whether more than one of the store's clusters is chosen. */
bool mm_clusters_are_several(const struct mm_clusters *clusters);

void mm_clusters_release(struct mm_clusters *clusters);

#endif
