#include "monitor/save/schedule.h"

#include "core/interval.h"
#include "host/clock.h"
#include "monitor/save/late-output.h"
#include "monitor/save/publish.h"
#include "monitor/save/writer.h"
#include "monitor/step-end.h"

#define FILING_LIMIT_MS 60000
/* A job shorter than this is saved once, at its end. */
#define SHORTEST_PAUSE_MS 1000
#define LONGEST_PAUSE_MS 600000
/* With no higher peak only the timeline is news, and it can wait this many times longer. */
#define FLAT_PATIENCE 6

static struct mm_step *first_step_in(const struct mm_job *job, enum mm_step_phase phase)
{
	struct mm_step *step = job->steps;

	while (step && step->phase != phase)
		step = step->next;
	return step;
}

/* With what the errand has printed so far. It sums up the job before it opens the user's file. */
static void answer_from_subprocess(const struct mm_clerk *clerk, struct mm_job *job,
				   struct mm_step *step, bool subprocess_succeeded)
{
	char lines[MM_PACKET_SIZE / 2];

	mm_subprocess_peek(&clerk->filing, lines, sizeof(lines));
	if (*lines || subprocess_succeeded)
		mm_ending_answer(step, lines);
	else
		mm_ending_answer_alone(job, step);
}

static void hold_for_publisher(const struct mm_clerk *clerk, const struct mm_job *job,
			       struct mm_step *step)
{
	char lines[MM_PACKET_SIZE / 2];

	mm_subprocess_peek(&clerk->filing, lines, sizeof(lines));
	mm_step_send(step, MM_MESSAGE_SAY, lines);
	step->phase = MM_STEP_PUBLISHING;
	/* Less a tick, since it is at a tick that we notice. */
	step->answer_by_ms = mm_now_ms() + job->site.publish_wait_seconds * 1000 - MM_SLOW_TICK_MS;
}

static void release_published_step(struct mm_job *job, uint64_t now_ms)
{
	struct mm_step *step = first_step_in(job, MM_STEP_PUBLISHING);

	if (step && (!job->publishing || now_ms >= step->answer_by_ms)) {
		mm_ending_answer(step, NULL);
		step->phase = MM_STEP_DONE;
	}
}

static void collect_filing(struct mm_clerk *clerk, struct mm_job *job)
{
	struct mm_step *step = first_step_in(job, MM_STEP_STORING);
	bool succeeded;

	if (!mm_subprocess_has_ended(&clerk->filing, &succeeded))
		return;
	if (step && succeeded && step->role == MM_ROLE_FINAL && step->answer_by_ms != 0)
		mm_publisher_hurry(job);
	if (step && job->publishing && step->role == MM_ROLE_FINAL) {
		hold_for_publisher(clerk, job, step);
	} else if (step) {
		answer_from_subprocess(clerk, job, step, succeeded);
		step->phase = MM_STEP_DONE;
	}
	if (clerk->writes_job_output)
		*job->state->output.pattern = '\0';
	clerk->owes_retry = !succeeded;
	mm_subprocess_clear(&clerk->filing);
}

static bool waits_for_store(const struct mm_step *step)
{
	return step->phase == MM_STEP_QUEUED || step->phase == MM_STEP_STORING;
}

static bool store_hangs(const struct mm_clerk *clerk, uint64_t now_ms)
{
	return clerk->filing.pid && now_ms > clerk->filing_began_ms + MM_ENDING_LIMIT_MS;
}

static void write_overdue_outputs(const struct mm_clerk *clerk, struct mm_job *job, uint64_t now_ms)
{
	bool is_late = store_hangs(clerk, now_ms);

	if (!clerk->filing.pid)
		return;
	for (const struct mm_step *step = job->steps; step; step = step->next)
		is_late |= waits_for_store(step) && step->answer_by_ms != 0 &&
			   now_ms + MM_LATE_OUTPUT_MS >= step->answer_by_ms;
	for (struct mm_step *step = job->steps; is_late && step; step = step->next)
		if (waits_for_store(step) && step->output)
			mm_late_output_write(job, step->output);
	if (is_late && job->state->record.end_time != MM_UNKNOWN)
		mm_late_output_write(job, &job->state->output);
}

static void answer_overdue_steps(const struct mm_clerk *clerk, struct mm_job *job, uint64_t now_ms)
{
	bool gives_up = store_hangs(clerk, now_ms) && !mm_workers_are_busy(&job->workers, true);

	for (struct mm_step *step = job->steps; step; step = step->next) {
		if (waits_for_store(step) && step->answer_by_ms != 0 &&
		    (now_ms >= step->answer_by_ms || gives_up)) {
			if (step->phase == MM_STEP_STORING)
				answer_from_subprocess(clerk, job, step, false);
			else
				mm_ending_answer_alone(job, step);
		}
		/* Steps must not pile up behind a hung store; the next save covers them all. */
		if (step->phase == MM_STEP_QUEUED && step->answer_by_ms == 0 &&
		    !(step->output && *step->output->pattern)) {
			step->phase = MM_STEP_DONE;
			job->changed = true;
		}
	}
}

static void start_filing(struct mm_clerk *clerk, struct mm_job *job, struct mm_step *step)
{
	struct mm_state *state = job->state;
	struct mm_filing filing = { .store = state->is_standalone ? NULL : &job->site.store,
				    .is_lead = state->is_lead,
				    .speaks = step && step->node_index == 0,
				    .peers_show_ms = state->meter.origin_ms + 2 * SHORTEST_PAUSE_MS,
				    .peers = step ? mm_ending_peers(step) : 0,
				    .report_level =
					    step ? mm_ending_job_level(step) : MM_REPORT_NONE };
	bool started = false;

	clerk->writes_job_output = !(step && step->output) && state->record.end_time != MM_UNKNOWN;
	if (step && step->output)
		filing.output = *step->output;
	else if (clerk->writes_job_output)
		filing.output = state->output;
	filing.output_by_ms = mm_now_ms() + MM_ENDING_LIMIT_MS;
	if (mm_job_snapshot(job, &filing.record) == 0) {
		if (filing.record.settled && state->has_spec)
			filing.leftovers = (struct mm_leftover_search){
				state->meter.estimator.last.shared_bytes, state->gid,
				state->enforcer.path
			};
		filing.clears_locks = !state->locks_cleared &&
				      mm_known_or(state->record.job.restart_count, 0) > 0;
		state->locks_cleared |= filing.clears_locks;
		started = mm_subprocess_start(&clerk->filing, FILING_LIMIT_MS, mm_filing_run,
					      &filing) == 0;
		mm_node_record_release(&filing.record);
	}
	job->changed = false;
	clerk->owes_retry = !started;
	clerk->filing_began_ms = mm_now_ms();
	clerk->filed_peak_bytes = state->meter.estimator.peak.bytes;
	if (step && !started)
		mm_ending_answer_alone(job, step);
	if (step)
		step->phase = started ? MM_STEP_STORING : MM_STEP_DONE;
}

static bool save_is_due(struct mm_clerk *clerk, const struct mm_job *job, uint64_t now_ms)
{
	uint64_t growth =
		mm_sub_sat(job->state->meter.estimator.peak.bytes, clerk->filed_peak_bytes);
	bool grew = growth > 0;
	/* With no step running, the stored record passes for final; adopted processes may yet grow.
	 */
	bool misleads = !mm_job_has_running_step(job) &&
			growth > mm_peak_tolerance_bytes(clerk->filed_peak_bytes) / 4;
	uint64_t waited_ms = now_ms - clerk->filing_began_ms;

	if (job->over) {
		if (mm_subprocess_is_alive(&clerk->inquiry.query.subprocess))
			return false;
		if (clerk->owes_retry && !clerk->retried)
			return clerk->retried = true;
		return job->changed || grew || *job->state->output.pattern;
	}
	if ((job->changed || misleads) && waited_ms >= SHORTEST_PAUSE_MS)
		return true;
	if (!grew && !clerk->owes_retry && !mm_job_has_running_step(job))
		return false;
	if (waited_ms < clerk->pause_ms * (grew || clerk->owes_retry ? 1 : FLAT_PATIENCE))
		return false;
	clerk->pause_ms = mm_min(2 * clerk->pause_ms, LONGEST_PAUSE_MS);
	return true;
}

void mm_clerk_work(struct mm_clerk *clerk, struct mm_job *job)
{
	uint64_t now_ms = mm_now_ms();
	struct mm_step *step;

	if (!job->state || !job->state->started)
		return;
	if (clerk->pause_ms == 0) {
		clerk->pause_ms = SHORTEST_PAUSE_MS;
		clerk->filing_began_ms = now_ms;
	}
	collect_filing(clerk, job);
	release_published_step(job, now_ms);
	write_overdue_outputs(clerk, job, now_ms);
	answer_overdue_steps(clerk, job, now_ms);
	step = first_step_in(job, MM_STEP_QUEUED);
	mm_inquiry_work(&clerk->inquiry, job, step);
	if (clerk->filing.pid)
		return;
	if (step && clerk->inquiry.query.subprocess.pid &&
	    now_ms + MM_ENDING_LIMIT_MS / 3 < step->answer_by_ms)
		return;
	if (step || save_is_due(clerk, job, now_ms))
		start_filing(clerk, job, step);
}

bool mm_clerk_is_busy(const struct mm_clerk *clerk)
{
	return mm_subprocess_is_alive(&clerk->inquiry.query.subprocess) ||
	       mm_subprocess_is_alive(&clerk->filing);
}
