#include "monitor/save/queue.h"

#include "clock.h"
#include "measure/peak.h"
#include "monitor/act/workers.h"
#include "monitor/save/output.h"
#include "monitor/save/summary.h"
#include "monitor/save/writer.h"
#include "monitor/state/snapshot.h"

/* A first save takes some forty operations, and a loaded file server may need seconds for each. */
#define WRITER_LIMIT_MS 600000

static struct mm_step *first_step_in(const struct mm_job *job, enum mm_step_phase phase)
{
	struct mm_step *step = job->steps;

	while (step && step->phase != phase)
		step = step->next;
	return step;
}

static void release(struct mm_step *step)
{
	mm_step_reply(step);
	mm_step_set_phase(step, MM_STEP_DONE);
}

/* The writer prints the summary before it opens the user's file, where it may hang. */
static void print_from_writer(const struct mm_save_queue *queue, struct mm_job *job,
			      const struct mm_step *step, enum mm_save_result result)
{
	char lines[MM_PACKET_SIZE / 2] = "";

	if (step->reply_by_ms == 0)
		return;
	if (step->phase == MM_STEP_SAVING)
		mm_subprocess_peek(&queue->writer, lines, sizeof(lines));
	if (*lines)
		mm_step_send(step, MM_MESSAGE_PRINT, lines);
	else if (result != MM_SAVED)
		mm_summary_send_without_store(job, step, result);
}

static void release_published_step(const struct mm_save_queue *queue, struct mm_job *job,
				   uint64_t now_ms)
{
	struct mm_step *step = first_step_in(job, MM_STEP_PUBLISHING);

	if (step &&
	    (!mm_publisher_may_succeed(&queue->publisher, job) || now_ms >= step->reply_by_ms))
		release(step);
}

static void end_save(const struct mm_save_queue *queue, struct mm_job *job, struct mm_step *step,
		     bool succeeded)
{
	if (!succeeded && queue->precedes_answer) {
		/* End in the ordinary way, within the same deadline. */
		job->quick_end.query_ms = 0;
		mm_step_set_phase(step, MM_STEP_QUEUED);
		return;
	}
	print_from_writer(queue, job, step, succeeded ? MM_SAVED : MM_SAVE_FAILED);
	if (succeeded && step->role == MM_ROLE_FINAL && step->reply_by_ms != 0 &&
	    mm_publisher_may_succeed(&queue->publisher, job))
		/* One tick less, since the deadline is only checked at ticks. */
		mm_step_await_publishing(step, mm_now_ms() + job->site.publish_wait_seconds * 1000 -
						       MM_SLOW_TICK_MS);
	else
		release(step);
}

static void collect_writer(struct mm_save_queue *queue, struct mm_job *job)
{
	struct mm_step *step = first_step_in(job, MM_STEP_SAVING);
	bool was_killed = queue->writer.killed;
	bool succeeded;
	bool has_ended = mm_subprocess_has_ended(&queue->writer, &succeeded);

	if (queue->writer.killed && !was_killed)
		mm_log(MM_LOG_WARNING,
		       "gave up saving the record: %s has not answered in %d minutes",
		       job->site.store.path, WRITER_LIMIT_MS / 60000);
	if (!has_ended)
		return;
	job->is_saving = false;
	queue->has_saved_end |= succeeded && queue->saves_end;
	if (step)
		end_save(queue, job, step, succeeded);
	if (queue->writes_job_output)
		*job->state->output.pattern = '\0';
	queue->schedule.last_failed = !succeeded;
	mm_subprocess_clear(&queue->writer);
}

static bool store_hangs(const struct mm_save_queue *queue, uint64_t now_ms)
{
	return queue->writer.pid && now_ms > queue->schedule.began_ms + MM_REPLY_LIMIT_MS;
}

static void write_overdue_outputs(const struct mm_save_queue *queue, struct mm_job *job,
				  uint64_t now_ms)
{
	bool is_late = store_hangs(queue, now_ms);

	if (!queue->writer.pid)
		return;
	for (const struct mm_step *step = job->steps; step; step = step->next)
		is_late |= mm_step_waits_for_store(step) && step->reply_by_ms != 0 &&
			   now_ms + MM_LATE_OUTPUT_MS >= step->reply_by_ms;
	for (struct mm_step *step = job->steps; is_late && step; step = step->next)
		if (mm_step_waits_for_store(step) && step->output)
			mm_output_write_late(job, step->output);
	if (is_late && job->state->record.end_time != MM_UNKNOWN)
		mm_output_write_late(job, &job->state->output);
}

static bool has_time_for_slurm(const struct mm_step *step, uint64_t now_ms)
{
	return now_ms + MM_REPLY_LIMIT_MS / 3 < step->reply_by_ms;
}

/* Even without the store, the job's last step can learn its ending and have the token set. */
static bool waits_for_slurm(const struct mm_save_queue *queue, const struct mm_step *step,
			    uint64_t now_ms)
{
	return step->role == MM_ROLE_FINAL && has_time_for_slurm(step, now_ms) &&
	       (mm_publisher_is_asking(&queue->publisher) ||
		queue->publisher.query.phase == MM_QUERY_UPDATING);
}

static void release_overdue_steps(const struct mm_save_queue *queue, struct mm_job *job,
				  uint64_t now_ms)
{
	bool gives_up = store_hangs(queue, now_ms) && !mm_workers_may_print(job->workers);

	for (struct mm_step *step = job->steps; step; step = step->next) {
		if (mm_step_waits_for_store(step) && step->reply_by_ms != 0 &&
		    (now_ms >= step->reply_by_ms ||
		     (gives_up && !waits_for_slurm(queue, step, now_ms)))) {
			mm_log(MM_LOG_DEBUG, "step %s ends before its record is saved",
			       step->sample.record.step);
			print_from_writer(queue, job, step, MM_SAVE_IS_LATE);
			mm_step_reply(step);
		}
		/* Steps must not pile up behind a hung store; the next save covers them all. */
		if (step->phase == MM_STEP_QUEUED && step->reply_by_ms == 0 &&
		    !(step->output && *step->output->pattern)) {
			mm_step_set_phase(step, MM_STEP_DONE);
			job->needs_save = true;
		}
	}
}

static bool start_writer(struct mm_save_queue *queue, struct mm_job *job,
			 const struct mm_step *step)
{
	struct mm_state *state = job->state;
	const struct mm_job_sample *sample = &state->sample;
	struct mm_save_request request = {
		.store = state->launch.is_standalone ? NULL : &job->site.store,
		.is_lead = state->launch.is_lead && job->quick_end.query_ms == 0,
		.precedes_answer = step && queue->publisher.is_put_off,
		.is_first_node = step && step->node_index == 0,
		.peers = step ? mm_step_peers(step) : 0,
		.peers_saved_by_ms = sample->meter.origin_ms + 2 * MM_FIRST_SAVE_MS,
		.report_level = step ? mm_summary_level(step) : MM_REPORT_NONE,
		.has_step_line = state->print_queue.has_step_line,
		.output_by_ms = mm_now_ms() + MM_REPLY_LIMIT_MS
	};
	bool started;

	queue->precedes_answer = request.precedes_answer;
	queue->saves_end = state->record.end_time != MM_UNKNOWN;
	queue->writes_job_output = !(step && step->output) && state->record.end_time != MM_UNKNOWN;
	if (step && step->output)
		request.output = *step->output;
	else if (queue->writes_job_output)
		request.output = state->output;
	if (mm_snapshot(state, &request.record) < 0)
		return false;
	if (request.record.settled && sample->has_spec)
		request.leftovers =
			(struct mm_leftover_search){ sample->meter.estimator.last.shared_bytes,
						     state->launch.gid, sample->limits.path };
	request.clears_locks = !state->actions.locks_cleared &&
			       mm_known_or(state->record.job.restart_count, 0) > 0;
	state->actions.locks_cleared |= request.clears_locks;
	started =
		mm_subprocess_start(&queue->writer, WRITER_LIMIT_MS, mm_writer_run, &request) == 0;
	mm_node_record_release(&request.record);
	return started;
}

static void start_save(struct mm_save_queue *queue, struct mm_job *job, struct mm_step *step)
{
	bool started = start_writer(queue, job, step);

	if (!started)
		mm_log(MM_LOG_WARNING, "cannot start to save the record: %m");
	job->needs_save = false;
	job->is_saving = started;
	queue->schedule.last_failed = !started;
	queue->schedule.began_ms = mm_now_ms();
	queue->schedule.saved_peak_bytes = job->state->sample.meter.estimator.peak.bytes;
	queue->schedule.saved_need_bytes = mm_meter_need_bytes(&job->state->sample.meter);
	queue->schedule.saved_session = job->state->launch.has_session;
	if (step && started) {
		mm_step_set_phase(step, MM_STEP_SAVING);
	} else if (step) {
		print_from_writer(queue, job, step, MM_SAVE_FAILED);
		release(step);
	}
}

/* The record should hold Slurm's answer, but a step leaves a third of its time for the store. */
static bool save_waits_for_answer(const struct mm_save_queue *queue, const struct mm_job *job,
				  const struct mm_step *step, uint64_t now_ms)
{
	return mm_publisher_is_asking(&queue->publisher) &&
	       (step ? has_time_for_slurm(step, now_ms) : job->over);
}

/* Whether a step that may end the job has ended, and its slurmstepd still waits for us. */
static bool holds_job(const struct mm_job *job)
{
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->reply_by_ms != 0 && step->role != MM_ROLE_INNER)
			return true;
	return false;
}

void mm_save_queue_work(struct mm_save_queue *queue, struct mm_job *job)
{
	uint64_t now_ms = mm_now_ms();
	struct mm_step *step;

	if (!mm_job_has_started(job))
		return;
	mm_save_schedule_start(&queue->schedule, now_ms);
	mm_save_live(&queue->live, job);
	collect_writer(queue, job);
	mm_publisher_work(&queue->publisher, job, holds_job(job), queue->has_saved_end);
	release_published_step(queue, job, now_ms);
	write_overdue_outputs(queue, job, now_ms);
	release_overdue_steps(queue, job, now_ms);
	step = first_step_in(job, MM_STEP_QUEUED);
	if (!queue->writer.pid && !save_waits_for_answer(queue, job, step, now_ms) &&
	    (step || mm_save_is_due(&queue->schedule, job, now_ms)))
		start_save(queue, job, step);
}

bool mm_save_queue_is_busy(const struct mm_save_queue *queue)
{
	return mm_publisher_is_busy(&queue->publisher) || mm_subprocess_is_alive(&queue->writer);
}
