#include "measure/peak.h"

#include "base/units.h"

#define MOVEMENT_BYTES MM_MIB
#define MIN_ALLOWED_LAG_BYTES (2 * MM_MIB)
#define CACHE_ACTIVE_MS 1000
/* Longer than the 2 s for which memory.stat can be out of date. */
#define UNLISTED_PERIOD_MS 2500
/* A hit of a limit reclaims 32 pages or more. */
#define RECLAIM_PER_HIT_BYTES (128 * MM_KIB)
#define FULLNESS_PERIOD_MS 250
#define FULLNESS_MARGIN_BYTES (2 * MM_MIB)

static uint64_t listed_bytes(const struct mm_sample *sample)
{
	return sample->private_bytes + sample->shared_bytes + sample->locked_file_bytes +
	       sample->kernel_bytes;
}

/* Need that can grow with no page fault: writes to tmpfs, pipes and sockets. */
static uint64_t unfaulted_bytes(const struct mm_sample *sample)
{
	return sample->shared_bytes + sample->kernel_bytes;
}

static uint64_t lower_usage_bytes(const struct mm_sample *sample)
{
	return mm_min(sample->usage_before_bytes, sample->usage_after_bytes);
}

static uint64_t higher_usage_bytes(const struct mm_sample *sample)
{
	return mm_max(sample->usage_before_bytes, sample->usage_after_bytes);
}

static uint64_t take(uint64_t *left, uint64_t wanted)
{
	uint64_t taken = mm_min(*left, wanted);

	*left -= taken;
	return taken;
}

/* Set the figure, and trim or pad the parts until they add up to it. */
static void set_peak(struct mm_peak *peak, uint64_t bytes, struct mm_parts seen)
{
	struct mm_parts *parts = &peak->parts;
	uint64_t left = bytes;

	peak->bytes = bytes;
	parts->shared_bytes = take(&left, seen.shared_bytes);
	parts->locked_file_bytes = take(&left, seen.locked_file_bytes);
	parts->kernel_bytes = take(&left, seen.kernel_bytes);
	parts->swap_bytes = take(&left, seen.swap_bytes);
	parts->private_bytes = take(&left, seen.private_bytes);
	if (left <= mm_peak_tolerance_bytes(bytes))
		parts->private_bytes += take(&left, left);
	parts->spike_bytes = left;
}

static void raise_peak(struct mm_peak *peak, uint64_t bytes, const struct mm_sample *nearest)
{
	if (bytes <= peak->bytes)
		return;
	set_peak(peak, bytes,
		 (struct mm_parts){ .private_bytes = nearest->private_bytes,
				    .shared_bytes = nearest->shared_bytes,
				    .locked_file_bytes = nearest->locked_file_bytes,
				    .kernel_bytes = nearest->kernel_bytes,
				    .swap_bytes = nearest->swap_bytes });
	peak->lazy_bytes = mm_min(nearest->lazy_bytes, bytes);
}

static void raise_bounds(struct mm_peak *peak, uint64_t likely_max_bytes, uint64_t bound_bytes)
{
	peak->likely_bytes[1] =
		mm_max(mm_max(peak->likely_bytes[1], likely_max_bytes), peak->bytes);
	peak->range_bytes[1] =
		mm_max(mm_max(peak->range_bytes[1], bound_bytes), peak->likely_bytes[1]);
}

/* Cache that is being added or removed is briefly unlisted. Count only what persists as need. */
static uint64_t lasting_unlisted_bytes(const struct mm_estimator *estimator)
{
	return mm_min(estimator->unlisted_bytes[0], estimator->unlisted_bytes[1]);
}

static void track_unlisted(struct mm_estimator *estimator, uint64_t bytes, uint64_t time_ms)
{
	uint64_t *least = estimator->unlisted_bytes;

	least[1] = mm_min(least[1], bytes);
	if (time_ms >= estimator->period_end_ms) {
		estimator->period_end_ms = time_ms + UNLISTED_PERIOD_MS;
		least[0] = least[1];
		least[1] = bytes;
	}
}

static uint64_t unlisted_bytes(const struct mm_sample *sample)
{
	return mm_sub_sat(lower_usage_bytes(sample), sample->cache_bytes + listed_bytes(sample));
}

/* Each CPU charges 64 pages in advance (the memcg stock), and returns them at a limit. */
static uint64_t precharged_bytes(const struct mm_estimator *estimator,
				 const struct mm_sample *sample)
{
	return mm_min(unlisted_bytes(sample), estimator->max_precharged_bytes);
}

/* The need at the moment of the sample. */
static void measure(struct mm_estimator *estimator, const struct mm_sample *now)
{
	struct mm_peak *peak = &estimator->peak;
	uint64_t need =
		mm_min(mm_sub_sat(lower_usage_bytes(now), now->cache_bytes), listed_bytes(now));
	uint64_t certain_bytes;

	estimator->precharged_bytes = precharged_bytes(estimator, now);
	track_unlisted(estimator, unlisted_bytes(now) - estimator->precharged_bytes, now->time_ms);
	need += lasting_unlisted_bytes(estimator);
	certain_bytes = mm_sub_sat(need, now->lazy_bytes);
	estimator->rise_bytes = mm_sub_sat(certain_bytes, estimator->resident_need_bytes);
	estimator->resident_need_bytes = certain_bytes;
	need += now->swap_bytes;
	peak->range_bytes[0] = mm_max(peak->range_bytes[0], certain_bytes + now->swap_bytes);
	peak->likely_bytes[0] = mm_max(peak->likely_bytes[0], certain_bytes + now->swap_bytes);
	peak->cache_bytes = mm_max(peak->cache_bytes, now->cache_bytes);
	raise_peak(peak, need, now);
	estimator->latest = (struct mm_peak){ 0 };
	raise_peak(&estimator->latest, need, now);
}

/* Upper bound on need since the last sample, from the page faults counted. */
static uint64_t bound_by_faults_bytes(const struct mm_estimator *estimator,
				      const struct mm_sample *now)
{
	const struct mm_sample *last = &estimator->last;
	uint64_t need = listed_bytes(last) + lasting_unlisted_bytes(estimator);

	return need + last->swap_bytes + mm_sub_sat(now->faulted_bytes, last->faulted_bytes) +
	       mm_sub_sat(unfaulted_bytes(now), unfaulted_bytes(last));
}

/* The highest usage between two samples, minus the cache that it may have included. */
static uint64_t spike_bytes(const struct mm_estimator *estimator, const struct mm_sample *now)
{
	const struct mm_sample *last = &estimator->last;
	bool hit_limit = now->limit_hits > estimator->explained_hits;
	uint64_t earlier_cache = last->cache_bytes;
	uint64_t top = 0;

	if (hit_limit) {
		earlier_cache = mm_sub_sat(earlier_cache,
					   mm_sub_sat(now->reclaimed_bytes, last->reclaimed_bytes));
		top = mm_max(mm_max(last->usage_after_bytes, now->usage_before_bytes),
			     now->reached_bytes);
		top = mm_min(top, now->mark_bytes);
	}
	if (now->mark_is_fresh || now->mark_bytes > last->mark_bytes)
		top = now->mark_bytes;
	return mm_sub_sat(top, mm_max(earlier_cache, now->cache_bytes)) +
	       mm_min(last->swap_bytes, now->swap_bytes);
}

/* Upper bound on need from memory.peak, assuming that only reclaim lowered the cache meanwhile. */
static uint64_t bound_by_mark_bytes(const struct mm_sample *last, const struct mm_sample *now,
				    uint64_t most_swap_bytes)
{
	uint64_t reclaimed = mm_sub_sat(now->reclaimed_bytes, last->reclaimed_bytes);
	uint64_t least_cache = mm_min(mm_sub_sat(last->cache_bytes, reclaimed), now->cache_bytes);

	return mm_sub_sat(now->mark_bytes, least_cache) + most_swap_bytes;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return mm_max(a, b) - mm_min(a, b);
}

static void track_cache_movement(struct mm_estimator *estimator, const struct mm_sample *now)
{
	const struct mm_sample *last = &estimator->last;

	estimator->cache_moved_bytes = distance(now->cache_bytes, last->cache_bytes) +
				       mm_sub_sat(now->reclaimed_bytes, last->reclaimed_bytes);
	if (estimator->cache_moved_bytes > MOVEMENT_BYTES ||
	    distance(precharged_bytes(estimator, now), estimator->precharged_bytes) >
		    MOVEMENT_BYTES)
		estimator->cache_active_until_ms = now->time_ms + CACHE_ACTIVE_MS;
}

/* With many CPUs, the kernel's counters can lag by far more than our tolerance allows. */
static uint64_t allowed_lag_bytes(const struct mm_estimator *estimator)
{
	return mm_min(
		2 * estimator->slack_bytes + MOVEMENT_BYTES,
		mm_max(mm_peak_tolerance_bytes(estimator->peak.bytes) / 3, MIN_ALLOWED_LAG_BYTES));
}

bool mm_estimator_items_lag(const struct mm_estimator *estimator, const struct mm_sample *sample)
{
	uint64_t items = listed_bytes(sample) + sample->cache_bytes + estimator->precharged_bytes;
	uint64_t allowed = allowed_lag_bytes(estimator);
	/* memory.peak shows a spike whose page faults are not in memory.stat yet. */
	bool hides_spike =
		sample->faulted_bytes == estimator->last.faulted_bytes &&
		(sample->mark_is_fresh || sample->mark_bytes > estimator->last.mark_bytes) &&
		sample->mark_bytes > allowed + mm_max(higher_usage_bytes(sample),
						      higher_usage_bytes(&estimator->last));

	return items > higher_usage_bytes(sample) + allowed ||
	       items + lasting_unlisted_bytes(estimator) + allowed < lower_usage_bytes(sample) ||
	       hides_spike;
}

bool mm_estimator_reclaim_lags(const struct mm_estimator *estimator, const struct mm_sample *sample)
{
	uint64_t hits = mm_sub_sat(sample->limit_hits, estimator->explained_hits);

	return sample->reclaimed_bytes == estimator->last.reclaimed_bytes &&
	       sample->limit_hits > estimator->last.limit_hits &&
	       hits * RECLAIM_PER_HIT_BYTES * 2 >=
		       mm_min(estimator->slack_bytes, allowed_lag_bytes(estimator));
}

void mm_sample_merge(struct mm_sample *later, const struct mm_sample *earlier)
{
	later->mark_bytes = mm_max(later->mark_bytes, earlier->mark_bytes);
	later->mark_is_fresh = earlier->mark_is_fresh;
	later->reached_bytes = mm_max(later->reached_bytes, earlier->reached_bytes);
}

void mm_estimator_add(struct mm_estimator *estimator, const struct mm_sample *sample)
{
	const struct mm_sample *last = &estimator->last;
	const struct mm_sample *fuller = listed_bytes(last) > listed_bytes(sample) ? last : sample;
	uint64_t last_need = estimator->resident_need_bytes + last->lazy_bytes + last->swap_bytes;
	uint64_t most_lazy = mm_max(last->lazy_bytes, sample->lazy_bytes);
	uint64_t precharged =
		mm_min(estimator->precharged_bytes, precharged_bytes(estimator, sample));
	uint64_t most_swap = 0;
	uint64_t spike = mm_sub_sat(spike_bytes(estimator, sample), precharged);
	uint64_t by_faults = bound_by_faults_bytes(estimator, sample);
	uint64_t by_mark;
	uint64_t bound;

	if (last->swap_bytes > 0 || sample->swap_bytes > 0)
		most_swap = last->swap_bytes +
			    mm_sub_sat(sample->reclaimed_bytes, last->reclaimed_bytes);
	by_mark = bound_by_mark_bytes(last, sample, most_swap);
	bound = mm_max(by_mark, mm_min(by_faults, sample->mark_bytes + most_swap));

	by_mark = mm_sub_sat(by_mark, precharged);
	track_cache_movement(estimator, sample);
	if (estimator->unfaulted_grew)
		by_faults = by_mark;
	/* While the cache is changing, count a spike only as far as page faults explain it. */
	if (sample->time_ms < estimator->cache_active_until_ms)
		spike = mm_min(spike, by_faults);

	measure(estimator, sample);
	raise_peak(&estimator->peak, spike, fuller);
	/* The mark always includes the last sample's need; only a rise above it is a spike. */
	if (spike > last_need + mm_peak_tolerance_bytes(last_need) / 4)
		raise_peak(&estimator->latest, spike, fuller);
	estimator->peak.likely_bytes[0] = mm_max(estimator->peak.likely_bytes[0],
						 mm_sub_sat(mm_min(spike, by_faults), most_lazy));
	raise_bounds(&estimator->peak, mm_min(by_mark, by_faults), bound + estimator->slack_bytes);
	estimator->unfaulted_grew =
		unfaulted_bytes(sample) > unfaulted_bytes(last) + MOVEMENT_BYTES;
	if (sample->reclaimed_bytes > last->reclaimed_bytes)
		estimator->explained_hits = sample->limit_hits;
	estimator->last = *sample;
}

bool mm_estimator_is_idle(const struct mm_estimator *estimator, const struct mm_sample *sample)
{
	const struct mm_sample *last = &estimator->last;

	return sample->usage_after_bytes == last->usage_after_bytes &&
	       sample->mark_bytes == last->mark_bytes && sample->cache_bytes == last->cache_bytes &&
	       sample->faulted_bytes == last->faulted_bytes &&
	       sample->swap_bytes == last->swap_bytes && sample->limit_hits == last->limit_hits;
}

void mm_estimator_repeat(struct mm_estimator *estimator, uint64_t time_ms)
{
	struct mm_sample sample = estimator->last;

	sample.time_ms = time_ms;
	sample.mark_is_fresh = false;
	sample.reached_bytes = 0;
	mm_estimator_add(estimator, &sample);
}

void mm_estimator_resume(struct mm_estimator *estimator, const struct mm_sample *sample)
{
	uint64_t bound =
		sample->mark_bytes + mm_max(estimator->last.swap_bytes, sample->swap_bytes);

	measure(estimator, sample);
	raise_bounds(&estimator->peak, 0, bound + estimator->slack_bytes);
	estimator->last = *sample;
}

uint64_t mm_peak_tolerance_bytes(uint64_t bytes)
{
	return 4 * MM_MIB + bytes / 50;
}

bool mm_peak_in_doubt(const struct mm_peak *peak)
{
	uint64_t tolerance = mm_peak_tolerance_bytes(peak->bytes);

	return peak->likely_bytes[1] > peak->bytes + tolerance ||
	       peak->likely_bytes[0] + tolerance < peak->bytes;
}

void mm_peak_reconcile(struct mm_peak *step, struct mm_peak *job)
{
	step->range_bytes[1] = mm_min(step->range_bytes[1], job->range_bytes[1]);
	step->likely_bytes[1] = mm_min(step->likely_bytes[1], job->likely_bytes[1]);
	if (step->bytes > job->likely_bytes[1])
		set_peak(step, job->likely_bytes[1], step->parts);
	step->range_bytes[0] = mm_min(step->range_bytes[0], step->bytes);
	step->likely_bytes[0] = mm_min(step->likely_bytes[0], step->bytes);
	/* A step's cgroup is new, so no older cache peak hides a spike from it. */
	if (step->bytes > job->bytes) {
		set_peak(job, step->bytes, step->parts);
		job->lazy_bytes = step->lazy_bytes;
	}
	job->likely_bytes[0] = mm_max(job->likely_bytes[0], step->likely_bytes[0]);
}

void mm_peak_combine(struct mm_peak *peak, const struct mm_peak *other)
{
	if (other->bytes > peak->bytes) {
		peak->bytes = other->bytes;
		peak->parts = other->parts;
		peak->cache_bytes = other->cache_bytes;
		peak->lazy_bytes = other->lazy_bytes;
	}
	peak->range_bytes[0] = mm_max(peak->range_bytes[0], other->range_bytes[0]);
	peak->likely_bytes[0] = mm_max(peak->likely_bytes[0], other->likely_bytes[0]);
	raise_bounds(peak, other->likely_bytes[1], other->range_bytes[1]);
}

/*
 * While the cache size is constant, memory.peak gives the exact peak, so slow sampling loses
 * nothing. Otherwise the error is at most the cache's change in one tick: keep that under a quarter
 * of the tolerance.
 */
uint64_t mm_interval_next_ms(const struct mm_estimator *estimator, uint64_t interval_ms,
			     uint64_t elapsed_ms)
{
	uint64_t allowed_bytes = mm_peak_tolerance_bytes(estimator->peak.bytes) / 4;
	/* Slow down gradually, because file I/O comes in bursts. */
	uint64_t next_ms = interval_ms + interval_ms / 8 + 1;

	if (estimator->cache_moved_bytes > allowed_bytes)
		next_ms =
			mm_min(next_ms, elapsed_ms * allowed_bytes / estimator->cache_moved_bytes);
	return mm_min(mm_max(next_ms, MM_FAST_TICK_MS), MM_SLOW_TICK_MS);
}

uint64_t mm_interval_until_ms(const struct mm_estimator *estimator, uint64_t mark_bytes,
			      uint64_t elapsed_ms)
{
	uint64_t left_bytes = mm_sub_sat(mark_bytes, estimator->resident_need_bytes);

	if (estimator->rise_bytes < MM_MIB || left_bytes / estimator->rise_bytes > MM_SLOW_TICK_MS)
		return MM_SLOW_TICK_MS;
	return mm_max(elapsed_ms * left_bytes / estimator->rise_bytes, MM_FAST_TICK_MS);
}

void mm_fullness_add(struct mm_fullness *fullness, const struct mm_sample *sample)
{
	uint64_t *least = fullness->least_bytes;
	/* Use usage, not need: a dying process's pages leave the LRU before they are freed. */
	uint64_t bytes =
		mm_sub_sat(sample->usage_after_bytes, sample->cache_bytes + sample->lazy_bytes);

	least[1] = mm_min(least[1], bytes);
	if (sample->time_ms >= fullness->period_end_ms) {
		fullness->period_end_ms = sample->time_ms + FULLNESS_PERIOD_MS;
		least[0] = least[1];
		least[1] = bytes;
	}
	fullness->held_bytes = bytes;
}

uint64_t mm_fullness_ms_to_max(const struct mm_fullness *fullness, uint64_t max_bytes)
{
	uint64_t rise_bytes =
		fullness->held_bytes - mm_min(fullness->least_bytes[0], fullness->least_bytes[1]);
	uint64_t left_bytes = mm_sub_sat(max_bytes, fullness->held_bytes + FULLNESS_MARGIN_BYTES);

	if (left_bytes == 0)
		return 0;
	if (rise_bytes == 0 || max_bytes == MM_UNLIMITED)
		return MM_UNLIMITED;
	return mm_scale_down(left_bytes, FULLNESS_PERIOD_MS, rise_bytes);
}
