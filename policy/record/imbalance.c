#include "record/imbalance.h"

#include "base/text.h"
#include "record/loan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_RANKS 3
#define LEAST_GAP_BYTES (64 * MM_MIB)

struct rank {
	const struct mm_task_record *task;
	const struct mm_node_record *node;
};

/* Shared pages are left out: they go to whichever rank touched them first. */
static uint64_t own_bytes(struct rank rank)
{
	return rank.task->private_bytes + rank.task->kernel_bytes;
}

static int by_step_then_size(const void *left, const void *right)
{
	const struct rank *a = left;
	const struct rank *b = right;
	int order = strcmp(a->task->step, b->task->step);

	return order ? order : mm_compare(own_bytes(*a), own_bytes(*b));
}

/* Of all but the last. */
static uint64_t median_bytes(const struct rank *ranks, size_t count)
{
	return (own_bytes(ranks[(count - 2) / 2]) + own_bytes(ranks[(count - 1) / 2])) / 2;
}

static bool stands_out(struct rank rank, uint64_t median)
{
	uint64_t least_gap =
		mm_max(LEAST_GAP_BYTES, mm_known_or(mm_node_allowed_bytes(rank.node), 0) / 50);

	return own_bytes(rank) >= median + mm_max(median, least_gap);
}

/* 0 unless a few ranks stand out: many large ones are a second program, not an imbalance. */
static uint64_t gap_bytes(const struct rank *ranks, size_t count)
{
	uint64_t median;

	if (count < LEAST_RANKS)
		return 0;
	median = median_bytes(ranks, count);
	if (!stands_out(ranks[count - 1], median) ||
	    stands_out(ranks[count - 1 - mm_max(count / 4, 1)], median))
		return 0;
	return own_bytes(ranks[count - 1]) - median;
}

static void describe(const struct rank *ranks, size_t count, struct mm_finding *finding)
{
	const struct mm_task_record *task = ranks[count - 1].task;

	*finding = mm_finding_blank(MM_IMBALANCE, ranks[count - 1].node->name);
	MM_COPY(finding->step, task->step);
	finding->rank = task->rank;
	finding->private_bytes = task->private_bytes;
	finding->shared_bytes = task->shared_bytes;
	finding->kernel_bytes = task->kernel_bytes;
	finding->bytes = task->private_bytes + task->shared_bytes + task->kernel_bytes;
	MM_FORMAT(finding->text,
		  "imbalance: rank %" PRIu64
		  " of step %s on %s used %s; the median of the other %zu ranks is %s",
		  task->rank, task->step, finding->node,
		  mm_size_human(own_bytes(ranks[count - 1])).text, count - 1,
		  mm_size_human(median_bytes(ranks, count)).text);
	mm_finding_add(finding, "private %s, kernel and sockets %s",
		       mm_size_human(task->private_bytes).text,
		       mm_size_human(task->kernel_bytes).text);
	if (task->shared_bytes >= MM_MIB)
		mm_finding_add(finding, "not counted: %s of shared memory that it touched first",
			       mm_size_human(task->shared_bytes).text);
}

static bool is_split(const struct mm_task_record *task)
{
	return task->private_bytes != MM_UNKNOWN && task->shared_bytes != MM_UNKNOWN &&
	       task->kernel_bytes != MM_UNKNOWN;
}

bool mm_imbalance_find(const struct mm_node_record *nodes, size_t node_count,
		       struct mm_finding *finding)
{
	uint64_t widest_bytes = 0;
	struct rank *ranks;
	size_t count = 0;

	for (size_t i = 0; i < node_count; i++)
		count += nodes[i].task_count;
	ranks = count < LEAST_RANKS ? NULL : calloc(count, sizeof(*ranks));
	if (!ranks)
		return false;
	count = 0;
	for (size_t i = 0; i < node_count; i++)
		for (size_t k = 0; k < nodes[i].task_count; k++)
			if (is_split(&nodes[i].tasks[k]))
				ranks[count++] = (struct rank){ &nodes[i].tasks[k], &nodes[i] };
	qsort(ranks, count, sizeof(*ranks), by_step_then_size);
	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count && strcmp(ranks[first].task->step, ranks[end].task->step) == 0)
			continue;
		if (gap_bytes(ranks + first, end - first) > widest_bytes) {
			widest_bytes = gap_bytes(ranks + first, end - first);
			describe(ranks + first, end - first, finding);
		}
		first = end;
	}
	free(ranks);
	return widest_bytes > 0;
}
