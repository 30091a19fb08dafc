#include "monitor/state/step.h"

#include "base/text.h"
#include "clock.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each peer reads the records of all, so the cost grows as the square of their number. */
#define MAX_PEERS 64

void mm_output_set(struct mm_output *output, const char *pattern, const struct mm_message *start)
{
	MM_COPY(output->pattern, pattern);
	MM_COPY(output->directory, start->directory);
	MM_COPY(output->groups, start->groups);
	output->gid = start->gid;
	output->umask = start->umask;
}

struct mm_step *mm_step_create(int fd)
{
	struct mm_step *step = calloc(1, sizeof(*step));

	if (step)
		step->fd = fd;
	return step;
}

void mm_step_set_phase(struct mm_step *step, enum mm_step_phase phase)
{
	if ((step->phase == MM_STEP_RUNNING) != (phase == MM_STEP_RUNNING)) {
		struct mm_step_sample **link = &step->job->steps;

		while (*link && *link != &step->sample)
			link = &(*link)->next;
		*link = phase == MM_STEP_RUNNING ? &step->sample : step->sample.next;
		step->sample.next = NULL;
	}
	step->phase = phase;
}

static void close_meters(struct mm_step_sample *sample)
{
	for (size_t i = 0; i < sample->known_tasks; i++)
		mm_meter_close(&sample->tasks[i].meter);
	mm_meter_close(&sample->meter);
}

void mm_step_destroy(struct mm_step *step)
{
	mm_step_set_phase(step, MM_STEP_DONE);
	close_meters(&step->sample);
	if (step->fd >= 0)
		close(step->fd);
	free(step->sample.tasks);
	free(step->output);
	free(step);
}

struct mm_step *mm_step_of(struct mm_step_sample *sample)
{
	return sample ? (struct mm_step *)((char *)sample - offsetof(struct mm_step, sample)) :
			NULL;
}

int mm_step_open(struct mm_step *step, struct mm_job_sample *job, const struct mm_message *start,
		 struct mm_error *error)
{
	struct mm_step_sample *sample = &step->sample;

	step->job = job;
	step->is_resumed = start->is_resumed;
	step->role = (enum mm_role)start->role;
	step->report_level = (enum mm_report_level)start->report_level;
	step->job_prints_summary = start->job_prints_summary;
	step->is_lead = start->is_lead;
	step->reports_step = start->reports_step;
	step->node_index = start->node_index;
	step->node_count = start->node_count;
	MM_COPY(sample->record.step, start->step);
	sample->record.request_bytes = start->step_request_bytes;
	sample->record.task_count = start->task_count;
	sample->has_one_task = start->node_count == 1 && start->task_count == 1;
	sample->task_limit.max_bytes = MM_UNLIMITED;
	sample->tasks = calloc(mm_max(start->task_count, 1), sizeof(*sample->tasks));
	if (*start->step_output)
		step->output = calloc(1, sizeof(*step->output));
	if (!sample->tasks || (*start->step_output && !step->output))
		return mm_fail(error, "the monitor is out of memory");
	if (step->output)
		mm_output_set(step->output, start->step_output, start);
	mm_enforcer_init(&sample->limits, start->cgroup, start->step_request_bytes,
			 job->limits.rules);
	if (mm_meter_open(&sample->meter, start->cgroup, job->meter.origin_ms, error) < 0)
		return -1;
	if (step->is_resumed)
		sample->kills.handled = mm_reader_count(sample->meter.reader, false).oom_kills;
	return 0;
}

int mm_step_add_task(struct mm_step *step, uint64_t rank, const char *cgroup,
		     struct mm_error *error)
{
	struct mm_step_sample *sample = &step->sample;
	uint64_t task_count = sample->record.task_count;
	struct mm_task_sample *task;
	int result;

	if (sample->known_tasks == task_count)
		return 0;
	task = &sample->tasks[sample->known_tasks++];
	task->rank = rank;
	task->number = mm_cgroup_task_number(cgroup);
	result = mm_task_limit_apply(&sample->task_limit, &sample->limits, task_count, cgroup,
				     error);
	if (sample->task_limit.max_bytes != MM_UNLIMITED ||
	    (task_count > 1 && task->number != MM_UNKNOWN))
		task->has_cgroup = mm_meter_open(&task->meter, cgroup, sample->meter.origin_ms,
						 MM_LOG_ONLY) == 0;
	if (step->is_resumed)
		task->kills.handled = mm_reader_count(task->meter.reader, false).oom_kills;
	return result;
}

void mm_step_end(struct mm_step *step, const struct mm_message *end)
{
	mm_step_set_phase(step, MM_STEP_ENDING);
	step->reply_by_ms = mm_now_ms() + MM_REPLY_LIMIT_MS;
	step->failed = end->failed;
	step->wait_status = (int)end->wait_status;
	close_meters(&step->sample);
}

void mm_step_keep_waiting(struct mm_step *step)
{
	step->reply_by_ms = mm_now_ms() + MM_REPLY_LIMIT_MS;
	mm_step_send(step, MM_MESSAGE_BUSY, NULL);
}

void mm_step_queue_or_release(struct mm_step *step, bool needs_save)
{
	if (step->phase != MM_STEP_ENDING)
		step->reply_by_ms = mm_now_ms() + MM_REPLY_LIMIT_MS;
	mm_step_set_phase(step, needs_save ? MM_STEP_QUEUED : MM_STEP_DONE);
	if (!needs_save)
		mm_step_reply(step);
}

void mm_step_await_publishing(struct mm_step *step, uint64_t until_ms)
{
	mm_step_set_phase(step, MM_STEP_PUBLISHING);
	step->reply_by_ms = until_ms;
}

uint64_t mm_step_peers(const struct mm_step *step)
{
	return step->role == MM_ROLE_FINAL && step->node_count > 1 &&
			       step->node_count <= MAX_PEERS ?
		       step->node_count :
		       0;
}

bool mm_step_waits_for_store(const struct mm_step *step)
{
	return step->phase == MM_STEP_QUEUED || step->phase == MM_STEP_SAVING;
}

bool mm_step_is_active(const struct mm_step *step)
{
	return step->phase == MM_STEP_RUNNING || step->phase == MM_STEP_ENDING;
}

bool mm_step_can_print(const struct mm_step *step)
{
	return step->fd >= 0 && mm_step_is_active(step);
}

bool mm_step_can_be_dropped(const struct mm_step *step, bool store_is_stuck)
{
	return step->fd < 0 && step->phase != MM_STEP_ENDING &&
	       (store_is_stuck || !mm_step_waits_for_store(step));
}

void mm_step_send(const struct mm_step *step, enum mm_message_type type, const char *text)
{
	if (step->fd >= 0)
		mm_message_send(step->fd, &(struct mm_message){ .type = type, .text = text });
}

void mm_step_reply(struct mm_step *step)
{
	if (step->reply_by_ms == 0)
		return;
	step->reply_by_ms = 0;
	mm_step_send(step, MM_MESSAGE_ENDED, NULL);
}

static struct mm_flagged_step *find(struct mm_step_flags *flags, const char *step)
{
	for (size_t i = 0; i < MM_MAX_FLAGGED_STEPS; i++)
		if (strcmp(flags->entries[i].step, step) == 0)
			return &flags->entries[i];
	return NULL;
}

void mm_step_flags_save(struct mm_step_flags *flags, const struct mm_step *step)
{
	struct mm_flagged_step *entry;

	if (!step)
		return;
	entry = find(flags, step->sample.record.step);
	if (!entry)
		entry = find(flags, "");
	if (!entry)
		return;
	*entry = (struct mm_flagged_step){ .near_limit = step->near_limit,
					   .lifted = step->sample.limits.lifted,
					   .throttled = step->sample.limits.throttled,
					   .signalled = step->signalled,
					   .cancelled = step->cancelled,
					   .outgrew = step->outgrew };
	MM_COPY(entry->step, step->sample.record.step);
}

void mm_step_flags_restore(struct mm_step_flags *flags, struct mm_step *step)
{
	const struct mm_flagged_step *entry = find(flags, step->sample.record.step);

	if (!entry)
		return;
	step->near_limit = entry->near_limit;
	step->sample.limits.lifted |= entry->lifted;
	step->sample.limits.throttled = entry->throttled;
	step->signalled = entry->signalled;
	step->cancelled = entry->cancelled;
	step->outgrew = entry->outgrew;
}

void mm_step_flags_forget(struct mm_step_flags *flags, const struct mm_step *step)
{
	struct mm_flagged_step *entry = find(flags, step->sample.record.step);

	if (entry)
		*entry = (struct mm_flagged_step){ 0 };
}
