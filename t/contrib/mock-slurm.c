/*
 * For LD_PRELOAD: the slurmctld behind mem-model-slurmctld, which is taken from MOCK_HELPER. It has
 * job 7 of a user whom no host knows, and the QOS "normal" and "big". The other MOCK_ variables
 * describe it. A request for associations is logged on stderr.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurmdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))
#define UNKNOWN_UID 1987654321

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they vary between versions
int execvp(const char *file UNUSED, char *const argv[])
{
	const char *helper = getenv("MOCK_HELPER");

	return helper ? execv(helper, argv) : -1;
}

void slurm_init(const char *conf UNUSED)
{
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
int slurm_load_job(job_info_msg_t **reply, slurm_step_id_t id UNUSED, uint16_t flags UNUSED)
#else
int slurm_load_job(job_info_msg_t **reply, uint32_t id UNUSED, uint16_t flags UNUSED)
#endif
{
	static slurm_job_info_t job = { .user_id = UNKNOWN_UID,
					.partition = "main",
					.cluster = "c" };
	static job_info_msg_t message = { .record_count = 1, .job_array = &job };

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
	job.step_id.job_id = 7;
#else
	job.job_id = 7;
#endif
	job.user_name = getenv("MOCK_USER_NAME");
	job.fed_origin_str = getenv("MOCK_ORIGIN");
	*reply = &message;
	return SLURM_SUCCESS;
}

int slurm_load_ctl_conf(time_t since UNUSED, slurm_conf_t **reply)
{
	static slurm_conf_t conf;

	*reply = &conf;
	return SLURM_SUCCESS;
}

int slurm_load_node(time_t since UNUSED, node_info_msg_t **reply, uint16_t flags UNUSED)
{
	static node_info_msg_t none;

	*reply = &none;
	return SLURM_SUCCESS;
}

int slurm_load_partitions(time_t since UNUSED, partition_info_msg_t **reply, uint16_t flags UNUSED)
{
	static partition_info_t list[] = {
		{ .name = "main", .flags = PART_FLAG_DEFAULT },
		{ .name = "bigmem", .qos_char = "big" },
		{ .name = "billed", .billing_weights_str = "CPU=1,Mem=0.25G" },
	};
	static partition_info_msg_t message = { .record_count = 3, .partition_array = list };

	*reply = &message;
	errno = ECONNREFUSED;
	return getenv("MOCK_IS_DOWN") ? SLURM_ERROR : SLURM_SUCCESS;
}

int slurm_load_federation(void **reply)
{
	static slurmdb_federation_rec_t federation = { .name = "f" };

	federation.cluster_list = slurm_list_create(NULL);
	slurm_list_append(federation.cluster_list, "c");
	slurm_list_append(federation.cluster_list, "d");
	*reply = getenv("MOCK_ORIGIN") ? &federation : NULL;
	return SLURM_SUCCESS;
}

static uint64_t limit_in(const char *variable)
{
	const char *text = getenv(variable);

	return text ? strtoull(text, NULL, 10) : INFINITE64;
}

int slurm_load_assoc_mgr_info(assoc_mgr_info_request_msg_t *request, assoc_mgr_info_msg_t **reply)
{
	static char *names[] = { "billing", "mem" };
	static uint64_t minimum[2];
	static slurmdb_qos_rec_t normal = { .id = 1, .name = "normal" };
	static slurmdb_qos_rec_t big = { .id = 2, .name = "big", .min_tres_pj_ctld = minimum };
	static slurmdb_assoc_rec_t usual = { .id = 1, .user = "me", .acct = "lab" };
	static slurmdb_assoc_rec_t other = { .id = 2, .user = "me", .acct = "genomes" };
	static assoc_mgr_info_msg_t info = { .tres_cnt = 2, .tres_names = names };

	minimum[0] = limit_in("MOCK_BILLING");
	minimum[1] = limit_in("MOCK_MIB");
	other.def_qos_id = big.id;
	info.qos_list = slurm_list_create(NULL);
	slurm_list_append(info.qos_list, &normal);
	slurm_list_append(info.qos_list, &big);
	info.assoc_list = slurm_list_create(NULL);
	if (request->flags & ASSOC_MGR_INFO_FLAG_ASSOC) {
		fprintf(stderr, "associations of %s\n",
			request->user_list ? (char *)slurm_list_pop(request->user_list) : "all");
		slurm_list_append(info.assoc_list, &usual);
		slurm_list_append(info.assoc_list, &other);
	}
	*reply = &info;
	return SLURM_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
