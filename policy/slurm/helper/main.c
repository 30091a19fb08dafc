/*
 * mem-model-slurmctld JOB: print slurmctld's view of one job, then set its AdminComment to what
 * arrives on stdin, if anything. stdin is a packet socket; its shutdown says that the answer is
 * printed. This is a program of its own so that no monitor holds libslurm, which an upgrade
 * removes.
 */
#include "slurm/columns.h"

#include <inttypes.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define JOB_ID_OF(job) ((job)->step_id.job_id)
#else
#define JOB_ID_OF(job) ((job)->job_id)
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
#define LOAD_ID(id) \
	((slurm_step_id_t){ .job_id = (id), .step_het_comp = NO_VAL, .step_id = NO_VAL })
#else
#define LOAD_ID(id) (id)
#endif

#define COMMENT_SIZE 256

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

static void print_job(const slurm_job_info_t *job)
{
	bool is_member = job->array_task_id != NO_VAL;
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
		[MM_COLUMN_IS_CRON_JOB] = NUMBER((job->bitflags & CRON_JOB) != 0),
		[MM_COLUMN_HAS_OTHER_MEMORY] = NUMBER((job->pn_min_memory & ~MEM_PER_CPU) != 0),
		[MM_COLUMN_MEMORY_PER_TRES] = job->mem_per_tres,
		[MM_COLUMN_NODE_LIST] = job->nodes,
		[MM_COLUMN_PARTITION] = job->partition,
		[MM_COLUMN_ACCOUNT] = job->account,
		[MM_COLUMN_NAME] = job->name,
		[MM_COLUMN_COMMAND] = job->command,
		[MM_COLUMN_DIRECTORY] = job->work_dir,
		[MM_COLUMN_ADMIN_COMMENT] = job->admin_comment,
	};

	for (size_t i = 0; i < MM_COLUMNS; i++)
		printf("%s%c", columns[i] ? columns[i] : "", '\0');
}

/* The reply has other jobs too if the id is also that of an array or a heterogeneous job. */
static bool describe(uint32_t job_id)
{
	job_info_msg_t *reply;

	if (slurm_load_job(&reply, LOAD_ID(job_id), SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < reply->record_count; i++) {
		if (JOB_ID_OF(&reply->job_array[i]) == job_id) {
			print_job(&reply->job_array[i]);
			return fflush(stdout) == 0;
		}
	}
	return false;
}

/* By number: as text, the id of an array's last member would name all its members. */
static bool set_comment(uint32_t job_id, char *comment)
{
	job_desc_msg_t update;

	slurm_init_job_desc_msg(&update);
	JOB_ID_OF(&update) = job_id;
	update.admin_comment = comment;
	return slurm_update_job(&update) == SLURM_SUCCESS;
}

int main(int argc, char **argv)
{
	uint32_t job_id = argc == 2 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;
	char comment[COMMENT_SIZE] = "";

	if (job_id == 0) {
		fputs("mem-model-slurmctld is started by mem-model-monitor, not by hand\n", stderr);
		return 2;
	}
	slurm_init(NULL);
	if (!describe(job_id))
		_exit(EXIT_FAILURE);
	shutdown(STDIN_FILENO, SHUT_WR);
	/* _exit, since libslurm's own clean-up only costs time. */
	if (read(STDIN_FILENO, comment, sizeof(comment) - 1) <= 0)
		_exit(EXIT_SUCCESS);
	_exit(set_comment(job_id, comment) ? EXIT_SUCCESS : EXIT_FAILURE);
}
