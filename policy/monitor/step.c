#include "monitor/step.h"

#include "core/text.h"
#include "monitor/clock.h"

#include <stdlib.h>
#include <unistd.h>

#define TASK_TICK_MS 1000

struct mm_step *mm_step_create(int fd)
{
	struct mm_step *step = calloc(1, sizeof(*step));

	if (step)
		step->fd = fd;
	return step;
}

void mm_step_close(struct mm_step *step)
{
	for (size_t i = 0; i < step->known_tasks; i++)
		mm_meter_close(&step->tasks[i].meter);
	mm_meter_close(&step->meter);
}

void mm_step_destroy(struct mm_step *step)
{
	mm_step_close(step);
	if (step->fd >= 0)
		close(step->fd);
	free(step->tasks);
	free(step->output);
	free(step);
}

int mm_step_open(struct mm_step *step, const struct mm_message *start, struct mm_error *error)
{
	step->role = (enum mm_role)start->role;
	step->report_level = (enum mm_report_level)start->report_level;
	step->node_index = start->node_index;
	step->node_count = start->node_count;
	MM_COPY(step->record.step, start->step);
	step->record.request_bytes = start->step_request_bytes;
	step->record.task_count = start->task_count;
	step->tasks = calloc(mm_max(start->task_count, 1), sizeof(*step->tasks));
	if (*start->step_output)
		step->output = calloc(1, sizeof(*step->output));
	if (!step->tasks || (*start->step_output && !step->output))
		return mm_fail(error, "the monitor is out of memory");
	if (step->output)
		mm_output_set(step->output, start->step_output, start);
	mm_governor_init(&step->governor, start->cgroup, start->step_request_bytes);
	return mm_meter_open(&step->meter, start->cgroup, error);
}

void mm_step_add_task(struct mm_step *step, uint64_t rank, const char *cgroup)
{
	struct mm_error ignored;
	struct mm_task *task;

	if (step->known_tasks == step->record.task_count)
		return;
	task = &step->tasks[step->known_tasks++];
	task->rank = rank;
	if (step->record.task_count > 1 && mm_cgroup_is_one_task(cgroup))
		task->has_cgroup = mm_meter_open(&task->meter, cgroup, &ignored) == 0;
}

void mm_step_read(struct mm_step *step, uint64_t limit_hits, bool last_time)
{
	struct mm_events events;

	step->read_ms = mm_now_ms();
	mm_meter_read(&step->meter, limit_hits);
	if (!last_time && step->read_ms < step->tasks_read_ms + TASK_TICK_MS)
		return;
	step->tasks_read_ms = step->read_ms;
	for (size_t i = 0; i < step->known_tasks; i++)
		mm_meter_read(&step->tasks[i].meter, limit_hits);
	if (mm_gauge_events(step->meter.gauge, &events) == 0)
		step->record.oom_kills = events.oom_kills;
}

static uint64_t task_peak_bytes(const struct mm_step *step, const struct mm_task *task)
{
	/* The step is sampled more often, so it is the better figure for its only task. */
	if (step->record.task_count == 1)
		return step->record.peak_bytes;
	if (!task->has_cgroup)
		return MM_UNKNOWN;
	return mm_min(task->meter.estimator.peak.bytes, step->record.peak_bytes);
}

void mm_step_enter(struct mm_step *step, struct mm_peak *job_peak, struct mm_node_record *record)
{
	mm_peak_reconcile(&step->meter.estimator.peak, job_peak);
	step->record.peak_bytes = step->meter.estimator.peak.bytes;
	step->record.limit_max_bytes = step->governor.planned.max_bytes;
	mm_node_record_add_step(record, &step->record);
	for (size_t i = 0; i < step->known_tasks; i++) {
		struct mm_task_record task = { .rank = step->tasks[i].rank,
					       .peak_bytes =
						       task_peak_bytes(step, &step->tasks[i]) };

		MM_COPY(task.step, step->record.step);
		mm_node_record_add_task(record, &task);
	}
}

void mm_step_send(const struct mm_step *step, enum mm_message_type type, const char *text)
{
	if (step->fd >= 0)
		mm_message_send(step->fd, &(struct mm_message){ .type = type, .text = text });
}
