/*
 * node-replay [OPTION]... FILE...: what lowering and borrowing would have gained on full nodes.
 * docs/benchmarks.md has the options and the method.
 */
#include "full-nodes.h"

#include "base/units.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define USAGE "usage: node-replay [-v] [-a SUCCESSES] [-f FIRST] [-n PER_NODE] [-s SEED] FILE..."
#define TASKS_PER_WORKLOAD 4000
#define MAX_OPTION 1000000

struct options {
	size_t members_before_sizing;
	size_t first_task;
	size_t tasks_per_node;
	uint32_t seed;
	bool shows_workloads;
};

/* Sums over workloads. */
struct score {
	double workloads;
	double log_reserved;
	double restarted;
	double lost_time;
	double log_throughput;
};

static const struct row {
	const char *name;
	uint64_t borrow_share;
	bool lowers;
} rows[] = {
	{ "As typed", 0, false },
	{ "Lowered, without borrowing", 0, true },
	{ "`borrow = 400%`", 4 * MM_FULL_SHARE, true },
	{ "`borrow = yes`", MM_UNLIMITED, true },
};

static void add_outcome(struct score *score, struct outcome outcome, struct outcome as_typed)
{
	score->workloads++;
	score->log_reserved += log(outcome.reserved_byte_seconds / outcome.needed_byte_seconds);
	score->restarted += outcome.restarted / fmax(outcome.good_tasks, 1);
	score->lost_time += outcome.lost_seconds / outcome.seconds;
	score->log_throughput += log(as_typed.last_end / outcome.last_end);
}

static void print_table(const char *title, const struct score *scores)
{
	printf("| %s | Reserved over needed | Good tasks restarted | Run time lost | Throughput |\n"
	       "|---|---|---|---|---|\n",
	       title);
	for (const struct score *sum = scores; sum < scores + MM_COUNT(rows); sum++)
		printf("| %s | %.3f× | %.2f%% | %.2f%% | %.2f× |\n", rows[sum - scores].name,
		       exp(sum->log_reserved / sum->workloads),
		       100 * sum->restarted / sum->workloads, 100 * sum->lost_time / sum->workloads,
		       exp(sum->log_throughput / sum->workloads));
	putchar('\n');
}

static int by_row(const void *left, const void *right)
{
	return mm_compare(((const struct task *)left)->row, ((const struct task *)right)->row);
}

static void replay_workload(struct tasks all, const struct options *options, struct score *sums)
{
	struct score own[MM_COUNT(rows)] = { 0 };
	struct outcome outcomes[MM_COUNT(rows)];
	struct tasks tasks;

	if (all.count <= options->first_task)
		return;
	qsort(all.list, all.count, sizeof(*all.list), by_row);
	tasks = (struct tasks){ all.list + options->first_task,
				mm_min(all.count - options->first_task, TASKS_PER_WORKLOAD) };
	for (size_t i = 0; i < MM_COUNT(rows); i++) {
		struct policy policy = { rows[i].lowers, rows[i].borrow_share,
					 options->members_before_sizing };

		outcomes[i] =
			run_on_full_nodes(tasks, policy, options->tasks_per_node, options->seed);
		add_outcome(&own[i], outcomes[i], outcomes[0]);
		add_outcome(&sums[i], outcomes[i], outcomes[0]);
	}
	if (options->shows_workloads)
		print_table(workload_name(tasks.list), own);
}

static uint32_t number_for(int option)
{
	char *end;
	unsigned long number = strtoul(optarg, &end, 10);

	if (end == optarg || *end || number > MAX_OPTION)
		errx(EXIT_FAILURE, "-%c is '%s'; expected a whole number from 0 to %d", option,
		     optarg, MAX_OPTION);
	return (uint32_t)number;
}

static struct options parse_options(int argc, char **argv)
{
	struct options options = { .tasks_per_node = 24, .seed = 1 };
	int option;

	while ((option = getopt(argc, argv, "a:f:n:s:v")) != -1) {
		if (option == 'a')
			options.members_before_sizing = number_for(option);
		else if (option == 'f')
			options.first_task = number_for(option);
		else if (option == 'n')
			options.tasks_per_node = number_for(option);
		else if (option == 's')
			options.seed = number_for(option);
		else if (option == 'v')
			options.shows_workloads = true;
		else
			errx(EXIT_FAILURE, USAGE);
	}
	if (optind == argc)
		errx(EXIT_FAILURE, USAGE);
	return options;
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct tasks tasks = read_traces(argv + optind);
	struct score sums[MM_COUNT(rows)] = { 0 };

	for (struct tasks rest = tasks; rest.count > 0;)
		replay_workload(take_group(&rest, same_workload), &options, sums);
	free(tasks.list);
	if (sums->workloads == 0)
		errx(EXIT_FAILURE, "no workload has more than %zu tasks", options.first_task);
	print_table("All workloads", sums);
	return 0;
}
