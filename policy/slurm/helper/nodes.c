/*
 * The largest nodes that a job could use. Rather than evaluate its constraints, this takes the
 * nodes that match one where it has run, in every respect that it asked about.
 */
#include "slurm/helper/limits.h"

#include "core/units.h"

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

struct search {
	const slurm_job_info_t *job;
	struct mm_node_need need;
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

uint64_t mm_helper_largest_nodes_mib(const slurm_job_info_t *job, const partition_info_t *partition,
				     const node_info_msg_t *nodes, struct mm_node_need need)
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
