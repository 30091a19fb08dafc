#include "monitor/detect/growth.h"

#include "core/text.h"
#include "monitor/detect/ranks.h"

#define PAUSE_MS 3000

/* Over the whole life of the step or job or, failing that, in its latest climb. */
static bool find_trend(const struct mm_job_sample *job, const struct mm_step_sample *step,
		       struct mm_growth *growth)
{
	const struct mm_climb *climb = step ? &step->climb : &job->climb;

	return mm_growth_find(&mm_sample_meter(job, step)->timeline, MM_AT_WARNING_OR_KILL,
			      growth) ||
	       mm_growth_find(&climb->timeline, MM_AT_WARNING_OR_KILL, growth);
}

bool mm_detect_growth_at_kill(const struct mm_job_sample *job, const struct mm_step_sample *step,
			      struct mm_finding *finding)
{
	struct mm_grower grower;

	if (!mm_ranks_fastest(job, step, MM_AT_WARNING_OR_KILL, &grower) &&
	    !find_trend(job, step, &grower.growth))
		return false;
	if (!*grower.step && step)
		MM_COPY(grower.step, step->record.step);
	*finding = mm_sample_finding(job, MM_GROWTH);
	mm_explain_growth(&grower, finding);
	return true;
}

bool mm_detect_growth_at_end(const struct mm_job_sample *job, const struct mm_step_sample *step,
			     struct mm_finding *finding)
{
	struct mm_grower grower;

	if (!mm_ranks_fastest(job, step, MM_AT_CLEAN_END, &grower))
		return false;
	*finding = mm_sample_finding(job, MM_GROWTH);
	mm_explain_growth(&grower, finding);
	return true;
}

void mm_detect_add_trend(const struct mm_job_sample *job, const struct mm_step_sample *step,
			 struct mm_finding *warning)
{
	struct mm_grower grower;
	struct mm_growth growth;

	if (find_trend(job, step, &growth))
		mm_explain_time_left(&growth, warning);
	if (mm_ranks_fastest(job, step, MM_AT_WARNING_OR_KILL, &grower))
		mm_explain_fastest(&grower, warning);
}

uint64_t mm_detect_growth_per_hour(const struct mm_job_sample *job)
{
	uint64_t need_bytes = mm_meter_need_bytes(&job->meter);
	struct mm_growth growth;

	/* A trend allows for a stall or an exit at its end, but this is about the present. */
	if (mm_meter_latest(&job->meter).time_ms >
		    job->climb.rose_ms + mm_max(PAUSE_MS, 4 * job->climb.timeline.slot_ms) ||
	    need_bytes + mm_command_tolerance_bytes(need_bytes) < job->climb.top_bytes ||
	    !find_trend(job, NULL, &growth))
		return MM_UNKNOWN;
	return (uint64_t)(growth.bytes_per_second * 3600);
}
