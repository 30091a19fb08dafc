#include "monitor/step-end.h"

#include "core/text.h"
#include "host/clock.h"
#include "monitor/detect/ranks.h"
#include "monitor/limits/own-tree.h"
#include "monitor/save/writer.h"
#include "report/details.h"
#include "report/summary.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

/* How long an ended step is kept, for a finding that is nearly ready to be told. */
#define LINGER_MS 1000

/* A job that ends well this soon is spared a second question to Slurm. */
#define SHORT_JOB_MS 500

/* Each of them reads the records of all, so the cost grows as the square. */
#define MOST_PEERS 64

uint64_t mm_ending_peers(const struct mm_step *step)
{
	return step->role == MM_ROLE_FINAL && step->node_count > 1 &&
			       step->node_count <= MOST_PEERS ?
		       step->node_count :
		       0;
}

enum mm_report_level mm_ending_job_level(const struct mm_step *step)
{
	bool sums_up = step->role == MM_ROLE_FINAL || step->role == MM_ROLE_OPEN_ENDED;

	return sums_up && (step->node_index == 0 || mm_ending_peers(step) > 0) ?
		       step->report_level :
		       MM_REPORT_NONE;
}

void mm_ending_answer(struct mm_step *step, const char *lines)
{
	if (step->answer_by_ms == 0)
		return;
	step->answer_by_ms = 0;
	if (lines && *lines)
		mm_step_send(step, MM_MESSAGE_SAY, lines);
	mm_step_send(step, MM_MESSAGE_ENDED, NULL);
}

void mm_ending_answer_alone(struct mm_job *job, struct mm_step *step)
{
	struct mm_node_record record;
	char *lines = NULL;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (out && step->node_index == 0 && mm_job_snapshot(job, &record) == 0) {
		struct mm_job_record alone = mm_job_record_of(&record);

		mm_filing_report(&alone, mm_ending_job_level(step), out);
		mm_line(out, "%s does not answer; the record may be late or missing",
			job->site.store.path);
		mm_node_record_release(&record);
	}
	if (out)
		fclose(out);
	mm_ending_answer(step, lines);
	free(lines);
}

static struct mm_ending ending_of(const struct mm_step *step)
{
	struct mm_ending ending = MM_NO_ENDING;

	if (WIFSIGNALED(step->wait_status))
		ending.signal = WTERMSIG(step->wait_status);
	else if (step->wait_status != 0)
		ending.exit_status = WEXITSTATUS(step->wait_status);
	return ending;
}

static void report_step(const struct mm_job *job, const struct mm_step *step)
{
	const struct mm_step_view view = {
		.node = &job->state->record,
		.step = &step->record,
		.peak = &step->meter.estimator.peak,
		.node_count = step->node_count,
		.least_request_bytes = mm_step_least_request_bytes(step),
		.floor_bytes = mm_limits_fixed_bytes(&step->spec),
		.reused_file_bytes = mm_file_need_of(&job->state->file_use,
						     job->state->meter.estimator.peak.bytes)
					     .reused_bytes,
		.ending = ending_of(step),
		.failed = step->failed,
		.outgrew = step->outgrew
	};
	char *lines = NULL;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (!out)
		return;
	if (step->role == MM_ROLE_LONE)
		mm_report_lone_step(&view, out);
	else
		mm_report_step(&view, out);
	if (step->report_level == MM_REPORT_FULL && step->role != MM_ROLE_OPEN_ENDED)
		mm_report_tasks(view.node, step->record.step, MM_MOST_DETAIL_LINES, out);
	fclose(out);
	mm_step_send(step, MM_MESSAGE_SAY, lines);
	free(lines);
}

static void queue_or_answer(struct mm_step *step, bool needs_store)
{
	if (step->phase != MM_STEP_ENDING)
		step->answer_by_ms = mm_now_ms() + MM_ENDING_LIMIT_MS;
	step->phase = needs_store ? MM_STEP_QUEUED : MM_STEP_DONE;
	if (!needs_store)
		mm_ending_answer(step, NULL);
}

void mm_end_step(struct mm_job *job, struct mm_step *step, const struct mm_message *end)
{
	struct mm_state *state = job->state;
	struct mm_grower grower;

	if (step->phase != MM_STEP_RUNNING) {
		queue_or_answer(step, false);
		return;
	}
	mm_job_tick(job, MM_TICK_URGENT);
	mm_job_read_step(job, step, true);
	if (mm_ranks_fastest(job, step, MM_AT_CLEAN_END, &grower))
		mm_ranks_note_growth(job, &grower, MM_AT_CLEAN_END);
	step->phase = MM_STEP_ENDING;
	step->failed = end->failed;
	step->wait_status = (int)end->wait_status;
	mm_file_use_add_step(&state->file_use, &end->totals);
	step->answer_by_ms = mm_now_ms() + MM_ENDING_LIMIT_MS;
	mm_step_enter(step, &state->meter.estimator.peak, &state->record);
	mm_step_close(step);
	mm_own_tree_remove_step(job, step);
}

/* Scripts stop their helper steps with these. */
static bool was_told_to_stop(const struct mm_ending *ending)
{
	return ending->signal == SIGTERM || ending->signal == SIGKILL || ending->signal == SIGINT;
}

static void note_ending(struct mm_job *job, const struct mm_step *step)
{
	struct mm_node_record *record = &job->state->record;
	struct mm_ending ending = ending_of(step);
	uint64_t age_ms = mm_now_ms() - job->state->meter.origin_ms;

	if (step->role == MM_ROLE_FINAL) {
		record->failed |= step->failed;
		/* A script that traps SIGTERM may exit with 0 when it is cancelled. */
		job->asks_ending = step->failed || age_ms > SHORT_JOB_MS;
		mm_ending_merge(&record->ending, &ending);
		return;
	}
	if (step->role != MM_ROLE_INNER)
		record->failed = step->failed || *record->ending.stopped_by;
	job->asks_ending |= step->role == MM_ROLE_OPEN_ENDED && was_told_to_stop(&ending);
	MM_COPY(ending.step, step->record.step);
	if (step->role != MM_ROLE_INNER || !was_told_to_stop(&ending))
		mm_ending_merge(&record->ending, &ending);
}

static void conclude(struct mm_job *job, struct mm_step *step)
{
	note_ending(job, step);
	if (step->role == MM_ROLE_FINAL)
		mm_job_mark_ended(job);
	else if (step->node_index == 0 && step->report_level != MM_REPORT_NONE)
		report_step(job, step);
	job->over |= job->base && step->role == MM_ROLE_FINAL;
	job->changed |= !mm_job_has_running_step(job);
	/* A node with no step left saves now, so that the job's summary elsewhere can include it.
	 */
	queue_or_answer(step, step->role == MM_ROLE_FINAL || step->output ||
				      mm_ending_job_level(step) != MM_REPORT_NONE ||
				      !mm_job_has_running_step(job));
}

void mm_ending_work(struct mm_job *job)
{
	bool more_to_say = mm_workers_are_busy(&job->workers, true);

	for (struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_ENDING &&
		    (!more_to_say ||
		     mm_now_ms() + MM_ENDING_LIMIT_MS - LINGER_MS >= step->answer_by_ms))
			conclude(job, step);
}

void mm_end_job(struct mm_job *job, struct mm_step *extern_step)
{
	mm_job_mark_ended(job);
	mm_job_tick(job, MM_TICK_URGENT);
	job->over = true;
	/* An allocation may reach its time limit between two steps. */
	job->asks_ending |= job->state && !job->state->has_final_step;
	extern_step->node_index = MM_UNKNOWN;
	queue_or_answer(extern_step, job->state && job->state->started && job->changed);
}
