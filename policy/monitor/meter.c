#include "monitor/meter.h"

#include "monitor/clock.h"

int mm_meter_open(struct mm_meter *meter, const char *path, struct mm_error *error)
{
	meter->gauge = mm_gauge_create(path, error);
	meter->estimator.slack_bytes = mm_gauge_slack_bytes();
	return meter->gauge ? 0 : -1;
}

int mm_meter_read(struct mm_meter *meter, uint64_t limit_hits)
{
	struct mm_sample sample;

	if (!meter->gauge || mm_gauge_sample(meter->gauge, &sample) < 0)
		return -1;
	sample.time_ms = mm_now_ms();
	sample.limit_hits = limit_hits;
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
