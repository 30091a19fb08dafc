#include "monitor/state/step.h"

#include "cgroup/control.h"
#include "core/text.h"
#include "host/clock.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TASK_TICK_MS 1000
/* Until then, ranks may differ only in how far they have got with starting. */
#define START_UP_MS 60000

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

int mm_step_open(struct mm_step *step, const struct mm_message *start, uint64_t origin_ms,
		 struct mm_rules rules, struct mm_error *error)
{
	step->is_resumed = start->is_resumed;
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
	mm_enforcer_init(&step->enforcer, start->cgroup, start->step_request_bytes, rules);
	if (mm_meter_open(&step->meter, start->cgroup, origin_ms, error) < 0)
		return -1;
	if (step->is_resumed)
		step->kills.accounted = mm_reader_count(step->meter.reader, false).oom_kills;
	return 0;
}

static int bind_task(struct mm_step *step, const char *cgroup, struct mm_error *error)
{
	const struct mm_limits none = { MM_UNLIMITED, MM_UNLIMITED };
	const struct mm_limits own = { MM_UNLIMITED, step->task_max_bytes };
	bool is_alone = step->record.task_count == 1;

	/* Where the user asked for either, the plugin refuses to start tasks that share a cgroup.
	 */
	if (!(is_alone ? mm_cgroup_is_task(cgroup) : mm_cgroup_is_one_task(cgroup))) {
		step->task_max_bytes = MM_UNLIMITED;
		step->task_ratio = step->job_ratio = 0;
		step->kills_tasks &= is_alone;
	}
	if (step->task_max_bytes != MM_UNLIMITED &&
	    mm_cgroup_set_limits(cgroup, none, own, error) < 0)
		return -1;
	if (step->kills_tasks &&
	    mm_cgroup_kill_as_one(is_alone ? step->enforcer.path : cgroup, error) < 0) {
		step->kills_tasks = false;
		return -1;
	}
	return 0;
}

int mm_step_add_task(struct mm_step *step, uint64_t rank, const char *cgroup,
		     struct mm_error *error)
{
	struct mm_error ignored;
	struct mm_task *task;
	int result;

	if (step->known_tasks == step->record.task_count)
		return 0;
	task = &step->tasks[step->known_tasks++];
	task->rank = rank;
	task->number = mm_cgroup_task_number(cgroup);
	result = bind_task(step, cgroup, error);
	if (step->task_max_bytes != MM_UNLIMITED ||
	    (step->record.task_count > 1 && task->number != MM_UNKNOWN))
		task->has_cgroup =
			mm_meter_open(&task->meter, cgroup, step->meter.origin_ms, &ignored) == 0;
	if (step->is_resumed)
		task->kills.accounted = mm_reader_count(task->meter.reader, false).oom_kills;
	return result;
}

bool mm_step_is_script(const struct mm_step *step)
{
	return strcmp(step->record.step, "batch") == 0 ||
	       strcmp(step->record.step, "interactive") == 0;
}

struct mm_task *mm_step_task_at(const struct mm_step *step, uint64_t number)
{
	if (step->record.task_count == 1)
		return step->known_tasks == 1 ? step->tasks : NULL;
	for (size_t i = 0; number != MM_UNKNOWN && i < step->known_tasks; i++)
		if (step->tasks[i].number == number)
			return &step->tasks[i];
	return NULL;
}

uint64_t mm_step_only_rank(const struct mm_step *step)
{
	return step->record.task_count == 1 && step->known_tasks == 1 ? step->tasks[0].rank :
									MM_UNKNOWN;
}

void mm_step_read(struct mm_step *step, uint64_t limit_hits, bool with_tasks)
{
	struct mm_events events;

	step->read_ms = mm_now_ms();
	if (mm_meter_read(&step->meter, limit_hits, !with_tasks) == 0)
		mm_climb_add(&step->watch.climb, mm_meter_latest(&step->meter));
	if (!with_tasks && step->read_ms < step->tasks_read_ms + TASK_TICK_MS)
		return;
	step->tasks_sampled_ms = step->tasks_read_ms = step->read_ms;
	for (size_t i = 0; i < step->known_tasks; i++)
		mm_meter_read(&step->tasks[i].meter, limit_hits, !with_tasks);
	if (mm_reader_events(step->meter.reader, &events) == 0)
		step->record.oom_kills = mm_sub_sat(events.oom_kills, step->counted_twice);
}

void mm_step_repeat(struct mm_step *step)
{
	step->read_ms = mm_now_ms();
	mm_meter_repeat(&step->meter, step->read_ms);
	mm_climb_add(&step->watch.climb, mm_meter_latest(&step->meter));
	if (step->read_ms < step->tasks_read_ms + TASK_TICK_MS)
		return;
	step->tasks_read_ms = step->read_ms;
	for (size_t i = 0; i < step->known_tasks; i++)
		mm_meter_repeat(&step->tasks[i].meter, step->read_ms);
}

static bool is_starting_up(const struct mm_step *step)
{
	uint64_t began_ms =
		step->meter.origin_ms + mm_timeline_at(&step->meter.timeline, 0).time_ms;

	return step->phase == MM_STEP_RUNNING && step->read_ms < began_ms + START_UP_MS;
}

static struct mm_task_record record_of(const struct mm_step *step, const struct mm_task *task)
{
	struct mm_task_record record = { "",	     task->rank, MM_UNKNOWN,
					 MM_UNKNOWN, MM_UNKNOWN, MM_UNKNOWN };
	/* The step is sampled more often, so it is the better figure for its only task. */
	const struct mm_peak *peak = step->record.task_count > 1 ? &task->meter.estimator.peak :
								   &step->meter.estimator.peak;

	MM_COPY(record.step, step->record.step);
	if (!task->has_cgroup && step->record.task_count > 1)
		return record;
	record.peak_bytes = mm_min(peak->bytes, step->record.peak_bytes);
	if (peak->parts.spike_bytes <= peak->bytes / 4 && !is_starting_up(step)) {
		struct mm_level level = mm_level_of(&peak->parts, 0);

		record.private_bytes = level.private_bytes - peak->parts.spike_bytes;
		record.shared_bytes = level.shared_bytes;
		record.kernel_bytes = level.kernel_bytes;
	}
	return record;
}

static uint64_t largest_task_times(const struct mm_step *step, double ratio)
{
	uint64_t largest_bytes = 0;

	for (size_t i = 0; ratio > 0 && i < step->known_tasks; i++)
		largest_bytes = mm_max(largest_bytes, step->tasks[i].meter.estimator.peak.bytes);
	return (uint64_t)((double)largest_bytes * ratio);
}

uint64_t mm_step_least_request_bytes(const struct mm_step *step)
{
	return mm_max(largest_task_times(step, step->task_ratio),
		      mm_enforcer_least_request_bytes(&step->enforcer, &step->meter));
}

static void enter_least_request(const struct mm_step *step, struct mm_node_record *record)
{
	double times = 1;
	uint64_t bytes;

	/* Memory per CPU or GPU gives a step on some of them only that part of the request. */
	if (!step->record.own_request && !step->task_ratio_is_jobs &&
	    step->record.request_bytes < record->request_bytes)
		times = (double)record->request_bytes / (double)step->record.request_bytes;
	/* The step's share and the job's are both of a request, so the tighter one decides. */
	bytes = mm_max((uint64_t)((double)mm_step_least_request_bytes(step) * times),
		       largest_task_times(step, step->job_ratio));
	if (bytes > 0)
		record->least_request_bytes = mm_higher_known(record->least_request_bytes, bytes);
}

void mm_step_enter(struct mm_step *step, struct mm_peak *job_peak, struct mm_node_record *record)
{
	mm_peak_reconcile(&step->meter.estimator.peak, job_peak);
	step->record.peak_bytes = step->meter.estimator.peak.bytes;
	step->record.limit_max_bytes = step->enforcer.planned.max_bytes;
	mm_node_record_add_step(record, &step->record);
	enter_least_request(step, record);
	for (size_t i = 0; i < step->known_tasks; i++) {
		const struct mm_task *task = &step->tasks[i];
		struct mm_task_record entry = record_of(step, task);
		struct mm_trace trace = { .rank = task->rank, .timeline = task->meter.timeline };

		mm_node_record_add_task(record, &entry);
		MM_COPY(trace.step, step->record.step);
		if (task->has_cgroup)
			mm_node_record_add_trace(record, &trace);
	}
}

void mm_step_send(const struct mm_step *step, enum mm_message_type type, const char *text)
{
	if (step->fd >= 0)
		mm_message_send(step->fd, &(struct mm_message){ .type = type, .text = text });
}
