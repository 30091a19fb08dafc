#include "monitor/detect/oom.h"

#include "clock.h"
#include "core/text.h"
#include "monitor/detect/bound.h"
#include "monitor/detect/ranks.h"
#include "report/actions.h"

#include <string.h>

/* Kills this close together, at one limit, have the same cause, so only the first gets details. */
#define SAME_CAUSE_MS 10000

static struct mm_kill_story story_of(const struct mm_job_sample *job, const struct mm_kill *kill)
{
	bool is_steps = kill->limit == MM_BOUND_STEP || mm_bound_is_repeated_by(job, kill->step);
	struct mm_kill_story story = { .bound = mm_bound_of(job, is_steps ? kill->step : NULL) };
	const struct mm_meter *meter =
		mm_sample_meter(job, story.bound.kind == MM_BOUND_STEP ? kill->step : NULL);

	if (kill->limit == MM_BOUND_NODE) {
		story.bound = (struct mm_bound){ .kind = MM_BOUND_NODE,
						 .bytes = MM_UNLIMITED,
						 .request_bytes = story.bound.request_bytes };
		story.is_enclosed = job->limits.outer_max_bytes != MM_UNLIMITED;
	} else if (kill->has_task_max && kill->step && kill->task) {
		story.bound = (struct mm_bound){ .kind = MM_BOUND_TASK,
						 .bytes = kill->task_max_bytes,
						 .request_bytes = kill->task_max_bytes };
		if (kill->step->task_limit.max_bytes != MM_UNLIMITED)
			story.bound = mm_bound_of_tasks(job, kill->step);
		meter = &kill->task->meter;
	}
	story.is_only_task = kill->step && kill->step->has_one_task;
	story.before = mm_meter_recent(meter);
	if (kill->logged) {
		story.victim = kill->logged->victim;
		story.is_numa_bound = kill->logged->is_numa_bound;
		/* Where tasks have meters, the list of ranks is more accurate than the kernel's. */
		if (!kill->task || !kill->task->has_cgroup)
			memcpy(story.processes, kill->logged->largest, sizeof(story.processes));
	}
	return story;
}

bool mm_oom_lists_next(const struct mm_oom_detector *detector)
{
	return detector->kills + 1 < MM_MAX_OOM_FINDINGS;
}

static bool has_new_cause(const struct mm_oom_detector *detector, const struct mm_bound *bound)
{
	return detector->detailed_ms == 0 || mm_now_ms() > detector->detailed_ms + SAME_CAUSE_MS ||
	       bound->kind != detector->detailed_limit ||
	       strcmp(bound->step, detector->detailed_step) != 0;
}

void mm_detect_oom(struct mm_oom_detector *detector, const struct mm_job_sample *job,
		   const struct mm_attribution *attribution, const struct mm_kill *kill,
		   struct mm_oom *oom)
{
	*oom = (struct mm_oom){ .story = story_of(job, kill),
				.finding = mm_sample_finding(job, MM_OOM),
				.is_listed = mm_oom_lists_next(detector) };
	oom->story.command = mm_attribution_script_of(attribution, &oom->story.victim);
	oom->step = oom->story.bound.kind < MM_BOUND_JOB ? kill->step : NULL;
	oom->outgrew = !mm_kill_is_nodes_fault(&oom->story);
	detector->kills++;
	detector->outgrew |= oom->outgrew;
	if (!oom->is_listed)
		return;
	MM_COPY(oom->finding.step, kill->step_name);
	if (kill->step)
		oom->finding.rank = kill->task ? kill->task->rank : mm_sample_only_rank(kill->step);
	mm_explain_kill(&oom->story, &oom->finding);
	oom->wants_details = has_new_cause(detector, &oom->story.bound);
	if (oom->wants_details) {
		detector->detailed_ms = mm_now_ms();
		detector->detailed_limit = oom->story.bound.kind;
		MM_COPY(detector->detailed_step, oom->story.bound.step);
	}
}

void mm_oom_add_details(const struct mm_job_sample *job, const struct mm_kill *kill,
			struct mm_oom *oom)
{
	if (oom->wants_details) {
		mm_ranks_largest(job, oom->step, &oom->finding, oom->story.other_ranks);
		mm_explain_kill_details(&oom->story, &oom->finding);
	}
	if (kill->step && kill->step->task_limit.kills_task)
		mm_explain_task_kill(&oom->finding);
}
