#include "slurm/answer.h"

#include "core/text.h"
#include "slurm/columns.h"

#include <stdlib.h>
#include <string.h>

/* Returns the text that the columns point into, or NULL. */
static char *read_columns(FILE *output, char *columns[MM_COLUMNS])
{
	long length = fseek(output, 0, SEEK_END) == 0 ? ftell(output) : 0;
	char *text = length > 0 ? malloc((size_t)length) : NULL;
	size_t count = 0;

	rewind(output);
	if (text && fread(text, (size_t)length, 1, output) == 1)
		for (char *at = text, *end;
		     count < MM_COLUMNS && (end = memchr(at, '\0', (size_t)(text + length - at)));
		     at = end + 1)
			columns[count++] = at;
	if (count == MM_COLUMNS)
		return text;
	free(text);
	return NULL;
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

bool mm_answer_read(FILE *output, const struct mm_job_facts *facts, struct mm_answer *answer)
{
	char *columns[MM_COLUMNS];
	char *text = read_columns(output, columns);

	if (!text || number_in(columns[MM_COLUMN_UID]) != facts->uid) {
		free(text);
		return false;
	}
	*answer =
		(struct mm_answer){ .facts = *facts,
				    .per_gpu_bytes =
					    per_gpu_bytes(columns[MM_COLUMN_MEMORY_PER_TRES]),
				    .has_other_memory = *columns[MM_COLUMN_HAS_OTHER_MEMORY] == '1',
				    .node_is_down = *columns[MM_COLUMN_NODE_IS_DOWN] == '1',
				    .is_preempted = *columns[MM_COLUMN_IS_PREEMPTED] == '1',
				    .is_cron_job = *columns[MM_COLUMN_IS_CRON_JOB] == '1',
				    .state = columns[MM_COLUMN_STATE],
				    .node_list = columns[MM_COLUMN_NODE_LIST],
				    .partition = columns[MM_COLUMN_PARTITION],
				    .command = columns[MM_COLUMN_COMMAND],
				    .directory = columns[MM_COLUMN_DIRECTORY],
				    .admin_comment = columns[MM_COLUMN_ADMIN_COMMENT],
				    .text = text };
	parse_facts(columns, &answer->facts);
	return true;
}

static bool is_in(const struct mm_answer *answer, const char *state)
{
	return strcmp(answer->state, state) == 0;
}

bool mm_answer_is_running(const struct mm_answer *answer)
{
	return is_in(answer, "RUNNING") || is_in(answer, "SUSPENDED");
}

bool mm_answer_is_of_attempt(const struct mm_answer *answer, uint64_t restart_count)
{
	return !is_in(answer, "PENDING") && answer->facts.scheduled_time != MM_UNKNOWN &&
	       answer->facts.restart_count <= restart_count;
}

const char *mm_answer_stopped_by(const struct mm_answer *answer, uint64_t restart_count,
				 bool holds_job)
{
	bool is_requeued = !mm_answer_is_of_attempt(answer, restart_count);

	if (!is_requeued && is_in(answer, "TIMEOUT"))
		return MM_TIMEOUT;
	if (!is_requeued && is_in(answer, "CANCELLED"))
		return MM_CANCELLED;
	if (!is_requeued && is_in(answer, "PREEMPTED"))
		return MM_PREEMPTED;
	if (!holds_job || (!is_requeued && mm_answer_is_running(answer)))
		return "";
	if (answer->is_preempted)
		return MM_PREEMPTED;
	if (answer->node_is_down || is_in(answer, "NODE_FAIL"))
		return MM_NODE_FAILED;
	return is_requeued ? MM_REQUEUED : MM_CANCELLED;
}
