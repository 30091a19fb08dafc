#include "monitor/meter.h"

#include "cgroup/flush.h"
#include "monitor/clock.h"

int mm_meter_open(struct mm_meter *meter, const char *path, struct mm_error *error)
{
	meter->gauge = mm_gauge_create(path, error);
	meter->estimator.slack_bytes = mm_gauge_slack_bytes();
	return meter->gauge ? 0 : -1;
}

static int take_sample(const struct mm_meter *meter, uint64_t limit_hits, struct mm_sample *sample)
{
	if (!meter->gauge || mm_gauge_sample(meter->gauge, sample) < 0)
		return -1;
	sample->time_ms = mm_now_ms();
	sample->limit_hits = limit_hits;
	return 0;
}

/* Take the sample again after a flush, keeping what only the first saw. */
static int retake_sample(const struct mm_meter *meter, struct mm_sample *sample)
{
	struct mm_sample first = *sample;

	mm_cgroup_flush_stats();
	if (take_sample(meter, first.limit_hits, sample) < 0)
		return -1;
	sample->mark_bytes = mm_max(sample->mark_bytes, first.mark_bytes);
	sample->mark_is_fresh = first.mark_is_fresh;
	sample->reached_bytes = mm_max(sample->reached_bytes, first.reached_bytes);
	return 0;
}

int mm_meter_read(struct mm_meter *meter, uint64_t limit_hits)
{
	struct mm_sample sample;
	bool lags;

	if (take_sample(meter, limit_hits, &sample) < 0)
		return -1;
	lags = mm_estimator_items_lag(&meter->estimator, &sample) ||
	       (meter->is_whole_job && mm_estimator_reclaim_lags(&meter->estimator, &sample));
	if (lags && retake_sample(meter, &sample) < 0)
		return -1;
	if (meter->after_gap)
		mm_estimator_resume(&meter->estimator, &sample);
	else
		mm_estimator_add(&meter->estimator, &sample);
	meter->after_gap = false;
	return 0;
}

void mm_meter_close(struct mm_meter *meter)
{
	mm_gauge_destroy(meter->gauge);
	meter->gauge = NULL;
}
