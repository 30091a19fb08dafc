#include "slurm/query.h"

#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIMIT_MS 30000
#define MOST_TRIES 3

/* The name comes last, since it may hold anything. */
#define FORMAT \
	"JobID:%s,NumNodes:|,StartTime:|,RestartCnt:|,ArrayJobID:|,ArrayTaskID:|,HetJobID:|," \
	"NodeList:|,Account:|,Name:"

struct question {
	const char *squeue;
	char job[32];
	char format[sizeof(FORMAT) + 32];
};

static int run_squeue(const void *argument)
{
	const struct question *question = argument;

	setenv("SLURM_TIME_FORMAT", "%s", 1);
	execl(question->squeue, "squeue", "--noheader", "--all", "--local", "--states=all",
	      "--jobs", question->job, "--Format", question->format, NULL);
	return EXIT_FAILURE;
}

void mm_query_ask(struct mm_query *query, const char *squeue, const struct mm_job_facts *facts)
{
	struct question question = { .squeue = squeue };

	if (query->errand.pid || query->tries == MOST_TRIES || facts->scheduled_time != MM_UNKNOWN)
		return;
	query->tries++;
	/* An array's id lists all its members, and a name with a newline could pose as our line. */
	query->marker = mm_slurm_marker();
	MM_FORMAT(question.job, "%" PRIu64, facts->job_id);
	MM_FORMAT(question.format, FORMAT, query->marker.text);
	mm_errand_start(&query->errand, LIMIT_MS, run_squeue, &question);
}

/* squeue prints N/A for what does not apply. */
static uint64_t next_number(char **rest)
{
	const char *field = strsep(rest, "|");
	uint64_t number = MM_UNKNOWN;

	if (field)
		mm_parse_number(field, &number);
	return number;
}

static bool parse_fields(char *rest, struct mm_job_facts *facts, char *node_list)
{
	const char *nodes;
	const char *account;

	facts->node_count = next_number(&rest);
	facts->scheduled_time = next_number(&rest);
	facts->restart_count = next_number(&rest);
	facts->array_job_id = next_number(&rest);
	facts->array_task_id = next_number(&rest);
	facts->het_job_id = next_number(&rest);
	nodes = strsep(&rest, "|");
	account = strsep(&rest, "|");
	if (!rest)
		return false;
	if (node_list && !mm_format(node_list, MM_NODE_LIST_SIZE, "%s", nodes))
		*node_list = '\0';
	if (facts->array_task_id == MM_UNKNOWN)
		facts->array_job_id = MM_UNKNOWN;
	rest[strcspn(rest, "\n")] = '\0';
	MM_COPY(facts->account, strcmp(account, "(null)") == 0 ? "" : account);
	MM_COPY(facts->job_name, rest);
	mm_scrub(facts->account);
	mm_scrub(facts->job_name);
	return facts->node_count != MM_UNKNOWN && facts->scheduled_time != MM_UNKNOWN;
}

bool mm_query_parse(FILE *output, const char *marker, struct mm_job_facts *facts, char *node_list)
{
	char start[64];
	char *line = NULL;
	size_t size = 0;
	bool parsed = false;

	MM_FORMAT(start, "%" PRIu64 "%s", facts->job_id, marker);
	while (!parsed && getline(&line, &size, output) > 0) {
		struct mm_job_facts found = *facts;

		parsed = strncmp(line, start, strlen(start)) == 0 &&
			 parse_fields(line + strlen(start), &found, node_list);
		if (parsed)
			*facts = found;
	}
	free(line);
	return parsed;
}

bool mm_query_collect(struct mm_query *query, struct mm_job_facts *facts, char *node_list)
{
	bool answered;

	if (!mm_errand_has_ended(&query->errand, &answered))
		return false;
	answered = answered &&
		   mm_query_parse(query->errand.output, query->marker.text, facts, node_list);
	mm_errand_clear(&query->errand);
	return answered;
}

bool mm_query_now(const char *squeue, struct mm_job_facts *facts)
{
	struct mm_query query = { 0 };

	mm_query_ask(&query, squeue, facts);
	if (query.errand.pid) {
		if (mm_errand_wait(&query.errand))
			mm_query_parse(query.errand.output, query.marker.text, facts, NULL);
		mm_errand_clear(&query.errand);
	}
	return facts->scheduled_time != MM_UNKNOWN;
}
