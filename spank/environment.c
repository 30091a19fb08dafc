#include "environment.h"

#include "base/text.h"
#include "base/units.h"
#include "host/script-text.h"
#include "ipc/profiler.h"
#include "limits/retry-state.h"
#include "options.h"

#include <limits.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>

/* Empty if it is unset or does not fit. */
#define TEXT_IN(spank, name, buffer) \
	(spank_getenv(spank, name, buffer, sizeof(buffer)) == ESPANK_SUCCESS ? (buffer) : "")

/* The variable's leading number, or 0. Slurm prefixes U to a limit that the user propagated. */
static uint64_t leading_number_in(spank_t spank, const char *name)
{
	char value[64] = "";

	spank_getenv(spank, name, value, sizeof(value));
	return strtoull(value + (*value == 'U'), NULL, 10);
}

static uint64_t size_in(spank_t spank, const char *name)
{
	uint64_t mib = leading_number_in(spank, name);

	return mib > UINT32_MAX ? 0 : mib * MM_MIB;
}

/*
 * The tasks' RLIMIT_AS, from VSizeFactor or from the submitter. It cannot be read directly, because
 * Slurm sets it after the task's last hook.
 */
static uint64_t address_limit_bytes(spank_t spank, const struct mm_message *start)
{
	uint64_t bytes = leading_number_in(spank, "SLURM_RLIMIT_AS");

	if (start->vsize_factor > 0 && start->step_request_bytes != MM_UNKNOWN)
		return start->step_request_bytes / 100 * start->vsize_factor;
	return bytes > MM_MIB * MM_TIB / 2 ? 0 : bytes;
}

static const char *script_arguments(spank_t spank)
{
	static char text[MM_ARGUMENTS_SIZE];
	char **words = NULL;
	int count = 0;

	spank_get_item(spank, S_JOB_ARGV, &count, &words);
	*text = '\0';
	for (int i = 1; i < count && words[i]; i++)
		MM_APPEND(text, " %s", words[i]);
	return text;
}

void mm_environment_read_hints(spank_t spank, uint32_t step_id, struct mm_message *start)
{
	static char directory[PATH_MAX];
	static char script[PATH_MAX];
	static char retry_state[MM_RETRY_STATE_SIZE];

	start->request_per_cpu_bytes = size_in(spank, "SLURM_MEM_PER_CPU");
	start->request_per_gpu_bytes = size_in(spank, "SLURM_MEM_PER_GPU");
	if (step_id < SLURM_MAX_NORMAL_STEP_ID)
		start->has_own_memory = leading_number_in(spank, MM_STEP_MEMORY_VARIABLE);
	spank_getenv(spank, MM_RETRY_STATE_VARIABLE, retry_state, sizeof(retry_state));
	start->note = retry_state;
	start->address_limit_bytes = address_limit_bytes(spank, start);
	if (step_id != SLURM_BATCH_SCRIPT)
		return;
	start->planned_tasks = mm_min(leading_number_in(spank, "SLURM_TASKS_PER_NODE"), UINT16_MAX);
	start->arguments = script_arguments(spank);
	spank_getenv(spank, "SLURM_SUBMIT_DIR", directory, sizeof(directory));
	start->submit_directory = directory;
	spank_getenv(spank, MM_SCRIPT_VARIABLE, script, sizeof(script));
	start->script = script;
}

static uint64_t number_in(spank_t spank, const char *name)
{
	char value[32];
	uint64_t number = 0;

	mm_parse_number(TEXT_IN(spank, name, value), &number);
	return number;
}

static bool is_batch(const struct mm_message *start)
{
	return strcmp(start->step, "batch") == 0;
}

/* srun does not say which component of a heterogeneous job is which. */
bool mm_environment_has_facts(spank_t spank, const struct mm_message *start)
{
	return start->role == MM_ROLE_FINAL &&
	       (is_batch(start) || number_in(spank, "SLURM_HET_SIZE") == 0);
}

/* Only in the batch step do these come from Slurm itself. */
static void read_batch_ids(spank_t spank, uint64_t job_id, struct mm_message *facts)
{
	uint32_t array_job_id = 0;
	uint32_t array_task_id = NO_VAL;

	spank_get_item(spank, S_JOB_ARRAY_ID, &array_job_id);
	spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &array_task_id);
	if (array_task_id != NO_VAL) {
		facts->array_job_id = array_job_id;
		facts->array_task_id = array_task_id;
	}
	if (number_in(spank, "SLURM_JOB_ID_HET_GROUP_0") == job_id)
		facts->het_job_id = job_id;
}

/* The task is the user by now, and its first word is Slurm's copy of the script. */
static bool script_reads_request(spank_t spank)
{
	char **words = NULL;
	int count = 0;

	spank_get_item(spank, S_JOB_ARGV, &count, &words);
	return count > 0 && words[0] && mm_script_reads_request(words[0]);
}

struct mm_message mm_environment_read_facts(spank_t spank, const struct mm_message *start)
{
	static char node_list[MM_PACKET_SIZE / 2];
	static char name[1024];
	static char account[256];
	static char partition[256];
	struct mm_message facts = { .type = MM_MESSAGE_FACTS };

	if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0))
		facts.start_time = number_in(spank, "SLURM_JOB_START_TIME");
	if (!start->is_lead)
		return facts;
	facts.job_name = TEXT_IN(spank, "SLURM_JOB_NAME", name);
	facts.account = TEXT_IN(spank, "SLURM_JOB_ACCOUNT", account);
	facts.partition = TEXT_IN(spank, "SLURM_JOB_PARTITION", partition);
	facts.restart_count = number_in(spank, "SLURM_RESTART_COUNT");
	facts.has_gpus = number_in(spank, "SLURM_GPUS_ON_NODE") > 0;
	facts.node_list = TEXT_IN(spank, "SLURM_JOB_NODELIST", node_list);
	if (is_batch(start)) {
		facts.node_count = number_in(spank, "SLURM_JOB_NUM_NODES");
		read_batch_ids(spank, start->job_id, &facts);
		facts.reads_request = script_reads_request(spank);
	} else if (start->role == MM_ROLE_FINAL && strcmp(start->step, "0") == 0) {
		facts.node_count = start->node_count;
	}
	return facts;
}

static const char *get_variable(void *spank, const char *name)
{
	static char value[MM_VARIABLE_SIZE];

	*value = '\0';
	return spank_getenv(spank, name, value, sizeof(value)) == ESPANK_NOSPACE ? NULL : value;
}

static void set_variable(void *spank, const char *name, const char *value)
{
	if (*value)
		spank_setenv(spank, name, value, 1);
	else
		spank_unsetenv(spank, name);
}

void mm_environment_preload(spank_t spank, const char *folder)
{
	mm_preload(&(struct mm_environment){ get_variable, set_variable, spank },
		   MM_HEAP_LIBRARY_PATH, folder);
}
