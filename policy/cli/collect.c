#include "publish/collect.h"
#include "cli/clusters.h"
#include "cli/complain.h"
#include "cli/verbs.h"
#include "store/prune.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
	"usage: " MM_COLLECT_USAGE "\n\n"
	"Publishes to Slurm's accounting what the nodes could not, then deletes the oldest "
	"records\n"
	"past the store's size or age. For root.\n"
	"Settings are in " MM_SITE_PATH ".\n\n"
	"  -M, --clusters LIST  publish only for these clusters\n";

static int publish(struct mm_collection *collection, const struct mm_clusters *clusters,
		   struct mm_error *error)
{
	if (!clusters->list)
		return mm_collect(collection, error);
	for (size_t at = 0; (collection->cluster = mm_clusters_next(clusters, &at));) {
		collection->failures_in_a_row = 0;
		if (mm_collect(collection, error) < 0)
			return -1;
	}
	return 0;
}

static int collect(const struct mm_slurm_install *slurm, const struct mm_slurm_conf *conf,
		   const struct mm_site *site, struct mm_clusters *clusters)
{
	struct mm_collection collection = { .site = site,
					    .squeue = slurm->squeue,
					    .max_jobs = MM_UNLIMITED };
	const uint64_t *jobs = collection.jobs;
	struct mm_pruning pruning;
	struct mm_error error;

	if (mm_store_enter(&site->store, &error) < 0)
		return mm_complain(EXIT_FAILURE, "%s", error.text);
	if (clusters->by_option &&
	    mm_clusters_choose(clusters, &site->store, conf, false) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	mm_collect_prepare(&site->store, true);
	if (publish(&collection, clusters, &error) < 0 ||
	    mm_store_prune(&site->store, &pruning, &error) < 0)
		return mm_complain(EXIT_FAILURE, "%s", error.text);
	mm_unpublished_prune(&site->store);
	printf("published %" PRIu64 ", field taken %" PRIu64 ", running or pending %" PRIu64 "\n"
	       "deleted %" PRIu64 ", kept %" PRIu64 " in %s\n",
	       jobs[MM_PUBLISHED], jobs[MM_FIELD_TAKEN], jobs[MM_NOT_YET] + jobs[MM_SLURM_FAILED],
	       pruning.deleted_jobs, pruning.kept_jobs, mm_size_human(pruning.kept_bytes).text);
	if (!site->store.has_size && pruning.max_size_bytes != site->store.max_size_bytes &&
	    pruning.kept_bytes > site->store.max_size_bytes)
		mm_complain(0,
			    "this host has no store-size, and another may have a larger one than "
			    "the default; set it here to delete more");
	if (jobs[MM_SLURM_FAILED] > 0)
		return mm_complain(EXIT_FAILURE, "%" PRIu64 " left for the next time: %s",
				   jobs[MM_SLURM_FAILED], collection.failure.text);
	return EXIT_SUCCESS;
}

int mm_verb_collect(int argc, char **argv)
{
	static const struct option options[] = { { "clusters", required_argument, NULL, 'M' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	struct mm_clusters clusters = { 0 };
	struct mm_slurm_install slurm;
	struct mm_slurm_conf conf;
	struct mm_site site;
	int option;
	int status;

	while ((option = getopt_long(argc, argv, ":hM:", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		status = option == 'M' ? mm_clusters_option(&clusters, optarg) :
					 mm_complain_of_option(option, argv);
		if (status != EXIT_SUCCESS)
			return status;
	}
	if (optind < argc)
		return mm_complain(MM_EXIT_USAGE, "collect takes no arguments");
	if (mm_read_settings(&slurm, &conf, &site) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	if (geteuid() != 0)
		return mm_complain(
			EXIT_FAILURE,
			"collect changes accounting and deletes records; run it as root");
	mm_log_set_level(site.log_level);
	mm_slurm_install_export(&slurm);
	status = collect(&slurm, &conf, &site, &clusters);
	mm_clusters_release(&clusters);
	return status;
}
