#include "slurm/query.h"

#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIMIT_MS 30000
#define MAX_TRIES 3

enum column {
	NODE_COUNT,
	START,
	RESTARTS,
	ARRAY_JOB,
	ARRAY_TASK,
	HET_JOB,
	STATE,
	REASON,
	PREEMPTED,
	PER_TRES,
	MIN_MEMORY,
	NODE_LIST,
	PARTITION,
	ACCOUNT,
	NAME,
	COMMAND,
	DIRECTORY,
	COLUMNS,
};

static const char *const column_names[COLUMNS] = {
	[NODE_COUNT] = "NumNodes",   [START] = "StartTime",	   [RESTARTS] = "RestartCnt",
	[ARRAY_JOB] = "ArrayJobID",  [ARRAY_TASK] = "ArrayTaskID", [HET_JOB] = "HetJobID",
	[STATE] = "State",	     [REASON] = "Reason",	   [PREEMPTED] = "PreemptTime",
	[PER_TRES] = "mem-per-tres", [MIN_MEMORY] = "MinMemory",   [NODE_LIST] = "NodeList",
	[PARTITION] = "Partition",   [ACCOUNT] = "Account",	   [NAME] = "Name",
	[COMMAND] = "Command",	     [DIRECTORY] = "WorkDir",
};

struct squeue_call {
	const char *squeue;
	char job[32];
	char format[COLUMNS * 48];
};

static int run_squeue(const void *argument)
{
	const struct squeue_call *squeue_call = argument;

	setenv("SLURM_TIME_FORMAT", "%s", 1);
	execl(squeue_call->squeue, "squeue", "--noheader", "--all", "--local", "--states=all",
	      "--jobs", squeue_call->job, "--Format", squeue_call->format, NULL);
	return EXIT_FAILURE;
}

/*
 * An array's id lists all its members, and names and paths may hold newlines. So a line starts with
 * the id and the marker, and every other column ends with a bar and the marker.
 */
void mm_query_start(struct mm_query *query, const char *squeue, uint64_t job_id)
{
	struct squeue_call squeue_call = { .squeue = squeue };

	if (query->subprocess.pid || query->tries == MAX_TRIES)
		return;
	query->tries++;
	query->marker = mm_slurm_marker();
	MM_FORMAT(squeue_call.job, "%" PRIu64, job_id);
	MM_FORMAT(squeue_call.format, "JobID:%s", query->marker.text);
	for (size_t i = 0; i < COLUMNS; i++)
		MM_APPEND(squeue_call.format, ",%s:|%s", column_names[i], query->marker.text);
	mm_subprocess_start(&query->subprocess, LIMIT_MS, run_squeue, &squeue_call);
}

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}

/* The columns of the line that begins with `start`, or NULL. */
static char *read_columns(FILE *output, const char *start, const char *separator)
{
	char *text = NULL;
	char *line = NULL;
	size_t length = 0;
	size_t size = 0;
	size_t count = 0;
	bool has_begun = false;
	FILE *kept = open_memstream(&text, &length);

	while (kept && count < COLUMNS && getline(&line, &size, output) > 0) {
		if (!has_begun && strncmp(line, start, strlen(start)) != 0)
			continue;
		fputs(has_begun ? line : line + strlen(start), kept);
		count += count_of(line, separator);
		has_begun = true;
	}
	free(line);
	if (kept && fclose(kept) == 0 && count >= COLUMNS)
		return text;
	free(text);
	return NULL;
}

/* squeue prints N/A for what does not apply. */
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

static void parse_facts(char *const columns[COLUMNS], struct mm_job_facts *facts)
{
	facts->node_count = number_in(columns[NODE_COUNT]);
	facts->scheduled_time = number_in(columns[START]);
	facts->restart_count = number_in(columns[RESTARTS]);
	facts->array_task_id = number_in(columns[ARRAY_TASK]);
	facts->array_job_id =
		facts->array_task_id == MM_UNKNOWN ? MM_UNKNOWN : number_in(columns[ARRAY_JOB]);
	facts->het_job_id = number_in(columns[HET_JOB]);
	columns[NAME][strcspn(columns[NAME], "\n")] = '\0';
	MM_COPY(facts->account, columns[ACCOUNT]);
	MM_COPY(facts->job_name, columns[NAME]);
	mm_scrub(facts->account);
	mm_scrub(facts->job_name);
}

bool mm_query_parse(FILE *output, const char *marker, const struct mm_job_facts *facts,
		    struct mm_answer *answer)
{
	char *columns[COLUMNS];
	char separator[64];
	char start[64];
	char *text;
	char *rest;

	MM_FORMAT(start, "%" PRIu64 "%s", facts->job_id, marker);
	MM_FORMAT(separator, "|%s", marker);
	rest = text = read_columns(output, start, separator);
	if (!text)
		return false;
	for (size_t i = 0; i < COLUMNS; i++) {
		char *end = strstr(rest, separator);

		*end = '\0';
		columns[i] = i != NAME && strcmp(rest, "(null)") == 0 ? end : rest;
		rest = end + strlen(separator);
	}
	*answer = (struct mm_answer){ .facts = *facts,
				      .per_gpu_bytes = per_gpu_bytes(columns[PER_TRES]),
				      .has_other_memory = *columns[MIN_MEMORY] != '0',
				      .state = columns[STATE],
				      .reason = columns[REASON],
				      .is_preempted = number_in(columns[PREEMPTED]) != MM_UNKNOWN,
				      .node_list = columns[NODE_LIST],
				      .partition = columns[PARTITION],
				      .command = columns[COMMAND],
				      .directory = columns[DIRECTORY],
				      .text = text };
	parse_facts(columns, &answer->facts);
	return true;
}

bool mm_query_collect(struct mm_query *query, const struct mm_job_facts *facts,
		      struct mm_answer *answer)
{
	bool answered;

	if (!mm_subprocess_has_ended(&query->subprocess, &answered))
		return false;
	answered = answered &&
		   mm_query_parse(query->subprocess.output, query->marker.text, facts, answer);
	mm_subprocess_clear(&query->subprocess);
	return answered;
}

bool mm_query_now(const char *squeue, struct mm_job_facts *facts)
{
	struct mm_query query = { 0 };
	struct mm_answer answer;

	if (facts->scheduled_time == MM_UNKNOWN)
		mm_query_start(&query, squeue, facts->job_id);
	if (query.subprocess.pid) {
		if (mm_subprocess_wait(&query.subprocess) &&
		    mm_query_parse(query.subprocess.output, query.marker.text, facts, &answer)) {
			if (mm_answer_is_usable(&answer))
				*facts = answer.facts;
			free(answer.text);
		}
		mm_subprocess_clear(&query.subprocess);
	}
	return facts->scheduled_time != MM_UNKNOWN;
}

bool mm_answer_is_usable(const struct mm_answer *answer)
{
	return answer->facts.node_count != MM_UNKNOWN && answer->facts.scheduled_time != MM_UNKNOWN;
}

/* While a job's nodes clean up, squeue prints COMPLETING instead of the final state. */
const char *mm_answer_stopped_by(const struct mm_answer *answer, uint64_t restart_count,
				 bool holds_job)
{
	if (strcmp(answer->reason, "TimeLimit") == 0 || strcmp(answer->state, "TIMEOUT") == 0)
		return MM_TIMEOUT;
	if (strcmp(answer->state, "CANCELLED") == 0)
		return MM_CANCELLED;
	if (!holds_job || strcmp(answer->state, "COMPLETING") != 0)
		return "";
	if (answer->is_preempted)
		return MM_PREEMPTED;
	if (strcmp(answer->reason, "NodeDown") == 0)
		return MM_NODE_FAILED;
	return mm_known_or(answer->facts.restart_count, 0) > restart_count ? MM_REQUEUED :
									     MM_CANCELLED;
}
