#include "cli/clusters.h"

#include "base/text.h"
#include "cli/complain.h"
#include "cli/filters.h"

#include <stdlib.h>
#include <string.h>

static bool has_names(const char *list)
{
	return list && list[strspn(list, MM_NAME_SEPARATORS)];
}

int mm_clusters_option(struct mm_clusters *clusters, const char *list)
{
	if (!has_names(list))
		return mm_complain(MM_EXIT_USAGE, "--clusters is empty; give names, or all");
	clusters->list = mm_names_join(clusters->list, list);
	clusters->by_option = true;
	return EXIT_SUCCESS;
}

/* NULL if unknown. A configless login node has no slurm.conf, but Slurm tells a job its cluster. */
static const char *own_cluster(const struct mm_slurm_conf *conf)
{
	const char *name = conf->values[MM_CONF_CLUSTER_NAME];

	if (!has_names(name))
		name = getenv("SLURM_CLUSTER_NAME");
	return has_names(name) ? name : NULL;
}

static bool is_stored(const struct mm_clusters *clusters, const char *name)
{
	for (size_t i = 0; i < clusters->stored.cluster_count; i++)
		if (strcasecmp(clusters->stored.clusters[i], name) == 0)
			return true;
	return false;
}

static void name_absent_clusters(const struct mm_clusters *clusters, const struct mm_store *store)
{
	char name[MM_NAME_SIZE];
	char stored[256] = "";

	for (size_t i = 0; i < clusters->stored.cluster_count; i++)
		MM_APPEND(stored, "%s%s", i ? ", " : "", clusters->stored.clusters[i]);
	for (const char *rest = clusters->list; *stored && mm_next_name(&rest, name);)
		if (!is_stored(clusters, name))
			mm_complain(0, "%s has no jobs of cluster '%s', only of %s", store->path,
				    name, stored);
}

int mm_clusters_choose(struct mm_clusters *clusters, const struct mm_store *store,
		       const struct mm_slurm_conf *conf, bool is_archive)
{
	struct mm_error error;

	if (mm_catalogue_read_clusters(store, &clusters->stored, &error) < 0)
		return mm_complain(EXIT_FAILURE, "%s", error.text);
	if (!clusters->by_option)
		clusters->list = getenv("SLURM_CLUSTERS");
	if (!has_names(clusters->list)) {
		clusters->list = own_cluster(conf);
		if (clusters->list && is_archive && !is_stored(clusters, clusters->list))
			clusters->list = NULL;
	} else if (mm_names_include(clusters->list, "all")) {
		clusters->list = NULL;
	} else {
		name_absent_clusters(clusters, store);
	}
	return EXIT_SUCCESS;
}

bool mm_clusters_has(const struct mm_clusters *clusters, const char *name)
{
	return !clusters->list || mm_names_include(clusters->list, name);
}

const char *mm_clusters_next(const struct mm_clusters *clusters, size_t *cursor)
{
	while (*cursor < clusters->stored.cluster_count) {
		const char *name = clusters->stored.clusters[(*cursor)++];

		if (mm_clusters_has(clusters, name))
			return name;
	}
	return NULL;
}

bool mm_clusters_are_several(const struct mm_clusters *clusters)
{
	size_t cursor = 0;

	mm_clusters_next(clusters, &cursor);
	return mm_clusters_next(clusters, &cursor);
}

void mm_clusters_release(struct mm_clusters *clusters)
{
	mm_catalogue_release(&clusters->stored);
}
