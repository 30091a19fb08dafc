#include "measure/per-command.h"

#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ANCESTORS 32
#define LEAST_COMMAND_BYTES MM_MIB
/* Every job has some of these kinds, in Slurm's own processes. */
#define LEAST_OTHER_BYTES (6 * MM_MIB)

static int by_pid(const void *pid, const void *process)
{
	return mm_compare(*(const uint64_t *)pid, ((const struct mm_process_info *)process)->pid);
}

static int by_name_then_pid(const void *left, const void *right)
{
	const struct mm_process_info *a = left;
	const struct mm_process_info *b = right;
	int order = strcmp(a->name.text, b->name.text);

	return order ? order : mm_compare(a->pid, b->pid);
}

const struct mm_process_info *mm_process_parent(const struct mm_process_info *processes,
						size_t count, const struct mm_process_info *child)
{
	return bsearch(&child->parent_pid, processes, count, sizeof(*processes), by_pid);
}

bool mm_process_is_fork_of(const struct mm_process_info *child,
			   const struct mm_process_info *parent)
{
	return parent && child->is_forked && child->image == parent->image;
}

/* Python's multiprocessing may start its workers as `python3 -c CODE`. */
static bool is_worker_of(const struct mm_process_info *child, const struct mm_process_info *parent)
{
	return mm_process_is_fork_of(child, parent) ||
	       (parent && child->name.lacks_script && strncmp(child->name.text, "py", 2) == 0 &&
		strncmp(parent->name.text, "py", 2) == 0);
}

static void name_workers(struct mm_process_info *processes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct mm_process_info *first = &processes[i];

		for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
			const struct mm_process_info *parent =
				mm_process_parent(processes, count, first);

			if (!is_worker_of(first, parent))
				break;
			first = parent;
		}
		if (first != &processes[i])
			processes[i].name = first->name;
	}
}

static struct mm_process_group group_of(const struct mm_process_info *processes, size_t count)
{
	struct mm_process_group group = { .processes = processes, .count = count };
	uint64_t *range = group.private_range_bytes;
	uint64_t unshared_bytes = 0;

	for (const struct mm_process_info *process = processes; process < processes + count;
	     process++) {
		/* After exec, a process shares private pages only with its own forks. */
		unshared_bytes += process->is_forked ? 0 : process->private_bytes;
		range[0] = mm_max(range[0], process->private_bytes + process->huge_bytes);
		range[1] += process->private_bytes + process->huge_bytes;
		group.shared_bytes += process->shared_bytes;
	}
	range[0] = mm_max(range[0], unshared_bytes);
	return group;
}

size_t mm_processes_group(struct mm_process_info *processes, size_t count,
			  struct mm_process_group *groups)
{
	size_t group_count = 0;

	if (count == 0)
		return 0;
	name_workers(processes, count);
	qsort(processes, count, sizeof(*processes), by_name_then_pid);
	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count &&
		    strcmp(processes[first].name.text, processes[end].name.text) == 0)
			continue;
		groups[group_count++] = group_of(processes + first, end - first);
		first = end;
	}
	return group_count;
}

/* The job's total counts each page once, so any more in the processes' sum is counted twice. */
static uint64_t repeated_bytes(const struct mm_process_group *groups, size_t count,
			       uint64_t private_bytes)
{
	uint64_t sum_bytes = 0;

	for (size_t i = 0; i < count; i++)
		sum_bytes += groups[i].private_range_bytes[1];
	return mm_sub_sat(sum_bytes, private_bytes);
}

static uint64_t least_private_bytes(const struct mm_process_group *group, uint64_t repeated)
{
	return mm_max(group->private_range_bytes[0],
		      mm_sub_sat(group->private_range_bytes[1], repeated));
}

uint64_t mm_groups_doubt_bytes(const struct mm_process_group *groups, size_t count,
			       uint64_t private_bytes)
{
	uint64_t repeated = repeated_bytes(groups, count, private_bytes);
	uint64_t unassigned_bytes = 0;

	for (size_t i = 0; i < count; i++)
		unassigned_bytes += mm_sub_sat(groups[i].private_range_bytes[1],
					       least_private_bytes(&groups[i], repeated));
	return mm_sub_sat(unassigned_bytes, repeated);
}

/* Without its private and shared pages. */
static struct mm_share share_of(const struct mm_process_group *group)
{
	const struct mm_process_info *largest = group->processes;
	struct mm_share share = { .process_count = group->count,
				  .pids = { largest->pid, largest[group->count - 1].pid } };

	for (size_t i = 0; i < group->count; i++) {
		const struct mm_process_info *process = &group->processes[i];

		share.bytes += process->table_bytes;
		share.age_ms = mm_max(share.age_ms, process->age_ms);
		share.mark_bytes = mm_max(share.mark_bytes, process->mark_bytes);
		if (process->private_bytes > largest->private_bytes)
			largest = process;
	}
	share.largest_pid = largest->pid;
	share.largest_bytes = largest->private_bytes;
	MM_COPY(share.name, largest->name.text);
	MM_COPY(share.comm, largest->comm);
	return share;
}

static uint64_t weight_of(const struct mm_share *share)
{
	return mm_max(share->bytes, share->mark_bytes);
}

static void keep_if_large(struct mm_shares *shares, struct mm_share share)
{
	size_t at = shares->count;

	if (weight_of(&share) < LEAST_COMMAND_BYTES)
		return;
	for (; at > 0 && weight_of(&shares->list[at - 1]) < weight_of(&share); at--)
		if (at < MM_MAX_SHARES)
			shares->list[at] = shares->list[at - 1];
	if (at < MM_MAX_SHARES)
		shares->list[at] = share;
	shares->count = mm_min(shares->count + 1, MM_MAX_SHARES);
}

static void add_other(struct mm_shares *shares, const char *name, uint64_t bytes)
{
	struct mm_share share = { .bytes = bytes, .age_ms = shares->time_ms };

	MM_COPY(share.name, name);
	if (bytes >= LEAST_OTHER_BYTES && !mm_share_named(shares, name))
		keep_if_large(shares, share);
}

void mm_shares_divide(const struct mm_process_group *groups, size_t count, struct mm_parts job,
		      uint64_t private_bytes, struct mm_shares *shares)
{
	uint64_t repeated = repeated_bytes(groups, count, private_bytes);

	shares->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct mm_share share = share_of(&groups[i]);
		uint64_t shared_bytes = mm_min(groups[i].shared_bytes, job.shared_bytes);

		job.kernel_bytes = mm_sub_sat(job.kernel_bytes, share.bytes);
		job.shared_bytes -= shared_bytes;
		share.bytes += least_private_bytes(&groups[i], repeated) + shared_bytes;
		keep_if_large(shares, share);
	}
	add_other(shares, MM_TMPFS_FILES, job.shared_bytes);
	add_other(shares, MM_LOCKED_FILES, job.locked_file_bytes);
	add_other(shares, MM_KERNEL_MEMORY, job.kernel_bytes);
	mm_shares_fit(shares);
}

bool mm_shares_follow(struct mm_shares *shares, const struct mm_process_info *process,
		      struct mm_need_sample now)
{
	struct mm_share *share = shares->list;
	uint64_t bytes = process->private_bytes + process->table_bytes;

	/* exec resets the high-water mark. */
	if (strcmp(process->comm, share->comm) != 0 ||
	    process->mark_bytes + MM_MIB < share->mark_bytes ||
	    mm_max(bytes, now.need_bytes) - mm_min(bytes, now.need_bytes) >= LEAST_OTHER_BYTES)
		return false;
	share->bytes = mm_min(bytes, now.need_bytes);
	share->largest_bytes = process->private_bytes;
	share->mark_bytes = process->mark_bytes;
	share->age_ms += mm_sub_sat(now.time_ms, shares->time_ms);
	shares->began = now;
	shares->time_ms = now.time_ms;
	shares->need_bytes = now.need_bytes;
	shares->faulted_bytes = now.faulted_bytes;
	/* It may have forked. */
	shares->is_rough = true;
	return true;
}

const struct mm_share *mm_share_named(const struct mm_shares *shares, const char *name)
{
	for (size_t i = 0; i < shares->count; i++)
		if (strcmp(shares->list[i].name, name) == 0)
			return &shares->list[i];
	return NULL;
}

uint64_t mm_shares_total_bytes(const struct mm_shares *shares)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < shares->count; i++)
		bytes += shares->list[i].bytes;
	return bytes;
}

void mm_shares_fit(struct mm_shares *shares)
{
	uint64_t total_bytes = mm_shares_total_bytes(shares);

	for (size_t i = 0; total_bytes > shares->need_bytes && i < shares->count; i++)
		shares->list[i].bytes =
			mm_scale_down(shares->list[i].bytes, shares->need_bytes, total_bytes);
}
