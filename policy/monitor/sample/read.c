#include "monitor/sample/read.h"

#include "clock.h"
#include "measure/page-cache.h"

#define TASK_INTERVAL_MS 1000
/* Longer than the 2 s for which memory.stat can be out of date. */
#define STAT_LAG_MS 2500

static uint64_t limit_hits(const struct mm_job_sample *job)
{
	return job->kills.events.high + job->kills.events.max;
}

int mm_read_job(struct mm_job_sample *job, bool may_wait)
{
	if (mm_reader_events(job->meter.reader, &job->kills.events) < 0 ||
	    mm_meter_read(&job->meter, limit_hits(job),
			  may_wait && job->kills.events.oom_kills <= job->kills.handled) < 0)
		return -1;
	mm_climb_add(&job->climb, mm_meter_latest(&job->meter));
	return 0;
}

static void read_tasks(struct mm_step_sample *step, uint64_t hits, bool may_wait)
{
	struct mm_events events;

	step->tasks_sampled_ms = step->tasks_read_ms = step->read_ms;
	for (size_t i = 0; i < step->known_tasks; i++)
		mm_meter_read(&step->tasks[i].meter, hits, may_wait);
	if (mm_reader_events(step->meter.reader, &events) == 0)
		step->record.oom_kills = mm_sub_sat(events.oom_kills, step->kills.counted_twice);
}

void mm_read_step(struct mm_job_sample *job, struct mm_step_sample *step, bool with_tasks)
{
	step->read_ms = mm_now_ms();
	if (mm_meter_read(&step->meter, limit_hits(job), !with_tasks) == 0)
		mm_climb_add(&step->climb, mm_meter_latest(&step->meter));
	if (with_tasks || step->read_ms >= step->tasks_read_ms + TASK_INTERVAL_MS)
		read_tasks(step, limit_hits(job), !with_tasks);
	mm_meter_share_spike(&step->meter, &job->meter);
}

static void repeat_step(struct mm_step_sample *step)
{
	step->read_ms = mm_now_ms();
	mm_meter_repeat(&step->meter, step->read_ms);
	mm_climb_add(&step->climb, mm_meter_latest(&step->meter));
	if (step->read_ms < step->tasks_read_ms + TASK_INTERVAL_MS)
		return;
	step->tasks_read_ms = step->read_ms;
	for (size_t i = 0; i < step->known_tasks; i++)
		mm_meter_repeat(&step->tasks[i].meter, step->read_ms);
}

void mm_read_step_if_changed(struct mm_job_sample *job, struct mm_step_sample *step)
{
	if (step->tasks_sampled_ms > job->meter.moved_ms + STAT_LAG_MS)
		repeat_step(step);
	else
		mm_read_step(job, step, false);
}

void mm_read_ranks(struct mm_job_sample *job, const struct mm_step_sample *step)
{
	for (struct mm_step_sample *each = job->steps; each; each = each->next)
		if (!step || each == step)
			mm_read_step(job, each, true);
}

struct mm_step_sample *mm_read_stalest_step(const struct mm_job_sample *job, uint64_t before_ms)
{
	struct mm_step_sample *stalest = NULL;

	for (struct mm_step_sample *step = job->steps; step; step = step->next)
		if (step->read_ms < (stalest ? stalest->read_ms : before_ms))
			stalest = step;
	return stalest;
}

void mm_read_pressure(struct mm_job_sample *job)
{
	if (mm_starvation_is_possible(&job->meter.estimator.last))
		job->stalled_ms = mm_reader_stalled_ms(job->meter.reader);
}

void mm_read_step_limit_hits(struct mm_job_sample *job)
{
	for (struct mm_step_sample *step = job->steps; step; step = step->next) {
		struct mm_events own = mm_reader_count(step->meter.reader, true);

		step->has_hit_own_limit = own.high + own.max > 0;
	}
}
