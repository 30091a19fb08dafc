#include "slurm/helper/limits.h"

#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FEATURE_SYNTAX ",&|[]()*!"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
typedef hostlist_t *host_list;
#else
typedef hostlist_t host_list;
#endif

static bool is_set(const char *text)
{
	return text && *text;
}

static bool has_host(host_list hosts, const node_info_t *node)
{
	return node->name && slurm_hostlist_find(hosts, node->name) >= 0;
}

static size_t next_feature(const char **text)
{
	*text += strspn(*text, FEATURE_SYNTAX);
	return strcspn(*text, FEATURE_SYNTAX);
}

static bool names_feature(const char *text, const char *name, size_t name_length)
{
	for (size_t length; text && (length = next_feature(&text)) > 0; text += length)
		if (length == name_length && strncmp(text, name, length) == 0)
			return true;
	return false;
}

static bool is_alike(const slurm_job_info_t *job, const node_info_t *node, const node_info_t *used)
{
	const char *name = used->features;
	bool has_gres = is_set(job->tres_per_job) || is_set(job->tres_per_node) ||
			is_set(job->tres_per_socket) ||
			(job->tres_per_task && strstr(job->tres_per_task, "gres"));

	for (size_t length; name && (length = next_feature(&name)) > 0; name += length)
		if (names_feature(job->features, name, length) &&
		    !names_feature(node->features, name, length))
			return false;
	return !has_gres || (node->gres && used->gres && strcmp(node->gres, used->gres) == 0);
}

static bool is_in_service(const node_info_t *node)
{
	uint32_t base = node->node_state & NODE_STATE_BASE;

	return base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE &&
	       !(node->node_state & NODE_STATE_DRAIN);
}

static int larger_first(const void *left, const void *right)
{
	return mm_compare(*(const uint64_t *)right, *(const uint64_t *)left);
}

struct node_need {
	uint32_t count;
	uint32_t cpus;
	const char *hosts;
};

struct search {
	const slurm_job_info_t *job;
	struct node_need need;
	host_list used, excluded;
	const node_info_t *first_used;
};

static bool may_use(const struct search *search, const node_info_t *node)
{
	const slurm_job_info_t *job = search->job;

	return has_host(search->used, node) ||
	       (search->first_used && !is_set(job->resv_name) && !is_set(job->req_nodes) &&
		is_in_service(node) && !has_host(search->excluded, node) &&
		node->cpus >= search->need.cpus && node->tmp_disk >= job->pn_min_tmp_disk &&
		is_alike(job, node, search->first_used));
}

/*
 * The most memory that `need.count` nodes have, among those that could run the job. Rather than
 * evaluate its constraints, this takes the nodes that match one where it has run, in every respect
 * that it asked about.
 */
static uint64_t largest_nodes_mib(const slurm_job_info_t *job, const partition_info_t *partition,
				  const node_info_msg_t *nodes, struct node_need need)
{
	struct search search = { job, need, slurm_hostlist_create(need.hosts),
				 slurm_hostlist_create(job->exc_nodes), NULL };
	host_list members = slurm_hostlist_create(partition->nodes);
	const node_info_t *end = nodes->node_array + nodes->record_count;
	uint64_t *sizes = calloc(nodes->record_count + 1, sizeof(*sizes));
	uint64_t mib = 0;
	size_t count = 0;

	for (const node_info_t *node = nodes->node_array; node < end && !search.first_used; node++)
		if (has_host(search.used, node))
			search.first_used = node;
	for (const node_info_t *node = nodes->node_array; sizes && node < end; node++)
		if (has_host(members, node) && may_use(&search, node))
			sizes[count++] = mm_sub_sat(node->real_memory, node->mem_spec_limit);
	if (sizes && need.count > 0 && count >= need.count) {
		qsort(sizes, count, sizeof(*sizes), larger_first);
		mib = sizes[need.count - 1];
	}
	free(sizes);
	return mib;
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

static void print_headroom(struct mm_headroom headroom)
{
	printf("%" PRIu64 " %d ", headroom.bytes, (int)headroom.limiter);
}

/* With several partitions, the job keeps to the limits of all, and fits in one. */
bool mm_helper_print_limits(uint32_t job_id, uint32_t node_count, uint32_t cpus_per_node,
			    const char *hosts, const char *names)
{
	const struct mm_headroom none = { .bytes = MM_UNLIMITED };
	const struct node_need need = { node_count, cpus_per_node, hosts };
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
			node_mib = mm_max(node_mib, largest_nodes_mib(job, partition, nodes, need));
	}
	mm_helper_lower(&limits.per_node, node_mib, MM_BY_NODE);
	print_headroom(limits.per_node);
	print_headroom(limits.per_cpu);
	print_headroom(limits.per_job);
	printf("%" PRIu64, limits.over_time_seconds);
	return true;
}

bool mm_helper_print_jobs_max(char *name)
{
	node_info_msg_t *nodes = NULL;
	const node_info_t *node;

	if (slurm_load_node_single(&nodes, name, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS ||
	    nodes->record_count == 0)
		return mm_helper_fail();
	node = nodes->node_array;
	printf("%" PRIu64, node->mem_spec_limit > 0 ?
				   mm_max(mm_sub_sat(node->real_memory, node->mem_spec_limit), 1) :
				   MM_UNLIMITED);
	return true;
}
