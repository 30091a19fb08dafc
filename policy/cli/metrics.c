#include "report/metrics.h"
#include "cgroup/node.h"
#include "cli/complain.h"
#include "cli/table.h"
#include "cli/verbs.h"
#include "publish/collect.h"
#include "store/live.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
	"usage: " MM_METRICS_USAGE "\n\n"
	"Prints the memory of this node's running jobs in Prometheus's text format. For root.\n"
	"mem-model-metrics.timer writes that to node_exporter's textfile folder.\n";

struct census {
	const struct mm_attempts *live;
	uint64_t unmeasured;
};

static void count_if_unmeasured(const char *path, uint64_t cgroup_id, void *data)
{
	struct census *census = data;

	(void)path;
	for (size_t i = 0; i < census->live->record_count; i++)
		if (census->live->records[i].cgroup_id == cgroup_id)
			return;
	census->unmeasured++;
}

static int running_first_by_id(const void *left, const void *right)
{
	const struct mm_node_record *a = left;
	const struct mm_node_record *b = right;
	int order = (a->end_time != MM_UNKNOWN) - (b->end_time != MM_UNKNOWN);

	return order ? order : mm_compare(a->job.job_id, b->job.job_id);
}

static int print_metrics(const struct mm_site *site)
{
	struct mm_node_metrics node = { .user_name = mm_user_name,
					.unpublished_records = mm_unpublished_count(&site->store),
					.take_backs = mm_take_backs_read(MM_TAKE_BACKS_PATH) };
	struct mm_attempts live = { 0 };
	struct census census = { .live = &live };
	int status = EXIT_SUCCESS;

	if (mm_live_load(&live) < 0)
		status = mm_complain(EXIT_FAILURE, "out of memory");
	mm_cgroup_each_job(NULL, count_if_unmeasured, &census);
	if (live.record_count > 0)
		qsort(live.records, live.record_count, sizeof(*live.records), running_first_by_id);
	while (node.count < live.record_count && live.records[node.count].end_time == MM_UNKNOWN)
		node.count++;
	node.records = live.records;
	node.unmeasured_jobs = census.unmeasured;
	if (status == EXIT_SUCCESS)
		mm_report_metrics(&node, stdout);
	mm_attempts_release(&live);
	return status;
}

int mm_verb_metrics(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	int option = getopt_long(argc, argv, ":h", options, NULL);
	struct mm_slurm_install slurm;
	struct mm_slurm_conf conf;
	struct mm_site site;

	if (option != -1)
		return option == 'h' ? fputs(help, stdout) < 0 :
				       mm_complain_of_option(option, argv);
	if (optind < argc)
		return mm_complain(MM_EXIT_USAGE, "metrics takes no arguments");
	if (geteuid() != 0)
		return mm_complain(EXIT_FAILURE,
				   "metrics shows every user's jobs, so run it as root; for your "
				   "own, use mem-model watch");
	if (mm_read_settings(&slurm, &conf, &site) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	return print_metrics(&site);
}
