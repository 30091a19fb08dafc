#include "monitor/sample/meter.h"

#include "cgroup/reader.h"

#define RECENT_MS 1000
/* For this long after a flush, we take every cgroup's figures as current. */
#define FRESH_MS 5

/* One flush serves all meters. */
static uint64_t flushed_ms;

int mm_meter_open(struct mm_meter *meter, const char *path, uint64_t origin_ms,
		  struct mm_error *error)
{
	meter->origin_ms = origin_ms;
	meter->reader = mm_reader_create(path, error);
	if (!meter->reader)
		return -1;
	meter->estimator.slack_bytes = mm_reader_slack_bytes();
	meter->estimator.max_precharged_bytes = mm_reader_max_precharged_bytes(meter->reader);
	return 0;
}

/* Merges in what the discarded samples since the last one saw. */
static int take_sample(struct mm_meter *meter, uint64_t limit_hits, struct mm_sample *sample)
{
	bool was_reset;

	if (!meter->reader || mm_reader_sample(meter->reader, sample) < 0)
		return -1;
	sample->limit_hits = limit_hits;
	was_reset = sample->mark_is_fresh;
	if (meter->stale.time_ms != 0) {
		mm_sample_merge(sample, &meter->stale);
		meter->mark_was_reset |= was_reset;
	} else {
		sample->mark_is_fresh |= meter->mark_was_reset;
		meter->mark_was_reset = false;
	}
	meter->stale.time_ms = 0;
	return 0;
}

/* Returns 1 if the kernel's figures are out of date, and it is too soon for another flush. */
static int take_current_sample(struct mm_meter *meter, uint64_t limit_hits, bool may_wait,
			       struct mm_sample *sample)
{
	uint64_t gap_ms = mm_cgroup_flush_gap_ms();

	if (take_sample(meter, limit_hits, sample) < 0)
		return -1;
	if (!mm_estimator_items_lag(&meter->estimator, sample) &&
	    !(meter->is_whole_job && mm_estimator_reclaim_lags(&meter->estimator, sample)))
		return 0;
	if (gap_ms > FRESH_MS && sample->time_ms <= flushed_ms + FRESH_MS)
		return 0;
	meter->stale = *sample;
	if (may_wait && gap_ms > FRESH_MS && sample->time_ms < flushed_ms + gap_ms)
		return 1;
	mm_cgroup_flush_stats();
	if (take_sample(meter, limit_hits, sample) < 0)
		return -1;
	flushed_ms = sample->time_ms;
	return 0;
}

static struct mm_level higher(struct mm_level a, struct mm_level b)
{
	return mm_level_bytes(b) >= mm_level_bytes(a) ? b : a;
}

static void add_level(struct mm_meter *meter, struct mm_level level)
{
	if (level.time_ms / RECENT_MS != meter->recent[1].time_ms / RECENT_MS) {
		meter->recent[0] = meter->recent[1];
		meter->recent[1] = level;
	}
	meter->recent[1] = higher(meter->recent[1], level);
	meter->unread_top_bytes = mm_max(meter->unread_top_bytes, mm_level_bytes(level));
	mm_timeline_add(&meter->timeline, level);
}

uint64_t mm_meter_need_bytes(const struct mm_meter *meter)
{
	const struct mm_estimator *estimator = &meter->estimator;

	return estimator->resident_need_bytes + estimator->last.lazy_bytes +
	       estimator->last.swap_bytes;
}

struct mm_level mm_meter_latest(const struct mm_meter *meter)
{
	return mm_level_of(&meter->estimator.latest.parts,
			   mm_sub_sat(meter->estimator.last.time_ms, meter->origin_ms));
}

struct mm_level mm_meter_recent(const struct mm_meter *meter)
{
	return higher(meter->recent[0], meter->recent[1]);
}

void mm_meter_share_spike(const struct mm_meter *part, struct mm_meter *whole)
{
	uint64_t bytes = part->estimator.latest.bytes;

	if (bytes > whole->estimator.peak.bytes && bytes <= whole->estimator.peak.likely_bytes[1])
		add_level(whole, mm_meter_latest(part));
}

int mm_meter_read(struct mm_meter *meter, uint64_t limit_hits, bool may_wait)
{
	struct mm_sample sample;
	int result = take_current_sample(meter, limit_hits, may_wait, &sample);

	if (result > 0)
		meter->moved_ms = sample.time_ms;
	if (result != 0)
		return result < 0 ? -1 : 0;
	if (!mm_estimator_is_idle(&meter->estimator, &sample))
		meter->moved_ms = sample.time_ms;
	if (meter->after_gap)
		mm_estimator_resume(&meter->estimator, &sample);
	else
		mm_estimator_add(&meter->estimator, &sample);
	meter->after_gap = false;
	mm_fullness_add(&meter->fullness, &sample);
	add_level(meter, mm_meter_latest(meter));
	return 0;
}

void mm_meter_repeat(struct mm_meter *meter, uint64_t now_ms)
{
	if (!meter->reader)
		return;
	mm_estimator_repeat(&meter->estimator, now_ms);
	mm_fullness_add(&meter->fullness, &meter->estimator.last);
	add_level(meter, mm_meter_latest(meter));
}

void mm_meter_close(struct mm_meter *meter)
{
	mm_reader_destroy(meter->reader);
	meter->reader = NULL;
}
