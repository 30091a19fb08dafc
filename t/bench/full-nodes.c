#include "full-nodes.h"

#include "../unit/replay.h"

#include "base/list.h"
#include "limits/lending.h"
#include "limits/retry.h"
#include "sizing/lowering.h"
#include "sizing/size.h"

#include <err.h>

#define NODES 2

struct kind {
	const struct task *first;
	struct mm_history history;
	uint64_t member_bytes; /* what its queued members ask for; 0 until they are sized */
	enum mm_obstacle obstacle; /* that they have met */
};

struct job {
	const struct task *task;
	struct kind *kind;
	double rise_seconds; /* into each attempt, when it needs its whole peak */
	uint64_t restarts;
	uint64_t retries;
	uint64_t rerun_bytes; /* 0 unless it waits for a rerun */
	/* The running attempt. */
	uint64_t request_bytes;
	uint64_t need_bytes;
	double start;
};

struct node {
	struct job **jobs;
	size_t count;
	uint64_t reserved_bytes;
};

struct cluster {
	struct policy policy;
	uint64_t node_bytes;
	struct node nodes[NODES];
	struct kind *kinds;
	struct job *jobs;
	size_t count;
	size_t started; /* at least once */
	size_t waiting_reruns;
	double now;
	uint64_t ends; /* of attempts; this orders a history, also within a second */
	struct outcome outcome;
};

static void *allocated(void *pointer)
{
	if (!pointer)
		err(EXIT_FAILURE, "cannot hold the jobs");
	return pointer;
}

static uint64_t limit_bytes(const struct cluster *cluster, const struct job *job)
{
	uint64_t share = cluster->policy.borrow_share;
	uint64_t bytes = job->task->typed_bytes;

	if (share != MM_UNLIMITED)
		bytes = mm_min(bytes, mm_scale_down(job->request_bytes, share, MM_FULL_SHARE));
	return mm_max(bytes, job->request_bytes);
}

/* On a site where only the history can stand in the way. */
static struct mm_lowering lowering_of(const struct cluster *cluster, const struct job *job)
{
	static const struct mm_spec spec = { .may_lower = true };
	static const struct mm_slurm_conf conf;
	const struct mm_site site = { .borrow_share = cluster->policy.borrow_share };
	const struct kind *kind = job->kind;
	uint64_t typed_bytes = job->task->typed_bytes;

	return mm_lowering_of(&(struct mm_lowering_facts){
		.spec = &spec,
		.site = &site,
		.conf = &conf,
		.history = &kind->history,
		.typed_bytes = typed_bytes,
		.request_bytes = kind->member_bytes ? kind->member_bytes : typed_bytes,
		.units = 1,
		.last_task_id = MM_UNKNOWN,
		.earlier = kind->obstacle,
		.may_requeue = true });
}

static struct mm_run run_of(const struct job *job)
{
	return complete_run(job->need_bytes, job->request_bytes, job->task->typed_bytes);
}

static uint64_t running_peak_bytes(const struct cluster *cluster, const struct kind *kind)
{
	uint64_t bytes = 0;

	for (const struct node *node = cluster->nodes; node < cluster->nodes + NODES; node++)
		for (size_t i = 0; i < node->count; i++)
			if (node->jobs[i]->kind == kind)
				bytes = mm_max(bytes, node->jobs[i]->need_bytes);
	return bytes;
}

static void size_members(const struct cluster *cluster, const struct job *ended)
{
	struct kind *kind = ended->kind;
	struct mm_run run = run_of(ended);
	struct mm_auto_size size = mm_auto_size(&kind->history, &run);
	struct mm_lowering lowering = lowering_of(cluster, ended);
	struct mm_member_facts facts = { run.typed_bytes, lowering.least_bytes,
					 running_peak_bytes(cluster, kind), run.request_bytes };

	if (size.run_count < cluster->policy.members_before_sizing)
		return;
	kind->obstacle = lowering.obstacle;
	kind->member_bytes = mm_member_size_bytes(
		&facts, size.bytes, kind->member_bytes ? kind->member_bytes : run.typed_bytes);
}

static uint64_t first_request_bytes(const struct cluster *cluster, const struct job *job)
{
	struct mm_run run = run_of(job);

	if (!cluster->policy.lowers)
		return run.typed_bytes;
	if (cluster->policy.members_before_sizing > 0)
		return job->kind->member_bytes ? job->kind->member_bytes : run.typed_bytes;
	return mm_known_or(mm_auto_size_submission(&job->kind->history, &run,
						   lowering_of(cluster, job).least_bytes,
						   cluster->node_bytes)
				   .bytes,
			   run.typed_bytes);
}

static void end_attempt(struct cluster *cluster, struct node *node, struct job *job,
			enum mm_run_kind kind)
{
	double seconds = cluster->now - job->start;
	struct mm_run run = run_of(job);
	size_t index = 0;

	while (node->jobs[index] != job)
		index++;
	node->jobs[index] = node->jobs[--node->count];
	node->reserved_bytes -= job->request_bytes;
	cluster->outcome.reserved_byte_seconds +=
		(double)mm_max(job->request_bytes, job->need_bytes) * seconds;
	run.job_id = job->task->row;
	run.restart_count = job->restarts;
	run.end_time = ++cluster->ends;
	run.seconds = (uint64_t)seconds;
	run.kind = kind;
	if (kind != MM_RUN_COMPLETE)
		run.state = kind == MM_RUN_KILLED ? MM_JOB_KILLED : MM_JOB_CANCELLED;
	mm_history_insert(&job->kind->history, &run);
	if (cluster->policy.members_before_sizing > 0)
		size_members(cluster, job);
}

static void requeue(struct cluster *cluster, struct job *job, uint64_t bytes)
{
	cluster->outcome.lost_seconds += cluster->now - job->start;
	cluster->outcome.restarted +=
		job->restarts == 0 && job->task->peak_bytes <= job->task->typed_bytes;
	job->restarts++;
	job->rerun_bytes = bytes;
	cluster->waiting_reruns++;
}

/* Every job is listed, since the plan stops none that is within its request. */
static void take_back(struct cluster *cluster, struct node *node)
{
	struct mm_node_memory memory = { .total_bytes = cluster->node_bytes,
					 .jobs_max_bytes = MM_UNLIMITED };
	struct mm_borrower *borrowers = allocated(calloc(node->count + 1, sizeof(*borrowers)));

	for (size_t i = 0; i < node->count; i++) {
		const struct job *job = node->jobs[i];

		memory.jobs_bytes += job->need_bytes;
		borrowers[i] = (struct mm_borrower){
			.request_bytes = job->request_bytes,
			.need_bytes = job->need_bytes,
			.age_ms = (uint64_t)(1000 * (cluster->now - job->start)),
			.nodes = 1,
		};
	}
	/* A rise is instant here, so it can pass the node's size. The excess must be freed too. */
	memory.available_bytes = mm_sub_sat(memory.total_bytes, memory.jobs_bytes);
	memory.used_cache_bytes = mm_sub_sat(memory.jobs_bytes, memory.total_bytes);
	mm_lending_plan(&memory, borrowers, node->count);
	/* Backwards, since the last job takes the place of one that ends. */
	for (size_t i = node->count; i-- > 0;) {
		struct job *job = node->jobs[i];

		if (!borrowers[i].must_stop)
			continue;
		end_attempt(cluster, node, job, MM_RUN_INCONCLUSIVE);
		requeue(cluster, job, job->task->typed_bytes);
	}
	free(borrowers);
}

/* A rerun keeps its place in the queue. NULL if the queue is empty. */
static struct job *head_of_queue(struct cluster *cluster)
{
	struct job *job = cluster->jobs;

	if (cluster->waiting_reruns == 0)
		return cluster->started < cluster->count ? job + cluster->started : NULL;
	while (job->rerun_bytes == 0)
		job++;
	return job;
}

static bool start_next(struct cluster *cluster)
{
	struct job *job = head_of_queue(cluster);
	struct node *node = cluster->nodes;
	uint64_t bytes;

	if (!job)
		return false;
	bytes = job->rerun_bytes ? job->rerun_bytes : first_request_bytes(cluster, job);
	bytes = mm_min(bytes, cluster->node_bytes);
	while (node->reserved_bytes + bytes > cluster->node_bytes)
		if (++node == cluster->nodes + NODES)
			return false;
	if (job->rerun_bytes)
		cluster->waiting_reruns--;
	else
		cluster->started++;
	job->rerun_bytes = 0;
	job->request_bytes = bytes;
	job->need_bytes = mm_min(job->task->peak_bytes, bytes);
	job->start = cluster->now;
	node->jobs[node->count++] = job;
	node->reserved_bytes += bytes;
	take_back(cluster, node);
	return true;
}

static bool has_risen(const struct job *job)
{
	return job->need_bytes == job->task->peak_bytes;
}

static double next_event_time(const struct job *job)
{
	return job->start + (has_risen(job) ? job->task->seconds : job->rise_seconds);
}

static void rise(struct cluster *cluster, struct node *node, struct job *job)
{
	uint64_t bytes = limit_bytes(cluster, job);

	job->need_bytes = mm_min(job->task->peak_bytes, bytes);
	if (has_risen(job)) {
		take_back(cluster, node);
		return;
	}
	end_attempt(cluster, node, job, MM_RUN_KILLED);
	requeue(cluster, job,
		mm_retry_after_kill_bytes(bytes, job->task->typed_bytes, ++job->retries));
}

/* Returns false if no job is running. */
static bool handle_next_event(struct cluster *cluster)
{
	struct node *where = NULL;
	struct job *job = NULL;

	for (struct node *node = cluster->nodes; node < cluster->nodes + NODES; node++) {
		for (size_t i = 0; i < node->count; i++) {
			if (!job || next_event_time(node->jobs[i]) < next_event_time(job)) {
				job = node->jobs[i];
				where = node;
			}
		}
	}
	if (!job)
		return false;
	cluster->now = next_event_time(job);
	if (has_risen(job))
		end_attempt(cluster, where, job, MM_RUN_COMPLETE);
	else
		rise(cluster, where, job);
	return true;
}

/* The list of kinds has room for one per task. */
static struct kind *kind_of(struct kind *kinds, const struct task *task)
{
	while (kinds->first && !same_kind(kinds->first, task))
		kinds++;
	kinds->first = task;
	return kinds;
}

static void submit(struct cluster *cluster, struct tasks tasks, uint32_t seed)
{
	unsigned short state[3] = { 1, (unsigned short)seed, (unsigned short)(seed >> 16) };
	struct outcome *outcome = &cluster->outcome;

	for (const struct task *task = tasks.list; task < tasks.list + tasks.count; task++) {
		cluster->jobs[cluster->count++] =
			(struct job){ .task = task,
				      .kind = kind_of(cluster->kinds, task),
				      .rise_seconds = erand48(state) * task->seconds };
		outcome->needed_byte_seconds += (double)task->peak_bytes * task->seconds;
		outcome->seconds += task->seconds;
		outcome->good_tasks += task->peak_bytes <= task->typed_bytes;
	}
}

static uint64_t node_bytes_for(struct tasks tasks, size_t tasks_per_node)
{
	uint64_t largest_bytes = 0;
	double mean_bytes = 0;

	for (const struct task *task = tasks.list; task < tasks.list + tasks.count; task++) {
		largest_bytes = mm_max(largest_bytes, mm_max(task->peak_bytes, task->typed_bytes));
		mean_bytes += (double)task->peak_bytes / (double)tasks.count;
	}
	return mm_max(largest_bytes, (uint64_t)(mean_bytes * (double)tasks_per_node));
}

struct outcome run_on_full_nodes(struct tasks tasks, struct policy policy, size_t tasks_per_node,
				 uint32_t seed)
{
	struct cluster cluster = { .policy = policy,
				   .node_bytes = node_bytes_for(tasks, tasks_per_node),
				   .kinds = allocated(calloc(tasks.count, sizeof(struct kind))),
				   .jobs = allocated(calloc(tasks.count, sizeof(struct job))) };

	for (size_t i = 0; i < NODES; i++)
		cluster.nodes[i].jobs = allocated(calloc(tasks.count, sizeof(struct job *)));
	submit(&cluster, tasks, seed);
	do {
		while (start_next(&cluster))
			continue;
	} while (handle_next_event(&cluster));
	cluster.outcome.last_end = cluster.now;
	for (size_t i = 0; i < NODES; i++)
		free(cluster.nodes[i].jobs);
	free(cluster.jobs);
	free(cluster.kinds);
	return cluster.outcome;
}
