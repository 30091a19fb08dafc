#include "accounting/collect.h"
#include "cli/complain.h"
#include "cli/settings.h"
#include "cli/verbs.h"
#include "store/prune.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"usage: " MM_COLLECT_USAGE "\n\n"
	"Publishes to Slurm's accounting what the nodes could not, then deletes the oldest "
	"records\n"
	"past the store's size or age. For root.\n"
	"Settings are in " MM_SITE_PATH ".\n";

static int collect(const struct mm_slurm_install *slurm, const struct mm_site *site)
{
	struct mm_collection collection = { .site = site,
					    .squeue = slurm->squeue,
					    .max_jobs = MM_UNLIMITED };
	const uint64_t *jobs = collection.jobs;
	struct mm_pruning pruning;
	struct mm_error error;

	if (mm_store_enter(&site->store, &error) < 0 || mm_collect(&collection, &error) < 0 ||
	    mm_store_prune(&site->store, &pruning, &error) < 0)
		return mm_complain(EXIT_FAILURE, "%s", error.text);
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
	struct mm_slurm_install slurm;
	struct mm_site site;

	if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
		return fputs(help, stdout) < 0;
	if (argc > 1)
		return mm_complain(MM_EXIT_USAGE, "collect takes no arguments");
	if (mm_read_settings(&slurm, &site) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	if (geteuid() != 0)
		return mm_complain(
			EXIT_FAILURE,
			"collect changes accounting and deletes records; run it as root");
	mm_slurm_install_export(&slurm);
	return collect(&slurm, &site);
}
