#include "identity.h"

#include "base/text.h"
#include "base/units.h"
#include "print.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* SPANK has no item for the cluster's name. The type is public, and slurmstepd has filled it in. */
extern slurm_conf_t slurm_conf __attribute__((weak));

static uint64_t count_item(spank_t spank, spank_item_t item)
{
	uint32_t value = 0;

	spank_get_item(spank, item, &value);
	return value;
}

static uint64_t memory_item_bytes(spank_t spank, spank_item_t item)
{
	uint64_t mib = 0;

	spank_get_item(spank, item, &mib);
	return mib == 0 || mib > UINT32_MAX ? MM_UNKNOWN : mib * MM_MIB;
}

static const char *step_name(uint32_t step_id)
{
	static char number[16];

	if (step_id == SLURM_BATCH_SCRIPT)
		return "batch";
	if (step_id == SLURM_EXTERN_CONT)
		return "extern";
	if (step_id == SLURM_INTERACTIVE_STEP)
		return "interactive";
	MM_FORMAT(number, "%" PRIu32, step_id);
	return number;
}

/* As many as fit. */
static const char *group_list(spank_t spank)
{
	static char list[MM_GROUPS_SIZE];
	gid_t *groups = NULL;
	int count = 0;
	size_t used = 0;

	spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &count);
	for (int i = 0; i < count; i++) {
		if (!mm_format(list + used, sizeof(list) - used, "%u,", (unsigned)groups[i]))
			break;
		used += strlen(list + used);
	}
	list[used] = '\0';
	return list;
}

/* PREFIX/sbin/slurmstepd comes with PREFIX/bin/squeue. */
static const char *squeue_path(void)
{
	static char path[PATH_MAX];
	char stepd[PATH_MAX] = "";

	if (readlink("/proc/self/exe", stepd, sizeof(stepd) - 1) > 0)
		MM_FORMAT(path, "%s/../bin/squeue", dirname(stepd));
	return access(path, X_OK) == 0 ? path : "/usr/bin/squeue";
}

void mm_identity_read(spank_t spank, uint32_t step_id, struct mm_message *start)
{
	static char node[128];
	const char *node_name = getenv("SLURMD_NODENAME"); /* slurmstepd's, not the job's */
	uint16_t cpus = 0;

	spank_get_item(spank, S_JOB_NCPUS, &cpus);
	MM_COPY(node, node_name ? node_name : "unknown");
	start->node = node;
	start->cluster =
		&slurm_conf && slurm_conf.cluster_name ? slurm_conf.cluster_name : "unknown";
	start->step = step_name(step_id);
	start->uid = count_item(spank, S_JOB_UID);
	start->gid = count_item(spank, S_JOB_GID);
	start->groups = group_list(spank);
	start->node_count = mm_max(count_item(spank, S_JOB_NNODES), 1);
	start->task_count = count_item(spank, S_JOB_LOCAL_TASK_COUNT);
	start->cpus = cpus;
	start->vsize_factor = &slurm_conf ? slurm_conf.vsize_factor : 0;
	start->job_request_bytes = memory_item_bytes(spank, S_JOB_ALLOC_MEM);
	start->step_request_bytes =
		mm_known_or(memory_item_bytes(spank, S_STEP_ALLOC_MEM), start->job_request_bytes);
	start->squeue = squeue_path();
}

void mm_identity_read_site(uint64_t job_id, struct mm_arguments settings, struct mm_site *site)
{
	struct mm_error error;
	bool is_broken = mm_site_read(MM_SITE_PATH, settings, site, &error) < 0;

	mm_log_set_level(site->log_level);
	mm_log_set_job(job_id, MM_UNKNOWN);
	if (is_broken)
		mm_print_to_admin(MM_LOG_ERROR, error.text);
}

/* Slurm drains a node where a cancelled step lasts for UnkillableStepTimeout. */
struct mm_address mm_identity_address(struct mm_arguments settings)
{
	uint64_t unkillable_ms = &slurm_conf ? slurm_conf.unkillable_timeout * UINT64_C(1000) : 0;

	return (struct mm_address){ .settings = settings,
				    .wait_limit_ms = unkillable_ms / 3 * 2,
				    .is_slurmstepds = true };
}

bool mm_identity_has_namespaces(void)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
	return &slurm_conf && slurm_conf.namespace_plugin &&
	       strstr(slurm_conf.namespace_plugin, "linux");
#else
	return false;
#endif
}

static bool uses_cgroups(const char *plugins)
{
	return plugins && strstr(plugins, "cgroup");
}

bool mm_identity_has_no_cgroups(void)
{
	return &slurm_conf && !uses_cgroups(slurm_conf.proctrack_type) &&
	       !uses_cgroups(slurm_conf.task_plugin) &&
	       !uses_cgroups(slurm_conf.job_acct_gather_type);
}

bool mm_identity_appends_by_default(void)
{
	return &slurm_conf && slurm_conf.job_file_append;
}

void mm_identity_set_append(void)
{
	if (&slurm_conf)
		slurm_conf.job_file_append = 1;
}

/*
 * Only S_JOB_ALLOC_MEM shows the change, and a handle lasts only for its hook. It is 48 bytes on
 * the hook's stack, which point to what slurmstepd keeps until it unloads us, so a copy stays
 * valid. Its size is private, so we copy more of that stack than it needs.
 */
static void *handle[16];

static uint64_t read_request_bytes(void)
{
	return memory_item_bytes((spank_t)handle, S_JOB_ALLOC_MEM);
}

void mm_identity_watch_request(spank_t spank, struct mm_connection *connection)
{
	if (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0) || !connection)
		return;
	memcpy(handle, spank, sizeof(handle));
	mm_connection_watch_request(connection, read_request_bytes);
}
