#include "monitor/meter.h"

#include "cgroup/flush.h"
#include "host/clock.h"

#define RECENT_MS 1000

int mm_meter_open(struct mm_meter *meter, const char *path, uint64_t origin_ms,
		  struct mm_error *error)
{
	meter->origin_ms = origin_ms;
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

static struct mm_level higher(struct mm_level a, struct mm_level b)
{
	return mm_level_bytes(b) >= mm_level_bytes(a) ? b : a;
}

static void note_level(struct mm_meter *meter, struct mm_level level)
{
	if (level.time_ms / RECENT_MS != meter->recent[1].time_ms / RECENT_MS) {
		meter->recent[0] = meter->recent[1];
		meter->recent[1] = level;
	}
	meter->recent[1] = higher(meter->recent[1], level);
	mm_timeline_add(&meter->timeline, level);
}

struct mm_level mm_meter_latest(const struct mm_meter *meter)
{
	return mm_level_of(&meter->estimator.latest.parts,
			   mm_less(meter->estimator.last.time_ms, meter->origin_ms));
}

struct mm_level mm_meter_recent(const struct mm_meter *meter)
{
	return higher(meter->recent[0], meter->recent[1]);
}

void mm_meter_share_spike(const struct mm_meter *part, struct mm_meter *whole)
{
	uint64_t bytes = part->estimator.latest.bytes;

	if (bytes > whole->estimator.peak.bytes && bytes <= whole->estimator.peak.likely_bytes[1])
		note_level(whole, mm_meter_latest(part));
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
	if (!mm_estimator_is_still(&meter->estimator, &sample))
		meter->moved_ms = sample.time_ms;
	if (meter->after_gap)
		mm_estimator_resume(&meter->estimator, &sample);
	else
		mm_estimator_add(&meter->estimator, &sample);
	meter->after_gap = false;
	mm_brink_add(&meter->brink, &sample);
	note_level(meter, mm_meter_latest(meter));
	return 0;
}

void mm_meter_repeat(struct mm_meter *meter, uint64_t now_ms)
{
	if (!meter->gauge)
		return;
	mm_estimator_repeat(&meter->estimator, now_ms);
	mm_brink_add(&meter->brink, &meter->estimator.last);
	note_level(meter, mm_meter_latest(meter));
}

void mm_meter_close(struct mm_meter *meter)
{
	mm_gauge_destroy(meter->gauge);
	meter->gauge = NULL;
}
