#include "slurm/description.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>

static bool split_columns(char **at, const char *end, char *columns[MM_COLUMNS])
{
	for (size_t i = 0; i < MM_COLUMNS; i++) {
		char *nul = memchr(*at, '\0', (size_t)(end - *at));

		if (!nul)
			return false;
		columns[i] = *at;
		*at = nul + 1;
	}
	/* A newer helper may print more columns. */
	while (*at < end && **at != MM_END_OF_JOB[0])
		*at += strlen(*at) + 1;
	*at += *at < end ? sizeof(MM_END_OF_JOB) : 0;
	return true;
}

static uint64_t number_in(const char *text)
{
	uint64_t number = MM_UNKNOWN;

	mm_parse_number(text, &number);
	return number;
}

/* "gres:gpu:100", "gres/gpu:100" or "gres/gpu=100", in MiB. */
static uint64_t per_gpu_bytes(const char *text)
{
	const char *gpu = strstr(text, "gpu");
	uint64_t mib = gpu && gpu[3] ? number_in(gpu + 4) : MM_UNKNOWN;

	return mib == 0 || mib > UINT32_MAX ? MM_UNKNOWN : mib * MM_MIB;
}

static void parse_facts(char *const columns[MM_COLUMNS], struct mm_job_facts *facts)
{
	facts->node_count = number_in(columns[MM_COLUMN_NODE_COUNT]);
	facts->scheduled_time = number_in(columns[MM_COLUMN_START]);
	facts->restart_count = number_in(columns[MM_COLUMN_RESTARTS]);
	facts->array_job_id = number_in(columns[MM_COLUMN_ARRAY_JOB]);
	facts->array_task_id = number_in(columns[MM_COLUMN_ARRAY_TASK]);
	facts->het_job_id = number_in(columns[MM_COLUMN_HET_JOB]);
	facts->is_provisional = false;
	mm_job_facts_set_names(facts, columns[MM_COLUMN_NAME], columns[MM_COLUMN_ACCOUNT]);
}

static uint64_t count_in(const char *text)
{
	return mm_max(mm_known_or(number_in(text), 1), 1);
}

static struct mm_request request_in(char *const columns[MM_COLUMNS])
{
	return (struct mm_request){
		.bytes = mm_known_or(number_in(columns[MM_COLUMN_MEMORY_MIB]), 0) * MM_MIB,
		.is_per_cpu = *columns[MM_COLUMN_IS_PER_CPU] == '1',
		.is_default = *columns[MM_COLUMN_IS_MEMORY_TYPED] != '1',
		.is_exclusive = *columns[MM_COLUMN_IS_EXCLUSIVE] == '1',
		.cpus = count_in(columns[MM_COLUMN_REQUESTED_CPUS]),
		.least_cpus_per_node = count_in(columns[MM_COLUMN_LEAST_CPUS_PER_NODE]),
		.cpus_per_task = count_in(columns[MM_COLUMN_CPUS_PER_TASK]),
		.tasks = count_in(columns[MM_COLUMN_TASKS]),
		.tasks_per_node = count_in(columns[MM_COLUMN_TASKS_PER_NODE]),
	};
}

static unsigned shared_streams_in(char *const columns[MM_COLUMNS])
{
	const char *out = columns[MM_COLUMN_STDOUT];
	const char *err = *columns[MM_COLUMN_STDERR] ? columns[MM_COLUMN_STDERR] : out;

	if (!*columns[MM_COLUMN_ARRAY_TASK])
		return 0;
	return (*out && !mm_filename_names_member(out) ? MM_STDOUT : 0) |
	       (*err && !mm_filename_names_member(err) ? MM_STDERR : 0);
}

bool mm_description_next(char **at, const char *end, const struct mm_job_facts *facts,
			 struct mm_description *description)
{
	char *columns[MM_COLUMNS];

	if (!split_columns(at, end, columns) || number_in(columns[MM_COLUMN_UID]) != facts->uid)
		return false;
	*description = (struct mm_description){
		.facts = *facts,
		.job_id = number_in(columns[MM_COLUMN_JOB_ID]),
		.request = request_in(columns),
		.bytes_if_per_cpu =
			mm_known_or(number_in(columns[MM_COLUMN_MIB_IF_PER_CPU]), 0) * MM_MIB,
		.allocated_cpus = count_in(columns[MM_COLUMN_CPUS]),
		.end_time = number_in(columns[MM_COLUMN_END]),
		.wait = (enum mm_wait)mm_known_or(number_in(columns[MM_COLUMN_WAIT]), 0),
		.is_batch = *columns[MM_COLUMN_IS_BATCH] == '1',
		.may_requeue = *columns[MM_COLUMN_MAY_REQUEUE] == '1',
		.is_completing = *columns[MM_COLUMN_IS_COMPLETING] == '1',
		.has_deadline = *columns[MM_COLUMN_HAS_DEADLINE] == '1',
		.is_on_sibling = *columns[MM_COLUMN_IS_ON_SIBLING] == '1',
		.per_gpu_bytes = per_gpu_bytes(columns[MM_COLUMN_MEMORY_PER_TRES]),
		.has_other_memory = *columns[MM_COLUMN_HAS_OTHER_MEMORY] == '1',
		.node_is_down = *columns[MM_COLUMN_NODE_IS_DOWN] == '1',
		.is_preempted = *columns[MM_COLUMN_IS_PREEMPTED] == '1',
		.ends_as_preempted = *columns[MM_COLUMN_ENDS_AS_PREEMPTED] == '1',
		.is_cron_job = *columns[MM_COLUMN_IS_CRON_JOB] == '1',
		.shared_streams = shared_streams_in(columns),
		.state = columns[MM_COLUMN_STATE],
		.node_list = columns[MM_COLUMN_NODE_LIST],
		.partition = columns[MM_COLUMN_PARTITION],
		.qos = columns[MM_COLUMN_QOS],
		.command = columns[MM_COLUMN_COMMAND],
		.directory = columns[MM_COLUMN_DIRECTORY],
		.admin_comment = columns[MM_COLUMN_ADMIN_COMMENT],
		.comment = columns[MM_COLUMN_COMMENT],
		.queued_tasks = columns[MM_COLUMN_QUEUED_TASKS]
	};
	parse_facts(columns, &description->facts);
	return true;
}

void mm_description_take_form(struct mm_description *description, const struct mm_node_record *own)
{
	if (description->bytes_if_per_cpu == 0 || own->request_per_cpu_bytes == MM_UNKNOWN)
		return;
	description->request.bytes = description->bytes_if_per_cpu;
	description->request.is_per_cpu = true;
}

/* Slurm may place more CPUs on one node, but an even spread is enough for the job to start. */
struct mm_layout mm_description_layout(const struct mm_description *description)
{
	const struct mm_request *request = &description->request;
	uint64_t nodes = mm_max(mm_known_or(description->facts.node_count, 1), 1);

	return (struct mm_layout){
		.is_per_cpu = request->is_per_cpu,
		.nodes = nodes,
		.cpus = description->allocated_cpus,
		.cpus_per_node = mm_max(mm_divide_up(description->allocated_cpus, nodes),
					mm_min(request->tasks_per_node * request->cpus_per_task,
					       description->allocated_cpus)),
		.least_cpus_per_node = nodes == 1 ? request->cpus : request->least_cpus_per_node,
	};
}

bool mm_description_is_in(const struct mm_description *description, const char *state)
{
	return strcmp(description->state, state) == 0;
}

bool mm_description_is_running(const struct mm_description *description)
{
	return mm_description_is_in(description, "RUNNING") ||
	       mm_description_is_in(description, "SUSPENDED");
}

bool mm_description_is_of_attempt(const struct mm_description *description, uint64_t restart_count)
{
	return !mm_description_is_in(description, "PENDING") &&
	       description->facts.scheduled_time != MM_UNKNOWN &&
	       description->facts.restart_count <= restart_count;
}

const char *mm_description_stopped_by(const struct mm_description *description,
				      uint64_t restart_count, bool holds_job)
{
	bool is_requeued = !mm_description_is_of_attempt(description, restart_count);

	if (!is_requeued && mm_description_is_in(description, "TIMEOUT"))
		return MM_TIMEOUT;
	if (!is_requeued && mm_description_is_in(description, "CANCELLED"))
		return MM_CANCELLED;
	if (!is_requeued && mm_description_is_in(description, "PREEMPTED"))
		return MM_PREEMPTED;
	if (!holds_job || (!is_requeued && mm_description_is_running(description)))
		return "";
	if (description->is_preempted)
		return MM_PREEMPTED;
	if (description->node_is_down || mm_description_is_in(description, "NODE_FAIL"))
		return MM_NODE_FAILED;
	return is_requeued ? MM_REQUEUED : MM_CANCELLED;
}
