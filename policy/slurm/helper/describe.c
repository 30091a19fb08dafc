/* Printing jobs, in the columns of slurm/columns.h. */
#include "slurm/columns.h"
#include "slurm/helper/helper.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* With this flag of newer Slurm, a job restarts at once, and its owner cannot update it. */
#ifndef EXPEDITED_REQUEUE
#define EXPEDITED_REQUEUE 0
#endif

static const char *number(char text[24], uint64_t value, bool applies)
{
	snprintf(text, 24, "%" PRIu64, value);
	return applies ? text : NULL;
}

#define NUMBER_IF(applies, value) number((char[24]){ "" }, (uint64_t)(value), (applies))
#define NUMBER(value) NUMBER_IF(true, value)

static const char *state_of(const slurm_job_info_t *job)
{
	static const char *const words[JOB_STATE_BASE + 1] = {
		[JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",
		[JOB_SUSPENDED] = "SUSPENDED", [JOB_CANCELLED] = "CANCELLED",
		[JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL",
		[JOB_PREEMPTED] = "PREEMPTED",
	};

	return words[job->job_state & JOB_STATE_BASE];
}

static enum mm_wait wait_of(const slurm_job_info_t *job)
{
	/* Slurm keeps one reason for all partitions. If none will do, it holds the job. */
	bool has_other_partition =
		job->priority > 0 && job->partition && strchr(job->partition, ',');

	switch (job->state_reason) {
	case WAIT_NO_REASON:
	case WAIT_PRIORITY: /* Slurm checks a job's limits only once its turn has come */
	case WAIT_TIME:
	case WAIT_CLEANING:
		return MM_WAIT_UNEXAMINED;
	case FAIL_BAD_CONSTRAINTS:
	case WAIT_PART_CONFIG:
	case WAIT_PART_NODE_LIMIT:
	case WAIT_PART_TIME_LIMIT:
	case WAIT_QOS_MAX_WALL_PER_JOB:
	case WAIT_PN_MEM_LIMIT:
	case WAIT_QOS_MAX_MEM_PER_JOB:
	case WAIT_QOS_MAX_MEM_PER_NODE:
	case WAIT_QOS_MAX_MEM_MINS_PER_JOB:
	case WAIT_ASSOC_MAX_MEM_PER_JOB:
	case WAIT_ASSOC_MAX_MEM_PER_NODE:
	case WAIT_ASSOC_MAX_MEM_MINS_PER_JOB:
		return has_other_partition ? MM_WAIT_FOR_TURN : MM_WAIT_FOR_EVER;
	case WAIT_QOS_MIN_MEM:
	case WAIT_QOS_MIN_BILLING:
	case WAIT_QOS_MAX_BILLING_PER_JOB:
	case WAIT_QOS_MAX_BILLING_PER_NODE:
	case WAIT_QOS_MAX_BILLING_MINS_PER_JOB:
	case WAIT_ASSOC_MAX_BILLING_PER_JOB:
	case WAIT_ASSOC_MAX_BILLING_PER_NODE:
	case WAIT_ASSOC_MAX_BILLING_MINS_PER_JOB:
		return MM_WAIT_FOR_EVER;
	default:
		return MM_WAIT_FOR_TURN;
	}
}

static uint64_t tasks_per_node(const slurm_job_info_t *job)
{
	if (job->ntasks_per_node > 0 && job->ntasks_per_node < NO_VAL16)
		return job->ntasks_per_node;
	if (job->num_tasks == 0 || job->num_tasks >= NO_VAL || job->num_nodes == 0)
		return 1;
	return (job->num_tasks + job->num_nodes - 1) / job->num_nodes;
}

/* From a list such as "cpu=2,mem=1.50G,node=1". Memory is in MiB. */
static uint64_t requested(const slurm_job_info_t *job, const char *key, uint64_t otherwise)
{
	static const char units[] = "MGTP";
	const char *text = job->tres_req_str ? strstr(job->tres_req_str, key) : NULL;
	const char *unit;
	char *end;
	double count;

	if (!text)
		return otherwise;
	count = strtod(text + strlen(key), &end);
	unit = *end ? strchr(units, *end) : NULL;
	return (uint64_t)(count * (double)(UINT64_C(1) << 10 * (unit ? unit - units : 0)) + 0.5);
}

/* If a job has memory per GPU, even an unused default, libslurm shows that as its request. */
static bool hides_form(const slurm_job_info_t *job)
{
	return job->mem_per_tres && *job->mem_per_tres;
}

static uint64_t memory_mib(const slurm_job_info_t *job, const char *unit_key)
{
	uint64_t units = requested(job, unit_key, 0);

	if (!hides_form(job))
		return job->pn_min_memory & ~MEM_PER_CPU;
	return (job->bitflags & JOB_MEM_SET) && units > 0 ? requested(job, "mem=", 0) / units : 0;
}

struct mm_helper_request mm_helper_request_of(const slurm_job_info_t *job, bool seems_per_cpu)
{
	bool is_per_cpu = hides_form(job) ? seems_per_cpu : (job->pn_min_memory & MEM_PER_CPU) != 0;

	return (struct mm_helper_request){ memory_mib(job, is_per_cpu ? "cpu=" : "node="),
					   is_per_cpu };
}

bool mm_helper_is_on_sibling(const slurm_job_info_t *job)
{
	return job->fed_origin_str && job->cluster &&
	       strcmp(job->fed_origin_str, job->cluster) != 0;
}

void mm_helper_print(const slurm_job_info_t *job)
{
	const struct mm_helper_request request = mm_helper_request_of(job, false);
	bool is_member = job->array_task_id != NO_VAL;
	uint64_t mib = request.mib;
	const char *const columns[MM_COLUMNS] = {
		[MM_COLUMN_UID] = NUMBER(job->user_id),
		[MM_COLUMN_NODE_COUNT] = NUMBER(job->num_nodes),
		[MM_COLUMN_START] = NUMBER_IF(job->start_time > 0, job->start_time),
		[MM_COLUMN_RESTARTS] = NUMBER(job->restart_cnt),
		[MM_COLUMN_ARRAY_JOB] = NUMBER_IF(is_member, job->array_job_id),
		[MM_COLUMN_ARRAY_TASK] = NUMBER_IF(is_member, job->array_task_id),
		[MM_COLUMN_HET_JOB] = NUMBER_IF(job->het_job_id != 0, job->het_job_id),
		[MM_COLUMN_STATE] = state_of(job),
		[MM_COLUMN_NODE_IS_DOWN] = NUMBER(job->state_reason == FAIL_DOWN_NODE),
		[MM_COLUMN_IS_PREEMPTED] = NUMBER(job->preempt_time != 0),
		[MM_COLUMN_ENDS_AS_PREEMPTED] =
			NUMBER(job->preempt_time != 0 &&
			       SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)),
		[MM_COLUMN_IS_CRON_JOB] = NUMBER((job->bitflags & CRON_JOB) != 0),
		[MM_COLUMN_HAS_OTHER_MEMORY] = NUMBER(mib != 0),
		[MM_COLUMN_MEMORY_PER_TRES] = job->mem_per_tres,
		[MM_COLUMN_NODE_LIST] = job->nodes,
		[MM_COLUMN_PARTITION] = job->partition,
		[MM_COLUMN_ACCOUNT] = job->account,
		[MM_COLUMN_NAME] = job->name,
		[MM_COLUMN_COMMAND] = job->command,
		[MM_COLUMN_DIRECTORY] = job->work_dir,
		[MM_COLUMN_ADMIN_COMMENT] = job->admin_comment,
		[MM_COLUMN_JOB_ID] = NUMBER(JOB_ID_OF(job)),
		[MM_COLUMN_COMMENT] = job->comment,
		[MM_COLUMN_QUEUED_TASKS] = job->array_task_str,
		[MM_COLUMN_MEMORY_MIB] = NUMBER_IF(mib <= UINT32_MAX, mib),
		[MM_COLUMN_IS_PER_CPU] = NUMBER(request.is_per_cpu),
		[MM_COLUMN_IS_MEMORY_TYPED] = NUMBER((job->bitflags & JOB_MEM_SET) != 0),
		[MM_COLUMN_IS_BATCH] = NUMBER(job->batch_flag != 0),
		[MM_COLUMN_MAY_REQUEUE] =
			NUMBER(job->requeue && !(job->bitflags & EXPEDITED_REQUEUE)),
		[MM_COLUMN_IS_EXCLUSIVE] = NUMBER(job->shared == JOB_SHARED_NONE),
		[MM_COLUMN_IS_COMPLETING] = NUMBER((job->job_state & JOB_COMPLETING) != 0),
		[MM_COLUMN_WAIT] = NUMBER(wait_of(job)),
		[MM_COLUMN_END] = NUMBER_IF(job->end_time > 0, job->end_time),
		[MM_COLUMN_CPUS] = NUMBER(job->num_cpus),
		[MM_COLUMN_REQUESTED_CPUS] = NUMBER(requested(job, "cpu=", job->num_cpus)),
		[MM_COLUMN_LEAST_CPUS_PER_NODE] = NUMBER(job->pn_min_cpus),
		[MM_COLUMN_CPUS_PER_TASK] =
			NUMBER_IF(job->cpus_per_task < NO_VAL16, job->cpus_per_task),
		[MM_COLUMN_TASKS] = NUMBER_IF(job->num_tasks < NO_VAL, job->num_tasks),
		[MM_COLUMN_TASKS_PER_NODE] = NUMBER(tasks_per_node(job)),
		[MM_COLUMN_MIB_IF_PER_CPU] = NUMBER_IF(hides_form(job), memory_mib(job, "cpu=")),
		[MM_COLUMN_HAS_DEADLINE] = NUMBER(job->deadline != 0 || job->resv_name),
		[MM_COLUMN_STDOUT] = job->std_out,
		[MM_COLUMN_STDERR] = job->std_err,
		[MM_COLUMN_QOS] = job->qos,
		[MM_COLUMN_IS_ON_SIBLING] = NUMBER(mm_helper_is_on_sibling(job)),
	};

	for (size_t i = 0; i < MM_COLUMNS; i++)
		printf("%s%c", columns[i] ? columns[i] : "", '\0');
}

bool mm_helper_fail(void)
{
	fputs(slurm_strerror(errno), stdout);
	return false;
}

/* The reply has other jobs too if the id is also that of an array or a heterogeneous job. */
static const job_info_msg_t *load_job_list(uint32_t job_id)
{
	job_info_msg_t *reply;

	/* Otherwise libslurm cuts the list of an array's queued members short. */
	setenv("SLURM_BITSTR_LEN", "0", 1);
	return slurm_load_job(&reply, CALL_ID(job_id), SHOW_ALL | SHOW_LOCAL) == SLURM_SUCCESS ?
		       reply :
		       NULL;
}

const slurm_job_info_t *mm_helper_load(uint32_t job_id)
{
	const job_info_msg_t *reply = load_job_list(job_id);

	for (uint32_t i = 0; reply && i < reply->record_count; i++)
		if (JOB_ID_OF(&reply->job_array[i]) == job_id)
			return &reply->job_array[i];
	if (reply)
		errno = ESLURM_INVALID_JOB_ID;
	return NULL;
}

bool mm_helper_print_job_list(uint32_t job_id)
{
	const job_info_msg_t *reply = load_job_list(job_id);

	if (!reply)
		return errno == ESLURM_INVALID_JOB_ID || mm_helper_fail();
	for (const slurm_job_info_t *job = reply->job_array;
	     job < reply->job_array + reply->record_count; job++)
		if (JOB_ID_OF(job) == job_id || job->het_job_id != 0 ||
		    (job->job_state & JOB_STATE_BASE) <= JOB_SUSPENDED) {
			mm_helper_print(job);
			fwrite(MM_END_OF_JOB, sizeof(MM_END_OF_JOB), 1, stdout);
		}
	return true;
}
