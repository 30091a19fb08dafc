#include "monitor/save/job-query.h"

#include "core/path.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

/* Slurm 22.05 gives the script with its arguments, which may hold secrets. */
static size_t script_length(const char *command, const char *arguments)
{
	size_t length = mm_sub_sat(strlen(command), strlen(arguments));
	const char *start = strstr(command, arguments);

	if (strlen(arguments) == MM_ARGUMENTS_SIZE - 1 && start)
		return (size_t)(start - command);
	return strcmp(command + length, arguments) == 0 ? length : strlen(command);
}

static void record_submission(struct mm_state *state, const struct mm_answer *answer)
{
	struct mm_submission *submission = &state->submission;
	char script[PATH_MAX];

	MM_COPY(submission->partition, answer->partition);
	mm_scrub(submission->partition);
	mm_path_resolve("", answer->directory, submission->directory);
	MM_FORMAT(script, "%.*s", (int)script_length(answer->command, state->arguments),
		  answer->command);
	/* sbatch leaves ./job.sh as it was typed, whatever --chdir says. */
	if (state->launch.has_script && *script)
		mm_path_resolve(*state->submit_directory ? state->submit_directory :
							   answer->directory,
				script, submission->script);
}

static void record_facts(struct mm_job *job, const struct mm_answer *answer)
{
	struct mm_state *state = job->state;
	struct mm_node_record *record = &state->record;

	record->job = answer->facts;
	/* The environment may be left from another job, and squeue may show an unused default. */
	if (record->request_per_gpu_bytes != answer->per_gpu_bytes)
		record->request_per_gpu_bytes =
			answer->has_other_memory ||
					record->request_bytes % answer->per_gpu_bytes != 0 ?
				MM_UNKNOWN :
				answer->per_gpu_bytes;
	if (!mm_format(state->node_list, MM_NODE_LIST_SIZE, "%s", answer->node_list))
		*state->node_list = '\0';
	record_submission(state, answer);
	job->needs_save = true;
}

static void record_ending(struct mm_job *job, const struct mm_answer *answer, bool holds_job)
{
	struct mm_node_record *record = &job->state->record;
	const char *stopped_by = mm_answer_stopped_by(answer, record->job.restart_count, holds_job);

	if (!*stopped_by)
		return;
	MM_COPY(record->ending.stopped_by, stopped_by);
	record->failed = true;
	job->needs_save = true;
}

void mm_job_query_work(struct mm_job_query *job_query, struct mm_job *job,
		       const struct mm_step *waiting)
{
	struct mm_state *state = job->state;
	struct mm_query *query = &job_query->query;
	const struct mm_job_facts *facts = &state->record.job;
	struct mm_answer answer;

	if (!state->launch.is_lead)
		return;
	if (mm_query_collect(query, facts, &answer)) {
		if (facts->scheduled_time == MM_UNKNOWN && mm_answer_is_usable(&answer))
			record_facts(job, &answer);
		if (job_query->is_about_ending)
			record_ending(job, &answer,
				      waiting && waiting->reply_by_ms != 0 &&
					      waiting->role != MM_ROLE_INNER);
		free(answer.text);
	}
	if (query->subprocess.pid)
		return;
	job_query->is_about_ending = job->needs_end_query;
	if (job->needs_end_query)
		query->tries = 0;
	/* Once at the start; after a failure, again when the answer is wanted. */
	if (job->needs_end_query ||
	    (facts->scheduled_time == MM_UNKNOWN && (query->tries == 0 || waiting)))
		mm_query_start(query, state->launch.squeue, facts->job_id);
	job->needs_end_query = false;
}
