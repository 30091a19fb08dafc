#include "monitor/retry/start.h"

#include "base/path.h"
#include "base/text.h"
#include "monitor/act/workers.h"
#include "monitor/borrow/loan.h"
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
	struct mm_description description; /* its text is not valid */
	char partition[MM_NAME_SIZE];
	struct mm_retry_state retry_state;
	bool has_retry_state;
	bool is_in_user_comment;
};

/* From the answer to PREPARE, so that the script's start needs no second call. */
static struct reading early_reading;

static int reply_with(const struct mm_description *description)
{
	struct reading reading = { .description = *description };

	MM_COPY(reading.partition, description->partition);
	reading.is_in_user_comment =
		mm_retry_state_parse(description->comment, &reading.retry_state);
	reading.has_retry_state = mm_retry_state_find(description, &reading.retry_state);
	return mm_description_is_running(description) ?
		       mm_subprocess_reply(&reading, sizeof(reading)) :
		       EXIT_FAILURE;
}

static int read_job(const void *facts)
{
	struct mm_description description;
	int status;

	if (!mm_query_now(facts, &description))
		return EXIT_FAILURE;
	status = reply_with(&description);
	free(description.text);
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
	return reading->retry_state.retried_attempt > 0 &&
	       reading->retry_state.retried_attempt == reading->description.facts.restart_count;
}

static void answer_prepare(void *context, size_t unused, const struct mm_subprocess *result)
{
	const struct mm_job *job = context;
	struct mm_message answer = { .type = MM_MESSAGE_PREPARED,
				     .kept_streams = MM_STREAMS_IN_DOUBT };

	(void)unused;
	if (result && mm_subprocess_read_reply(result, &early_reading, sizeof(early_reading)))
		answer.kept_streams =
			is_our_rerun(&early_reading) ? early_reading.description.shared_streams : 0;
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->fd >= 0 && step->phase == MM_STEP_NEW)
			mm_message_send(step->fd, &answer);
}

void mm_retry_prepare(struct mm_job *job, const struct mm_message *prepare)
{
	static const struct mm_worker_kind reading = { LIMIT_MS, read_job, answer_prepare, false };
	const struct mm_job_facts facts = { .job_id = prepare->job_id, .uid = prepare->uid };

	if (!mm_worker_start(job->workers, &reading, &facts, job, 0))
		answer_prepare(job, 0, NULL);
}

void mm_retry_adopt(struct mm_job *job, const struct mm_retry_state *retry_state, uint64_t bytes)
{
	struct mm_state *state = job->state;
	struct mm_retry_facts *facts = &state->submission.retry;

	state->retry.current = *retry_state;
	state->retry.current.size_bytes = state->retry.bytes = bytes;
	facts->typed_bytes = retry_state->typed_bytes > 0 ? retry_state->typed_bytes : MM_UNKNOWN;
	facts->is_default = retry_state->is_default;
	facts->retries = retry_state->retries;
	MM_COPY(facts->not_lowered, mm_obstacle_text(retry_state->obstacle));
	facts->failed_below_typed = retry_state->failed_below_typed;
	job->needs_save = true;
}

static void set_stops_at_kill(struct mm_state *state, bool stops)
{
	state->retry.stops_at_kill = stops;
	for (struct mm_step_sample *step = state->sample.steps; step; step = step->next)
		mm_stop_prepare_step(state, mm_step_of(step));
}

/* A member that no other has decided about yet says so in its retry state. */
static void explain_early_start(const struct mm_state *state,
				const struct mm_description *description,
				struct mm_retry_state *retry_state)
{
	if (description->facts.array_job_id != MM_UNKNOWN &&
	    retry_state->obstacle == MM_OBSTACLE_NONE && !mm_retry_state_has_rerun(retry_state) &&
	    retry_state->typed_bytes > 0 && description->request.bytes == retry_state->typed_bytes)
		retry_state->obstacle =
			mm_obstacle_to_record(&state->sample.limits.spec,
					      description->may_requeue ? MM_OBSTACLE_STARTED_EARLY :
									 MM_OBSTACLE_NO_REQUEUE);
}

/* Returns the attempt's first line. */
static struct mm_phrase take_reading(struct mm_job *job, struct reading *reading)
{
	struct mm_state *state = job->state;
	struct mm_retry_progress *retry = &state->retry;
	struct mm_description *description = &reading->description;
	struct mm_retry_state retry_state;

	mm_log_set_job(description->job_id, description->facts.array_job_id);
	description->partition = reading->partition;
	mm_description_take_form(description, &state->record);
	retry_state = mm_retry_state_for_request(reading->retry_state, &retry->submitted,
						 description->request.bytes,
						 description->request.is_default);
	if (description->request.bytes != retry_state.size_bytes)
		retry_state.warn_share = 0;
	explain_early_start(state, description, &retry_state);
	mm_retry_adopt(job, &retry_state, description->request.bytes);
	state->sample.usual_share = retry_state.warn_share;
	state->submission.retry.killed_bytes = retry_state.killed_bytes;
	MM_COPY(state->submission.retry.taken_back,
		mm_take_back_words[retry_state.taken_back < MM_TAKE_BACKS ? retry_state.taken_back :
									    MM_TAKEN_FOR_NODE]);
	state->borrowing.needs_typed_limit = mm_retry_state_needs_loan(&state->retry.current);
	retry->attempt = description->facts.restart_count + 1;
	retry->has_user_comment = reading->is_in_user_comment;
	retry->has_comment = reading->has_retry_state;
	retry->shared_streams = description->shared_streams;
	retry->deadline_time =
		mm_state_is_lowered(state) ? mm_known_or(description->end_time, 0) : 0;
	set_stops_at_kill(state,
			  mm_plan_stops_at_kill(job, description, description, &retry_state));
	mm_log(mm_retry_state_has_rerun(&retry_state) || mm_state_is_lowered(state) ? MM_LOG_INFO :
										      MM_LOG_DEBUG,
	       "attempt %" PRIu64 " starts with %s, where %s was typed; a kill %s", retry->attempt,
	       mm_size_option(description->request.bytes).text,
	       mm_size_option(retry_state.typed_bytes).text,
	       retry->stops_at_kill ? "stops it" : "does not stop it");
	return mm_phrase_rerun(&retry_state, retry->attempt, description->request.bytes,
			       description->request.is_per_cpu ? MM_PER_CPU : MM_PER_NODE);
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
	struct mm_retry_state retry_state = job->state->retry.current;
	struct mm_retry_state_text text;

	retry_state.stops_at_kill = job->state->retry.stops_at_kill;
	if (mm_state_is_lowered(job->state)) {
		retry_state.start_time = job->state->record.start_time;
		retry_state.nodes = mm_description_layout(&reading->description).nodes;
	}
	mm_loan_begin_for_script(job, reading->partition, &retry_state);
	retry_state.loan_bytes = job->state->borrowing.unit_bytes;
	text = mm_retry_state_format(&retry_state);
	send_to_script(job,
		       &(struct mm_message){ .type = MM_MESSAGE_STARTED,
					     .holds_tasks = holds_tasks,
					     .may_borrow = mm_state_may_borrow(job->state),
					     .text = line.text,
					     .note = text.text,
					     .saved_attempt = is_our_rerun(reading) ?
								      retry_state.retried_attempt :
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
	    reading.retry_state.retried_attempt > reading.description.facts.restart_count)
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
	const struct mm_retry_state *retry_state = &state->retry.current;

	state->borrowing.needs_typed_limit = mm_retry_state_needs_loan(retry_state);
	set_stops_at_kill(state, mm_retry_stops_at_kill(&state->sample.limits.spec, retry_state,
							retry_state->size_bytes, MM_UNLIMITED));
}

static void answer_script(void *context, size_t holds_tasks, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct reading reading;

	if (result && mm_subprocess_read_reply(result, &reading, sizeof(reading))) {
		start_script(job, &reading, holds_tasks);
		return;
	}
	mm_log(MM_LOG_WARNING, "slurmctld is slow to answer, so the script starts first; its retry "
			       "state is read later");
	assume_retry(job->state);
	send_to_script(job, &(struct mm_message){ .type = MM_MESSAGE_STARTED,
						  .holds_tasks = holds_tasks });
	read_later(job);
}

/* The retry state in a job's environment is the filter's; in a step's, the batch script's. */
static void take_start(struct mm_state *state, const struct mm_message *start)
{
	struct mm_retry_facts *facts = &state->submission.retry;
	struct mm_retry_progress *retry = &state->retry;

	facts->most_retries = state->sample.limits.spec.retries;
	if (start->is_standalone && facts->most_retries > 0)
		MM_COPY(facts->refusal, MM_ONLY_BATCH_JOBS);
	if (retry->current.typed_bytes > 0 || !mm_retry_state_parse(start->note, &retry->submitted))
		return;
	retry->stops_at_kill = retry->submitted.stops_at_kill && !state->launch.has_script &&
			       facts->most_retries > 0;
	retry->submitted.stops_at_kill = false;
	retry->submitted.start_time = retry->submitted.nodes = 0;
	retry->current = retry->submitted;
	state->sample.usual_share = retry->current.warn_share;
	facts->placement = retry->current.placement;
}

void mm_retry_answer_start(struct mm_job *job, struct mm_step *step, const struct mm_message *start,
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
	else if (early_reading.description.job_id > 0)
		start_script(job, &early_reading, answer->holds_tasks);
	else if (!mm_worker_start(job->workers, &reading, &state->record.job, job,
				  answer->holds_tasks))
		answer_script(job, answer->holds_tasks, NULL);
	if (is_script && start->is_resumed && state->retry.attempt == 0)
		read_later(job);
}

/* A file that the whole array shares needs no copy, since the rerun appends to it. */
void mm_retry_take_streams(struct mm_job *job, const struct mm_message *facts)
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
