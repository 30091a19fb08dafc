/*
 * trace-replay FILE...: what five rules for --mem would have cost on recorded tasks.
 * docs/benchmarks.md has the format and the method.
 */
#include "../unit/replay.h"
#include "traces.h"

#include "sizing/setbacks.h"
#include "sizing/size.h"

#include <err.h>
#include <stdio.h>

#define MIN_RUNS_FOR_PEERS 3

enum trace_rule { BY_USER, BY_VPA, BY_TOVAR, BY_ADVISE, BY_AUTO, TRACE_RULES };

/* Sums over one workload. */
struct totals {
	double reserved_byte_seconds;
	double needed_byte_seconds;
	double seconds;
	double lost_seconds;
	double killed;
	double over_three;
	double warned;
	double self_sizing;
};

/* Ratios for one workload, or their means. */
struct score {
	double log_reserved;
	double killed;
	double over_three;
	double lost_time;
	double warned;
	double self_sizing;
};

/* How one task is run. */
struct plan {
	enum trace_rule rule;
	struct mm_auto_size size;
	uint64_t fallback_bytes; /* the request after a kill below it; 0 if the rule has none */
};

static uint64_t highest_peak_bytes(const struct mm_run *runs, size_t count)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes = mm_max(bytes, runs[i].peak_bytes);
	return bytes;
}

/* The peak that would have reserved least, had each run above it been repeated at the highest. */
static uint64_t least_waste_bytes(const struct mm_run *runs, size_t count)
{
	uint64_t highest_bytes = highest_peak_bytes(runs, count);
	uint64_t best_bytes = 0;
	double least_cost = INFINITY;

	for (size_t i = 0; i < count; i++) {
		uint64_t bytes = runs[i].peak_bytes;
		double cost = 0;

		for (const struct mm_run *past = runs; past < runs + count; past++)
			cost += (double)past->seconds *
				(double)(bytes + (past->peak_bytes > bytes ? highest_bytes : 0));
		if (cost < least_cost) {
			least_cost = cost;
			best_bytes = bytes;
		}
	}
	return best_bytes;
}

/* MM_UNKNOWN leaves the user's request. */
static uint64_t peer_bytes(enum trace_rule rule, const struct mm_run *runs, size_t count)
{
	if (rule == BY_USER || count < (rule == BY_ADVISE ? 1 : MIN_RUNS_FOR_PEERS))
		return MM_UNKNOWN;
	if (rule == BY_TOVAR)
		return least_waste_bytes(runs, mm_min(count, MM_MAX_RUNS));
	return request_by_rule(rule == BY_VPA ? PERCENTILE : OURS, runs, count, MM_UNKNOWN);
}

static uint64_t after_kill_bytes(const struct task *task, const struct plan *plan, uint64_t bytes,
				 uint64_t retry)
{
	if (plan->rule == BY_AUTO)
		return mm_retry_after_kill_bytes(bytes, task->typed_bytes, retry);
	return plan->fallback_bytes > bytes ? plan->fallback_bytes :
					      mm_advise_after_kill_bytes(bytes);
}

/* Returns the request with which the task succeeds. */
static uint64_t run_task(const struct task *task, const struct plan *plan, struct totals *totals)
{
	uint64_t bytes = mm_known_or(plan->size.bytes, task->typed_bytes);
	uint64_t warn_bytes = plan->size.warn_share > 0 ?
				      mm_scale_down(bytes, plan->size.warn_share, MM_FULL_SHARE) :
				      bytes / 10 * 9;
	uint64_t retries = 0;

	for (; bytes < task->peak_bytes; bytes = after_kill_bytes(task, plan, bytes, ++retries))
		totals->reserved_byte_seconds += (double)bytes * task->seconds;
	totals->reserved_byte_seconds += (double)bytes * task->seconds;
	totals->needed_byte_seconds += (double)task->peak_bytes * task->seconds;
	totals->seconds += task->seconds;
	totals->lost_seconds += (double)retries * task->seconds;
	totals->killed += retries > 0;
	totals->over_three += retries >= 3;
	totals->warned += retries == 0 && task->peak_bytes >= warn_bytes;
	return bytes;
}

static struct mm_auto_size auto_size(const struct mm_history *kept, uint64_t typed_bytes,
				     struct totals *totals)
{
	const struct mm_run job = { .least_units = 1, .typed_bytes = typed_bytes };

	totals->self_sizing += mm_peak_follows_request(kept->entries, kept->count, typed_bytes);
	return mm_auto_size(kept, &job);
}

/* A task sees the runs that started at least `at_once` places before it. */
static void replay_kind(struct tasks kind, enum trace_rule rule, size_t at_once,
			struct totals *totals)
{
	struct mm_run *runs = calloc(kind.count, sizeof(*runs));
	struct mm_history kept = { .count = 0 };

	if (!runs)
		err(EXIT_FAILURE, "cannot hold the runs");
	for (size_t i = 0; i < kind.count; i++) {
		const struct task *task = &kind.list[i];
		size_t seen = mm_sub_sat(i + 1, at_once);
		const struct mm_run *history = runs + kind.count - seen;
		struct plan plan = { .rule = rule };

		if (rule == BY_AUTO && seen > 0) {
			mm_history_insert(&kept, history);
			plan.size = auto_size(&kept, task->typed_bytes, totals);
		} else {
			plan.size.bytes = peer_bytes(rule, history, seen);
		}
		if (rule == BY_TOVAR)
			plan.fallback_bytes =
				highest_peak_bytes(history, mm_min(seen, MM_MAX_RUNS));
		runs[kind.count - 1 - i] = complete_run(
			task->peak_bytes, run_task(task, &plan, totals), task->typed_bytes);
		runs[kind.count - 1 - i].seconds = (uint64_t)task->seconds;
		runs[kind.count - 1 - i].job_id = runs[kind.count - 1 - i].end_time = i;
	}
	free(runs);
}

static struct score replay_workload(struct tasks rest, enum trace_rule rule, size_t at_once)
{
	double count = (double)rest.count;
	struct totals totals = { 0 };

	while (rest.count > 0)
		replay_kind(take_group(&rest, same_kind), rule, at_once, &totals);
	return (struct score){
		.log_reserved = log(totals.reserved_byte_seconds / totals.needed_byte_seconds),
		.killed = totals.killed / count,
		.over_three = totals.over_three / count,
		.lost_time = totals.lost_seconds / totals.seconds,
		.warned = totals.warned / count,
		.self_sizing = totals.self_sizing / count,
	};
}

static void add_score(struct score *sum, struct score score)
{
	sum->log_reserved += score.log_reserved;
	sum->killed += score.killed;
	sum->over_three += score.over_three;
	sum->lost_time += score.lost_time;
}

static void print_score(const char *name, struct score sum, double workloads)
{
	printf("| %s | %.3f× | %.2f%% | %.2f%% | %.2f%% |", name, exp(sum.log_reserved / workloads),
	       100 * sum.killed / workloads, 100 * sum.over_three / workloads,
	       100 * sum.lost_time / workloads);
}

static void print_rules(struct tasks all, size_t at_once)
{
	static const char *const names[] = { "The user's request", "VPA: 90th percentile + 15%",
					     "Tovar et al.: least waste", "`mem-model advise`",
					     "`auto`" };

	printf("| %zu at a time | Reserved over needed | Killed | Over three attempts "
	       "| Lost run time |\n|---|---|---|---|---|\n",
	       at_once);
	for (enum trace_rule rule = 0; rule < TRACE_RULES; rule++) {
		struct score sum = { 0 };
		double workloads = 0;

		for (struct tasks rest = all; rest.count > 0; workloads++)
			add_score(&sum,
				  replay_workload(take_group(&rest, same_workload), rule, at_once));
		print_score(names[rule], sum, workloads);
		putchar('\n');
	}
	putchar('\n');
}

static void print_workloads(struct tasks rest)
{
	puts("| `auto`, 1 at a time | Reserved | Killed | Over three | Lost time | Warned "
	     "| Self-sizing |\n|---|---|---|---|---|---|---|");
	while (rest.count > 0) {
		struct tasks workload = take_group(&rest, same_workload);
		struct score score = replay_workload(workload, BY_AUTO, 1);

		print_score(workload_name(workload.list), score, 1);
		printf(" %.2f%% | %.2f%% |\n", 100 * score.warned, 100 * score.self_sizing);
	}
}

int main(int argc, char **argv)
{
	struct tasks tasks;

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: trace-replay FILE...");
	tasks = read_traces(argv + 1);
	print_rules(tasks, 1);
	print_rules(tasks, 32);
	print_workloads(tasks);
	free(tasks.list);
	return 0;
}
