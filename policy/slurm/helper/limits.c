#include "slurm/helper/limits.h"

#include "core/units.h"

#include <inttypes.h>
#include <string.h>

static bool is_listed(const char *name, const char *list)
{
	size_t length = strlen(name);

	for (const char *at = list; at && (at = strstr(at, name)); at++)
		if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
			return true;
	return false;
}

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

static void print_room(struct mm_room room)
{
	printf("%" PRIu64 " %d ", room.bytes, (int)room.limiter);
}

/* A queued job may list several partitions. It must keep to the limits of all, and fit in one. */
bool mm_helper_print_limits(uint32_t job_id, uint32_t node_count, uint32_t cpus_per_node,
			    const char *hosts)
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
		if (!is_listed(partition->name, job->partition))
			continue;
		add_partition_limits(partition, conf, &limits);
		if (!mm_helper_add_accounting_limits(job, partition, &limits))
			return mm_helper_fail();
		node_mib =
			mm_max(node_mib, mm_helper_largest_nodes_mib(job, partition, nodes, need));
	}
	mm_helper_lower(&limits.per_node, node_mib, MM_BY_NODE);
	print_room(limits.per_node);
	print_room(limits.per_cpu);
	print_room(limits.per_job);
	printf("%" PRIu64, limits.over_time_seconds);
	return true;
}
