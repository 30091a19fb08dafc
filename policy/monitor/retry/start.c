#include "monitor/retry/start.h"

#include "base/path.h"
#include "base/text.h"
#include "monitor/act/workers.h"
#include "monitor/retry/calls.h"
#include "monitor/retry/plan.h"
#include "monitor/retry/stop.h"
#include "report/retry.h"
#include "sizing/lowering.h"
#include "slurm/call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The plugin gives up on a monitor that is idle for 10 s. */
#define LIMIT_MS 8000

struct reading {
	struct mm_answer answer; /* its text is not valid */
	char partition[MM_NAME_SIZE];
	struct mm_note note;
	bool has_note;
	bool is_in_user_comment;
};

/* From the answer to PREPARE, so that the script's start needs no second call. */
static struct reading early_reading;

static int reply_with(const struct mm_answer *answer)
{
	struct reading reading = { .answer = *answer };

	MM_COPY(reading.partition, answer->partition);
	reading.is_in_user_comment = mm_note_parse(answer->comment, &reading.note);
	reading.has_note = mm_note_find(answer, &reading.note);
	return mm_answer_is_running(answer) ? mm_subprocess_reply(&reading, sizeof(reading)) :
					      EXIT_FAILURE;
}

static int read_job(const void *facts)
{
	struct mm_answer answer;
	int status;

	if (!mm_query_now(facts, &answer))
		return EXIT_FAILURE;
	status = reply_with(&answer);
	free(answer.text);
	return status;
}

static int await_job(const void *argument)
{
	const struct mm_job *job = argument;

	mm_subprocess_die_with_parent();
	mm_await_slurmctld(job);
	return read_job(&job->state->record.job);
}

static bool is_our_rerun(const struct reading *reading)
{
	return reading->note.retried_attempt > 0 &&
	       reading->note.retried_attempt == reading->answer.facts.restart_count;
}

static void answer_prepare(void *context, size_t unused, const struct mm_subprocess *result)
{
	const struct mm_job *job = context;
	struct mm_message answer = { .type = MM_MESSAGE_PREPARED,
				     .kept_streams = MM_STREAMS_IN_DOUBT };

	(void)unused;
	if (result && mm_subprocess_read_reply(result, &early_reading, sizeof(early_reading)))
		answer.kept_streams =
			is_our_rerun(&early_reading) ? early_reading.answer.shared_streams : 0;
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->fd >= 0 && step->phase == MM_STEP_NEW)
			mm_message_send(step->fd, &answer);
}

void mm_opening_prepare(struct mm_job *job, const struct mm_message *prepare)
{
	static const struct mm_worker_kind reading = { LIMIT_MS, read_job, answer_prepare, false };
	const struct mm_job_facts facts = { .job_id = prepare->job_id, .uid = prepare->uid };

	if (!mm_worker_start(job->workers, &reading, &facts, job, 0))
		answer_prepare(job, 0, NULL);
}

void mm_opening_adopt(struct mm_job *job, const struct mm_note *note, uint64_t bytes)
{
	struct mm_state *state = job->state;
	struct mm_retry_facts *facts = &state->submission.retry;

	state->retry.note = *note;
	state->retry.note.size_bytes = state->retry.bytes = bytes;
	facts->typed_bytes = note->typed_bytes > 0 ? note->typed_bytes : MM_UNKNOWN;
	facts->is_default = note->is_default;
	facts->retries = note->retries;
	MM_COPY(facts->not_lowered, mm_obstacle_text(note->obstacle));
	facts->failed_below_typed = note->failed_below_typed;
	job->needs_save = true;
}

static void set_stops_at_kill(struct mm_state *state, bool stops)
{
	state->retry.stops_at_kill = stops;
	for (struct mm_step_sample *step = state->sample.steps; step; step = step->next)
		mm_stop_prepare_step(state, mm_step_of(step));
}

/* A member that no other has decided about yet says so in its note. */
static void explain_early_start(const struct mm_state *state, const struct mm_answer *answer,
				struct mm_note *note)
{
	if (answer->facts.array_job_id != MM_UNKNOWN && note->obstacle == MM_OBSTACLE_NONE &&
	    note->retries == 0 && note->typed_bytes > 0 &&
	    answer->request.bytes == note->typed_bytes)
		note->obstacle =
			mm_obstacle_to_note(&state->sample.limits.spec, MM_OBSTACLE_STARTED_EARLY);
}

/* Returns the line that opens the attempt. */
static struct mm_phrase take_reading(struct mm_job *job, struct reading *reading)
{
	struct mm_state *state = job->state;
	struct mm_retry_state *retry = &state->retry;
	struct mm_answer *answer = &reading->answer;
	struct mm_note note;

	answer->partition = reading->partition;
	mm_answer_take_form(answer, &state->record);
	note = mm_note_for_request(reading->note, &retry->submitted, answer->request.bytes,
				   answer->request.is_default);
	if (answer->request.bytes != note.size_bytes)
		note.warn_share = 0;
	explain_early_start(state, answer, &note);
	mm_opening_adopt(job, &note, answer->request.bytes);
	state->sample.usual_share = note.warn_share;
	state->submission.retry.killed_bytes = note.killed_bytes;
	retry->attempt = answer->facts.restart_count + 1;
	retry->has_user_comment = reading->is_in_user_comment;
	retry->has_comment = reading->has_note;
	retry->shared_streams = answer->shared_streams;
	retry->deadline_time = mm_state_is_lowered(state) ? mm_known_or(answer->end_time, 0) : 0;
	set_stops_at_kill(state, mm_plan_stops_at_kill(job, answer, answer, &note));
	mm_log(note.retries > 0 || mm_state_is_lowered(state) ? MM_LOG_INFO : MM_LOG_DEBUG,
	       "attempt %" PRIu64 " starts with %s, where %s was typed; a kill %s", retry->attempt,
	       mm_size_option(answer->request.bytes).text, mm_size_option(note.typed_bytes).text,
	       retry->stops_at_kill ? "stops it" : "does not stop it");
	return mm_phrase_rerun(&note, retry->attempt, answer->request.bytes,
			       answer->request.is_per_cpu ? MM_PER_CPU : MM_PER_NODE);
}

static void send_to_script(const struct mm_job *job, const struct mm_message *message)
{
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->fd >= 0 && strcmp(step->sample.record.step, "batch") == 0)
			mm_message_send(step->fd, message);
}

static void start_script(struct mm_job *job, struct reading *reading, bool holds_tasks)
{
	const struct mm_phrase line = take_reading(job, reading);
	struct mm_note note = job->state->retry.note;
	struct mm_note_text text;

	note.stops_at_kill = job->state->retry.stops_at_kill;
	text = mm_note_format(&note);
	send_to_script(job, &(struct mm_message){ .type = MM_MESSAGE_STARTED,
						  .holds_tasks = holds_tasks,
						  .text = line.text,
						  .note = text.text,
						  .saved_attempt = is_our_rerun(reading) ?
									   note.retried_attempt :
									   0 });
}

/* Once a kill or the script's end has led to a decision, this reading may be older than that. */
static void take_late_reading(void *context, size_t unused, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct reading reading;
	struct mm_phrase line;

	(void)unused;
	if (!result || !mm_subprocess_read_reply(result, &reading, sizeof(reading)) ||
	    job->retrying.script_has_ended ||
	    reading.note.retried_attempt > reading.answer.facts.restart_count)
		return;
	line = take_reading(job, &reading);
	send_to_script(job, &(struct mm_message){ .type = MM_MESSAGE_PRINT, .text = line.text });
}

static void read_later(struct mm_job *job)
{
	static const struct mm_worker_kind awaiting = { MM_AUTO_LIMIT_MS, await_job,
							take_late_reading, false };

	mm_worker_start(job->workers, &awaiting, job, job, 0);
}

/* Nearly every job may be requeued, and a script that is left to run on may delete its input. */
static void assume_retry(struct mm_state *state)
{
	const struct mm_note *note = &state->retry.note;

	set_stops_at_kill(state, mm_retry_stops_at_kill(&state->sample.limits.spec, note,
							note->size_bytes, MM_UNLIMITED));
}

static void answer_script(void *context, size_t holds_tasks, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct reading reading;

	if (result && mm_subprocess_read_reply(result, &reading, sizeof(reading))) {
		start_script(job, &reading, holds_tasks);
		return;
	}
	mm_log(MM_LOG_WARNING,
	       "slurmctld has not answered, so the script starts without its retry state");
	assume_retry(job->state);
	send_to_script(job, &(struct mm_message){ .type = MM_MESSAGE_STARTED,
						  .holds_tasks = holds_tasks });
	read_later(job);
}

/* The note in a job's environment is the filter's; in a step's, the batch script's. */
static void take_start(struct mm_state *state, const struct mm_message *start)
{
	struct mm_retry_facts *facts = &state->submission.retry;
	struct mm_retry_state *retry = &state->retry;

	facts->most_retries = state->sample.limits.spec.retries;
	if (start->is_standalone && facts->most_retries > 0)
		MM_COPY(facts->refusal, MM_ONLY_BATCH_JOBS);
	if (retry->note.typed_bytes > 0 || !mm_note_parse(start->note, &retry->submitted))
		return;
	retry->stops_at_kill = retry->submitted.stops_at_kill && !state->launch.has_script &&
			       facts->most_retries > 0;
	retry->submitted.stops_at_kill = false;
	retry->note = retry->submitted;
	state->sample.usual_share = retry->note.warn_share;
	facts->placement = retry->note.placement;
}

void mm_opening_answer(struct mm_job *job, struct mm_step *step, const struct mm_message *start,
		       const struct mm_message *answer)
{
	static const struct mm_worker_kind reading = { LIMIT_MS, read_job, answer_script, false };
	struct mm_state *state = job->state;
	const struct mm_spec *spec = &state->sample.limits.spec;
	bool applies = spec->retries > 0 || spec->model == MM_MODEL_AUTO;
	bool is_script = applies && strcmp(start->step, "batch") == 0;

	if (applies)
		take_start(state, start);
	if (step->phase == MM_STEP_RUNNING)
		mm_stop_prepare_step(state, step);
	/* It came too late, or this monitor has taken over. */
	if (state->record.stopped)
		mm_stop_here(job);
	if (is_script)
		MM_COPY(state->streams.groups, start->groups);
	if (!is_script || start->is_resumed)
		mm_message_send(step->fd, answer);
	else if (early_reading.answer.job_id > 0)
		start_script(job, &early_reading, answer->holds_tasks);
	else if (!mm_worker_start(job->workers, &reading, &state->record.job, job,
				  answer->holds_tasks))
		answer_script(job, answer->holds_tasks, NULL);
	if (is_script && start->is_resumed && state->retry.attempt == 0)
		read_later(job);
}

/* A file that the whole array shares needs no copy, since the rerun appends to it. */
void mm_opening_take_streams(struct mm_job *job, const struct mm_message *facts)
{
	struct mm_state *state = job->state;
	unsigned kept = facts->can_append ? state->retry.shared_streams : 0;
	bool has_one_file = strcmp(facts->stderr_path, facts->stdout_path) == 0;

	if (!facts->names_streams || state->sample.limits.spec.retries == 0)
		return;
	MM_COPY(state->streams.paths[0], kept & MM_STDOUT ? "" : facts->stdout_path);
	MM_COPY(state->streams.paths[1],
		(kept & MM_STDERR) || has_one_file ? "" : facts->stderr_path);
	state->retry.knows_streams = true;
}
