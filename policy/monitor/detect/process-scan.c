#include "monitor/detect/process-scan.h"

#define FIRST_SCAN_MS 1000
#define LEAST_RISE_BYTES (32 * MM_MIB)
#define MAX_RISES 16

/* Under VSizeFactor, a process that no scan sees may not start with the advice, so scan more. */
static uint64_t next_age_ms(uint64_t last_ms, bool limits_virtual_size)
{
	if (limits_virtual_size)
		return last_ms + mm_max(last_ms / 16, FIRST_SCAN_MS / 4);
	return mm_max(2 * last_ms, FIRST_SCAN_MS);
}

static bool has_levelled_off_higher(const struct mm_scan_schedule *schedule,
				    const struct mm_estimator *estimator)
{
	return estimator->rise_bytes < MM_MIB &&
	       estimator->resident_need_bytes >=
		       schedule->need_bytes + mm_max(schedule->need_bytes / 4, LEAST_RISE_BYTES);
}

bool mm_process_scan_is_due(struct mm_scan_schedule *schedule, const struct mm_job_sample *job,
			    bool limits_virtual_size)
{
	const struct mm_estimator *estimator = &job->meter.estimator;
	uint64_t age_ms = mm_meter_latest(&job->meter).time_ms;

	if (age_ms >= next_age_ms(schedule->age_ms, limits_virtual_size))
		schedule->age_ms = age_ms;
	else if (schedule->rises < MAX_RISES && has_levelled_off_higher(schedule, estimator))
		schedule->rises++;
	else
		return false;
	schedule->need_bytes = mm_max(schedule->need_bytes, estimator->resident_need_bytes);
	return true;
}
