#include "slurm/helper/limits.h"

#include "core/units.h"

#include <inttypes.h>
#include <string.h>

static void add_partition_limits(const partition_info_t *partition, const slurm_conf_t *conf,
				 struct mm_slurm_limits *limits)
{
	uint64_t most =
		partition->max_mem_per_cpu ? partition->max_mem_per_cpu : conf->max_mem_per_cpu;
	uint16_t minutes = partition->over_time_limit != NO_VAL16 ? partition->over_time_limit :
								    conf->over_time_limit;

	if ((most & ~MEM_PER_CPU) != 0)
		mm_helper_lower(most & MEM_PER_CPU ? &limits->per_cpu : &limits->per_node,
				most & ~MEM_PER_CPU, MM_BY_PARTITION);
	limits->over_time_seconds = minutes == INFINITE16 ? MM_UNLIMITED : minutes * UINT64_C(60);
}

/* Slurm keeps a partition on a job's list even if the job can never start there. */
static bool is_open_to(const partition_info_t *partition, const slurm_job_info_t *job,
		       uint32_t node_count)
{
	if (!strchr(job->partition, ','))
		return true;
	return partition->state_up == PARTITION_UP && node_count >= partition->min_nodes &&
	       node_count <= partition->max_nodes &&
	       (job->time_limit >= NO_VAL || job->time_limit <= partition->max_time);
}

static void print_room(struct mm_room room)
{
	printf("%" PRIu64 " %d ", room.bytes, (int)room.limiter);
}

/* With several partitions, the job keeps to the limits of all, and fits in one. */
bool mm_helper_print_limits(uint32_t job_id, uint32_t node_count, uint32_t cpus_per_node,
			    const char *hosts, const char *names)
{
	const struct mm_room none = { .bytes = MM_UNLIMITED };
	const struct mm_node_need need = { node_count, cpus_per_node, hosts };
	const slurm_job_info_t *job = mm_helper_load(job_id);
	struct mm_slurm_limits limits = { none, none, none, 0 };
	partition_info_msg_t *partitions;
	node_info_msg_t *nodes;
	slurm_conf_t *conf;
	uint64_t node_mib = 0;

	if (!job || slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS ||
	    slurm_load_partitions(0, &partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS ||
	    slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return mm_helper_fail();
	for (const partition_info_t *partition = partitions->partition_array;
	     partition < partitions->partition_array + partitions->record_count; partition++) {
		if (!mm_helper_is_listed(partition->name, names ? names : job->partition))
			continue;
		add_partition_limits(partition, conf, &limits);
		if (!mm_helper_add_accounting_limits(job, partition, &limits))
			return mm_helper_fail();
		if (is_open_to(partition, job, node_count))
			node_mib = mm_max(node_mib,
					  mm_helper_largest_nodes_mib(job, partition, nodes, need));
	}
	mm_helper_lower(&limits.per_node, node_mib, MM_BY_NODE);
	print_room(limits.per_node);
	print_room(limits.per_cpu);
	print_room(limits.per_job);
	printf("%" PRIu64, limits.over_time_seconds);
	return true;
}
