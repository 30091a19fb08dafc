#include "measure/per-command.h"

#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ANCESTORS 32
#define LEAST_COMMAND_BYTES MM_MIB
/* Every job has some of these kinds, in Slurm's own processes. */
#define LEAST_OTHER_BYTES (6 * MM_MIB)
/* More than an interpreter that has loaded nothing. */
#define MAX_HELPER_BYTES (16 * MM_MIB)
/* From a fork to its exec, on a busy node. */
#define MAX_BARE_MS 200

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
	       (parent && child->name.lacks_script && mm_skip_prefix(child->name.text, "py") &&
		mm_skip_prefix(parent->name.text, "py"));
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
		processes[i].is_worker = first != &processes[i];
		if (processes[i].is_worker)
			processes[i].name = first->name;
	}
}

static void mark_forks(struct mm_process_info *processes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct mm_process_info *parent =
			mm_process_parent(processes, count, &processes[i]);

		if (!mm_process_is_fork_of(&processes[i], parent))
			continue;
		processes[i].is_bare_fork =
			processes[i].age_ms < MAX_BARE_MS &&
			processes[i].private_bytes < parent->private_bytes + MM_MIB;
		/* A fork server is started like a worker, but holds what its forks share. */
		if (!parent->is_forked && !processes[i].is_bare_fork)
			processes[parent - processes].is_worker = false;
	}
}

/* Such as multiprocessing's resource tracker: there is one, however many workers there are. */
static void unmark_helpers(struct mm_process_info *processes, size_t count)
{
	uint64_t largest_bytes = 0;

	for (size_t i = 0; i < count; i++)
		if (processes[i].is_worker)
			largest_bytes = mm_max(largest_bytes, processes[i].private_bytes);
	for (size_t i = 0; i < count; i++)
		if (!processes[i].is_forked &&
		    processes[i].private_bytes < mm_min(largest_bytes / 2, MAX_HELPER_BYTES))
			processes[i].is_worker = false;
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
	mark_forks(processes, count);
	qsort(processes, count, sizeof(*processes), by_name_then_pid);
	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count &&
		    strcmp(processes[first].name.text, processes[end].name.text) == 0)
			continue;
		unmark_helpers(processes + first, end - first);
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
static struct mm_command_memory memory_of(const struct mm_process_group *group)
{
	const struct mm_process_info *largest = group->processes;
	struct mm_command_memory memory = { .pids = { largest->pid,
						      largest[group->count - 1].pid } };

	for (size_t i = 0; i < group->count; i++) {
		const struct mm_process_info *process = &group->processes[i];

		memory.process_count += !process->is_bare_fork;
		memory.bytes += process->table_bytes;
		memory.untouched_bytes += process->untouched_bytes;
		memory.age_ms = mm_max(memory.age_ms, process->age_ms);
		memory.mark_bytes = mm_max(memory.mark_bytes, process->mark_bytes);
		if (process->private_bytes > largest->private_bytes)
			largest = process;
	}
	memory.largest_pid = largest->pid;
	memory.largest_bytes = largest->private_bytes;
	MM_COPY(memory.name, largest->name.text);
	MM_COPY(memory.comm, largest->comm);
	return memory;
}

/* The others' pages would stay without the workers, whether or not those share them. */
static void count_workers(const struct mm_process_group *group, uint64_t private_bytes,
			  struct mm_command_memory *memory)
{
	uint64_t table_bytes = 0;

	for (const struct mm_process_info *process = group->processes;
	     process < group->processes + group->count; process++) {
		if (process->is_bare_fork)
			continue;
		if (process->is_worker) {
			memory->worker_count++;
			table_bytes += process->table_bytes;
		} else {
			private_bytes = mm_sub_sat(private_bytes,
						   process->private_bytes + process->huge_bytes);
		}
	}
	memory->workers_bytes = memory->worker_count > 0 ? private_bytes + table_bytes : 0;
}

static uint64_t weight_of(const struct mm_command_memory *memory)
{
	return mm_max(memory->bytes, memory->mark_bytes);
}

static void keep_if_large(struct mm_per_command *per_command, struct mm_command_memory memory)
{
	size_t at = per_command->count;

	if (weight_of(&memory) < LEAST_COMMAND_BYTES)
		return;
	for (; at > 0 && weight_of(&per_command->list[at - 1]) < weight_of(&memory); at--)
		if (at < MM_MAX_PER_COMMAND)
			per_command->list[at] = per_command->list[at - 1];
	if (at < MM_MAX_PER_COMMAND)
		per_command->list[at] = memory;
	per_command->count = mm_min(per_command->count + 1, MM_MAX_PER_COMMAND);
}

static void add_other(struct mm_per_command *per_command, const char *name, uint64_t bytes)
{
	struct mm_command_memory memory = { .bytes = bytes, .age_ms = per_command->time_ms };

	MM_COPY(memory.name, name);
	if (bytes >= LEAST_OTHER_BYTES && !mm_per_command_find(per_command, name))
		keep_if_large(per_command, memory);
}

void mm_per_command_divide(const struct mm_process_group *groups, size_t count, struct mm_parts job,
			   uint64_t private_bytes, struct mm_per_command *per_command)
{
	uint64_t repeated = repeated_bytes(groups, count, private_bytes);

	per_command->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct mm_command_memory memory = memory_of(&groups[i]);
		uint64_t shared_bytes = mm_min(groups[i].shared_bytes, job.shared_bytes);
		uint64_t own_bytes = least_private_bytes(&groups[i], repeated);

		job.kernel_bytes = mm_sub_sat(job.kernel_bytes, memory.bytes);
		job.shared_bytes -= shared_bytes;
		memory.bytes += own_bytes + shared_bytes;
		count_workers(&groups[i], own_bytes, &memory);
		keep_if_large(per_command, memory);
	}
	add_other(per_command, MM_TMPFS_FILES, job.shared_bytes);
	add_other(per_command, MM_LOCKED_FILES, job.locked_file_bytes);
	add_other(per_command, MM_KERNEL_MEMORY, job.kernel_bytes);
	mm_per_command_fit(per_command);
}

bool mm_per_command_follow(struct mm_per_command *per_command,
			   const struct mm_process_info *process, struct mm_need_sample now)
{
	struct mm_command_memory *memory = per_command->list;
	uint64_t bytes = process->private_bytes + process->table_bytes;

	/* exec resets the high-water mark. */
	if (strcmp(process->comm, memory->comm) != 0 ||
	    process->mark_bytes + MM_MIB < memory->mark_bytes ||
	    mm_max(bytes, now.need_bytes) - mm_min(bytes, now.need_bytes) >= LEAST_OTHER_BYTES)
		return false;
	memory->bytes = mm_min(bytes, now.need_bytes);
	memory->largest_bytes = process->private_bytes;
	memory->mark_bytes = process->mark_bytes;
	memory->untouched_bytes = process->untouched_bytes;
	memory->age_ms += mm_sub_sat(now.time_ms, per_command->time_ms);
	per_command->began = now;
	per_command->time_ms = now.time_ms;
	per_command->need_bytes = now.need_bytes;
	per_command->faulted_bytes = now.faulted_bytes;
	/* It may have forked. */
	per_command->is_rough = true;
	return true;
}

const struct mm_command_memory *mm_per_command_find(const struct mm_per_command *per_command,
						    const char *name)
{
	for (size_t i = 0; i < per_command->count; i++)
		if (strcmp(per_command->list[i].name, name) == 0)
			return &per_command->list[i];
	return NULL;
}

uint64_t mm_per_command_total_bytes(const struct mm_per_command *per_command)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < per_command->count; i++)
		bytes += per_command->list[i].bytes;
	return bytes;
}

uint64_t mm_per_command_untouched_bytes(const struct mm_per_command *per_command)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < per_command->count; i++)
		bytes += per_command->list[i].untouched_bytes;
	return bytes;
}

void mm_per_command_fit(struct mm_per_command *per_command)
{
	uint64_t total_bytes = mm_per_command_total_bytes(per_command);

	for (size_t i = 0; total_bytes > per_command->need_bytes && i < per_command->count; i++) {
		struct mm_command_memory *memory = &per_command->list[i];

		memory->bytes = mm_scale_down(memory->bytes, per_command->need_bytes, total_bytes);
		memory->workers_bytes =
			mm_scale_down(memory->workers_bytes, per_command->need_bytes, total_bytes);
	}
}
