#include "monitor/auto/opening.h"

#include "core/text.h"
#include "monitor/act/workers.h"
#include "report/retry.h"
#include "slurm/note.h"
#include "slurm/query.h"

#include <stdlib.h>
#include <string.h>

#define LIMIT_MS 4000

struct reading {
	struct mm_note note;
	bool has_note;
	bool is_in_user_comment;
	struct mm_request request;
	uint64_t attempt;
	uint64_t end_time;
};

static int read_job(const void *argument)
{
	const struct mm_state *state = argument;
	struct reading reading;
	struct mm_answer answer;
	bool is_running;

	if (!mm_query_now(&state->record.job, &answer))
		return EXIT_FAILURE;
	mm_answer_take_form(&answer, &state->record);
	reading = (struct reading){ .request = answer.request,
				    .attempt = answer.facts.restart_count + 1,
				    .end_time = mm_known_or(answer.end_time, 0) };
	reading.is_in_user_comment = mm_note_parse(answer.comment, &reading.note);
	reading.has_note = mm_note_find(&answer, &reading.note);
	is_running = mm_answer_is_running(&answer);
	free(answer.text);
	return is_running ? mm_subprocess_reply(&reading, sizeof(reading)) : EXIT_FAILURE;
}

void mm_opening_adopt(struct mm_job *job, const struct mm_note *note, uint64_t bytes)
{
	struct mm_state *state = job->state;
	struct mm_retry_facts *facts = &state->submission.retry;

	state->retry.note = *note;
	state->retry.bytes = bytes;
	facts->typed_bytes = note->typed_bytes > 0 ? note->typed_bytes : MM_UNKNOWN;
	facts->is_default = note->is_default;
	facts->retries = note->retries;
	MM_COPY(facts->not_lowered, mm_obstacle_text(note->obstacle));
	facts->failed_below_typed = note->failed_below_typed;
	job->needs_save = true;
}

static void take_reading(struct mm_job *job, const struct reading *reading)
{
	struct mm_retry_state *retry = &job->state->retry;
	uint64_t bytes = reading->request.bytes;
	struct mm_note note = mm_note_for_request(reading->note, &retry->submitted, bytes,
						  reading->request.is_default);

	if (bytes != note.size_bytes)
		note.warn_share = 0;
	mm_opening_adopt(job, &note, bytes);
	job->state->sample.usual_share = note.warn_share;
	retry->attempt = reading->attempt;
	retry->has_user_comment = reading->is_in_user_comment;
	retry->has_comment = reading->has_note;
	retry->deadline_time = bytes < note.typed_bytes ? reading->end_time : 0;
}

static void answer_script(void *context, size_t holds_tasks, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	const struct mm_state *state = job->state;
	const struct mm_note *note = &state->retry.note;
	struct mm_message answer = { .type = MM_MESSAGE_STARTED, .holds_tasks = holds_tasks };
	struct mm_note_text note_text;
	struct reading reading;
	struct mm_phrase line;

	if (result && mm_subprocess_read_reply(result, &reading, sizeof(reading))) {
		take_reading(job, &reading);
		line = mm_phrase_rerun(note, reading.attempt, reading.request.bytes,
				       reading.request.is_per_cpu ? MM_PER_CPU : MM_PER_NODE);
		note_text = mm_note_format(note);
		answer.text = line.text;
		answer.note = note_text.text;
		if (note->retried_attempt + 1 == reading.attempt)
			answer.saved_attempt = note->retried_attempt;
	}
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->fd >= 0 && strcmp(step->sample.record.step, "batch") == 0)
			mm_message_send(step->fd, &answer);
}

/* The note in a job's environment is the filter's; in a step's, the batch script's. */
static void take_start(struct mm_state *state, const struct mm_message *start)
{
	struct mm_retry_facts *facts = &state->submission.retry;

	facts->most_retries = state->sample.limits.spec.retries;
	if (start->is_standalone && facts->most_retries > 0)
		MM_COPY(facts->refusal, MM_ONLY_BATCH_JOBS);
	if (state->retry.note.typed_bytes > 0 ||
	    !mm_note_parse(start->note, &state->retry.submitted))
		return;
	state->retry.note = state->retry.submitted;
	state->sample.usual_share = state->retry.note.warn_share;
	facts->placement = state->retry.note.placement;
}

void mm_opening_answer(struct mm_job *job, struct mm_step *step, const struct mm_message *start,
		       const struct mm_message *answer)
{
	static const struct mm_worker_kind reading = { LIMIT_MS, read_job, answer_script, false };
	struct mm_state *state = job->state;
	const struct mm_spec *spec = &state->sample.limits.spec;
	bool applies = spec->retries > 0 || spec->model == MM_MODEL_AUTO;
	bool is_new_script = strcmp(start->step, "batch") == 0 && !start->is_resumed;

	if (applies)
		take_start(state, start);
	if (applies && is_new_script)
		MM_COPY(state->streams.groups, start->groups);
	if (!applies || !is_new_script ||
	    !mm_worker_start(job->workers, &reading, state, job, answer->holds_tasks))
		mm_message_send(step->fd, answer);
}

void mm_opening_take_streams(struct mm_job *job, const struct mm_message *facts)
{
	struct mm_state *state = job->state;

	if (!facts->names_streams || state->sample.limits.spec.retries == 0)
		return;
	MM_COPY(state->streams.paths[0], facts->stdout_path);
	MM_COPY(state->streams.paths[1],
		strcmp(facts->stderr_path, facts->stdout_path) != 0 ? facts->stderr_path : "");
	state->retry.knows_streams = true;
}
