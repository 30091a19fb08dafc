#include "monitor/sample/processes.h"

#include "base/units.h"
#include "cgroup/members.h"
#include "cgroup/reader.h"
#include "clock.h"
#include "host/processes.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Within the least tolerance for a command. */
#define SMALL_BYTES (4 * MM_MIB)

struct mm_process_sums mm_processes_sum(const struct mm_processes *processes)
{
	struct mm_process_sums sums = { .count = processes->count,
					.address_limit_bytes = MM_UNLIMITED };

	for (size_t i = 0; i < processes->count; i++) {
		const struct mm_process_info *process = &processes->list[i];
		struct rlimit limit;

		sums.resident_bytes += process->resident_bytes;
		sums.virtual_bytes =
			mm_min(sums.virtual_bytes + process->virtual_bytes, MM_KIB * MM_TIB);
		sums.hugetlb_bytes += process->huge_bytes;
		sums.top_resident_bytes =
			mm_max(sums.top_resident_bytes, process->top_resident_bytes);
		sums.top_virtual_bytes = mm_max(sums.top_virtual_bytes, process->top_virtual_bytes);
		if (prlimit((pid_t)process->pid, RLIMIT_AS, NULL, &limit) == 0)
			sums.address_limit_bytes = mm_min(sums.address_limit_bytes, limit.rlim_cur);
	}
	sums.mapped_file_bytes = mm_mapped_resident_bytes(processes->list, processes->count);
	if (sums.hugetlb_bytes > 0) {
		sums.hugetlb_bytes = mm_min(sums.hugetlb_bytes, mm_node_hugetlb_bytes());
		sums.charges_hugetlb = mm_cgroup_charges_hugetlb();
	}
	return sums;
}

static uint64_t need_of(const struct mm_sample *sample)
{
	return sample->private_bytes + sample->swap_bytes + sample->shared_bytes +
	       sample->locked_file_bytes + sample->kernel_bytes;
}

/* What the job had both before and after its processes were read. */
static struct mm_parts lasting_parts(const struct mm_sample *a, const struct mm_sample *b)
{
	return (struct mm_parts){
		.private_bytes = mm_min(a->private_bytes, b->private_bytes),
		.swap_bytes = mm_min(a->swap_bytes, b->swap_bytes),
		.shared_bytes = mm_min(a->shared_bytes, b->shared_bytes),
		.locked_file_bytes = mm_min(a->locked_file_bytes, b->locked_file_bytes),
		.kernel_bytes = mm_min(a->kernel_bytes, b->kernel_bytes),
	};
}

static uint64_t width_of(const struct mm_process_group *group)
{
	return group->private_range_bytes[1] - group->private_range_bytes[0];
}

/* The group's private pages, each once; MM_UNKNOWN if it fails or stops. */
static uint64_t walk(const struct mm_process_group *group, const volatile bool *must_stop)
{
	uint64_t sum_bytes = 0;

	for (size_t i = 0; i < group->count; i++) {
		uint64_t bytes =
			*must_stop ? MM_UNKNOWN :
				     mm_process_read_proportional_bytes(group->processes[i].pid);

		if (bytes == MM_UNKNOWN)
			return MM_UNKNOWN;
		sum_bytes += bytes;
	}
	return sum_bytes;
}

/* The job's total then settles the group that is left, so that is the one with the widest range. */
static uint64_t walk_all_but_one(struct mm_process_group *groups, size_t count,
				 const volatile bool *must_stop)
{
	const struct mm_process_group *widest = groups;
	uint64_t walked_bytes = 0;

	for (size_t i = 0; i < count; i++)
		if (width_of(&groups[i]) > width_of(widest))
			widest = &groups[i];
	for (struct mm_process_group *group = groups; group < groups + count; group++) {
		uint64_t *range = group->private_range_bytes;
		uint64_t bytes;

		if (group == widest || width_of(group) < MM_MIB ||
		    walked_bytes + range[1] > MM_MAX_WALKED_BYTES)
			continue;
		walked_bytes += range[1];
		bytes = walk(group, must_stop);
		if (bytes != MM_UNKNOWN)
			range[0] = range[1] = mm_max(bytes, range[0]);
	}
	return walked_bytes;
}

static void divide(const struct mm_per_command_request *request, struct mm_processes *processes,
		   struct mm_parts job, struct mm_process_group *groups,
		   struct mm_per_command_reply *reply)
{
	size_t count = mm_processes_group(processes->list, processes->count, groups);
	uint64_t private_bytes = job.private_bytes + job.swap_bytes;
	bool has_forks = false;

	for (struct mm_process_group *group = groups; group < groups + count; group++) {
		has_forks |= width_of(group) >= SMALL_BYTES;
		if (mm_min(group->shared_bytes, job.shared_bytes) >= SMALL_BYTES)
			group->shared_bytes =
				mm_min(group->shared_bytes,
				       mm_mapped_unnamed_bytes(group->processes, group->count));
	}
	if (processes->is_incomplete) {
		/* What the exiting process still holds must not go to another command. */
		private_bytes = 0;
		reply->per_command.is_rough = has_forks;
	} else if (mm_groups_doubt_bytes(groups, count, private_bytes) > SMALL_BYTES) {
		if (request->may_walk_tables)
			reply->walked_bytes = walk_all_but_one(groups, count, request->is_near_max);
		reply->per_command.is_rough = !request->may_walk_tables || *request->is_near_max;
	}
	mm_per_command_divide(groups, count, job, private_bytes, &reply->per_command);
}

bool mm_per_command_read(const struct mm_per_command_request *request,
			 const struct mm_processes *processes, struct mm_per_command_reply *reply)
{
	/* Grouping renames and reorders them. */
	struct mm_processes copy = { calloc(processes->count + 1, sizeof(*copy.list)),
				     processes->count, processes->is_incomplete };
	struct mm_process_group *groups = calloc(copy.count + 1, sizeof(*groups));
	struct mm_sample after = { 0 };
	bool has_read = copy.list && groups && mm_stat_read(request->cgroup, &after) == 0;
	uint64_t listed_bytes = need_of(&request->before);
	/* Before Linux 6.13, memory.stat does not list the huge pages that are charged. */
	uint64_t huge_bytes = after.hugetlb_bytes + mm_sub_sat(request->need_bytes, listed_bytes);

	*reply = (struct mm_per_command_reply){
		.per_command = { .time_ms = mm_now_ms() - request->origin_ms,
				 .need_bytes = request->need_bytes +
					       mm_sub_sat(need_of(&after), listed_bytes),
				 .faulted_bytes = after.faulted_bytes,
				 .process_count = copy.count }
	};
	/* Huge pages are part of the need only on a node that charges them. */
	for (size_t i = 0; has_read && i < copy.count; i++) {
		copy.list[i] = processes->list[i];
		copy.list[i].huge_bytes = mm_min(copy.list[i].huge_bytes, huge_bytes);
	}
	if (has_read)
		divide(request, &copy, lasting_parts(&request->before, &after), groups, reply);
	free(groups);
	free(copy.list);
	return has_read;
}
