#include "monitor/detect/trend.h"

#include "base/units.h"

#include <string.h>

#define QUARTERS 4
#define MAX_STALL_MS 30000
#define MAX_EXIT_MS 2500
#define RISE_PER_ENDING 5
#define MAX_ENDING_MS 600000
/* A spike is shorter than this part of a timeline. */
#define SPIKES_PER_LIFE 20
/* A rise whose second half is less than this share of its first is levelling off. */
#define LEAST_LATER_SHARE 0.6

static const struct threshold {
	uint64_t min_ms;
	uint64_t min_bytes;
	double share_of_level;
	double share_of_runtime;
} thresholds[] = {
	/* Filling one large array also rises evenly, but only for a few seconds. */
	[MM_AT_WARNING_OR_KILL] = { 5000, 16 * MM_MIB, 0.02, 0 },
	[MM_AT_CLEAN_END] = { 10000, 32 * MM_MIB, 0.1, 1.0 / 3 },
};

/* How far the slope of each quarter may be from the mean, as factors. The strictest comes first. */
static const struct evenness {
	uint64_t min_ms;
	double share_of_level;
	double first_quarter[2];
	double others[2];
} evennesses[] = {
	/* This leaves out the start-up, and so gives the best rate. */
	{ 0, 0, { 0.85, 1.15 }, { 0.65, 1.5 } },
	/* Memory grows with the work done, whose pace varies. This needs a larger rise. */
	{ 30000, 0.25, { 1.0 / 3, 2 }, { 1.0 / 3, 2 } },
};

/* At each point's time, the highest level so far. */
struct envelope {
	struct mm_level levels[MM_TIMELINE_POINTS];
	size_t count;
	size_t held_from; /* no later point is under half of its level here */
	uint64_t life_ms; /* of the whole timeline */
	uint64_t end_ms; /* with the points that have been dropped */
	uint64_t exit_ms; /* the time that those points may take, however short the rise */
};

static void build_envelope(const struct mm_timeline *timeline, uint64_t until_ms,
			   struct envelope *envelope)
{
	struct mm_level top = { 0 };

	envelope->count = envelope->held_from = 0;
	for (size_t i = 0; i < timeline->count && mm_timeline_at(timeline, i).time_ms <= until_ms;
	     i++) {
		struct mm_level level = mm_timeline_at(timeline, i);

		if (mm_level_bytes(level) > mm_level_bytes(top))
			top = level;
		top.time_ms = level.time_ms;
		envelope->levels[i] = top;
		/* Drop trailing points under half the maximum: the process is exiting. */
		if (mm_level_bytes(level) < mm_level_bytes(top) / 2)
			continue;
		if (envelope->count < i)
			envelope->held_from = i;
		envelope->count = i + 1;
	}
	if (envelope->count == 0)
		return;
	envelope->life_ms =
		mm_timeline_at(timeline, timeline->count - 1).time_ms - envelope->levels[0].time_ms;
	envelope->end_ms = top.time_ms;
	envelope->exit_ms = mm_min(top.time_ms - envelope->levels[envelope->count - 1].time_ms,
				   mm_max(MAX_EXIT_MS, 2 * timeline->slot_ms));
}

/* Drop the flat end: before an OOM kill, a job stalls while the kernel tries to reclaim. */
static void cut_stall(struct envelope *envelope)
{
	struct mm_level end = envelope->levels[envelope->count - 1];
	uint64_t top_bytes = mm_level_bytes(end) - mm_level_bytes(end) / 200;
	size_t first = envelope->count - 1;

	while (first > 0 && mm_level_bytes(envelope->levels[first - 1]) >= top_bytes)
		first--;
	if (first > 0 && first < envelope->count - 1 &&
	    end.time_ms - envelope->levels[first].time_ms <=
		    mm_min(end.time_ms / 4, MAX_STALL_MS)) {
		envelope->count = first;
		envelope->exit_ms += end.time_ms - envelope->levels[first - 1].time_ms;
	}
}

/* The points of an envelope from `first` to `last`. */
struct rise {
	const struct mm_level *first;
	const struct mm_level *last;
};

static double bytes_at(struct rise rise, double time_ms)
{
	const struct mm_level *before = rise.first;
	const struct mm_level *after = rise.last;
	double share;

	while (after - before > 1) {
		const struct mm_level *middle = before + (after - before) / 2;

		if ((double)middle->time_ms < time_ms)
			before = middle;
		else
			after = middle;
	}
	share = (time_ms - (double)before->time_ms) /
		(double)mm_max(after->time_ms - before->time_ms, 1);
	return (double)mm_level_bytes(*before) +
	       share * (double)(mm_level_bytes(*after) - mm_level_bytes(*before));
}

/* Bytes per millisecond. */
static double slope(struct rise rise, double from_ms, double to_ms)
{
	return (bytes_at(rise, to_ms) - bytes_at(rise, from_ms)) / (to_ms - from_ms);
}

static bool meets_threshold(const struct envelope *envelope, struct rise rise,
			    const struct threshold *threshold)
{
	uint64_t lasted_ms = rise.last->time_ms - rise.first->time_ms;
	uint64_t to_bytes = mm_level_bytes(*rise.last);
	uint64_t rise_bytes = to_bytes - mm_level_bytes(*rise.first);

	return lasted_ms >= threshold->min_ms && rise_bytes >= threshold->min_bytes &&
	       (double)rise_bytes >= threshold->share_of_level * (double)to_bytes &&
	       (double)lasted_ms >= threshold->share_of_runtime * (double)envelope->life_ms;
}

/*
 * What follows a rise may have any shape, if it is short beside it: a program receives its backlog,
 * finalizes and frees, or crawls or jumps to its limit. After longer, it has levelled off.
 */
static bool reaches_end(const struct envelope *envelope, struct rise rise)
{
	uint64_t lasted_ms = rise.last->time_ms - rise.first->time_ms;

	return envelope->end_ms - rise.last->time_ms <=
	       mm_max(envelope->exit_ms, mm_min(lasted_ms / RISE_PER_ENDING, MAX_ENDING_MS));
}

/* 0 if it is not even. */
static double even_slope(struct rise rise, const struct evenness *evenness)
{
	double from_ms = (double)rise.first->time_ms;
	double to_ms = (double)rise.last->time_ms;
	double quarter_ms = (to_ms - from_ms) / QUARTERS;
	double gap_ms = (to_ms - from_ms) / (double)(rise.last - rise.first);
	double tail_ms = 0.4 * quarter_ms > 2 * gap_ms ? 0.4 * quarter_ms : 2 * gap_ms;
	/* Skip the first quarter, which may include the end of start-up. */
	double mean = slope(rise, from_ms + quarter_ms, to_ms);
	double last_gap_ms = to_ms - (double)rise.last[-1].time_ms;
	double parts[QUARTERS];
	double before_gap;

	if (to_ms - from_ms < (double)evenness->min_ms ||
	    (double)mm_level_bytes(*rise.first) >
		    (1 - evenness->share_of_level) * (double)mm_level_bytes(*rise.last) ||
	    slope(rise, to_ms - tail_ms, to_ms) < mean / 3)
		return 0;
	for (int i = 0; i < QUARTERS; i++) {
		const double *factors = i == 0 ? evenness->first_quarter : evenness->others;

		parts[i] = slope(rise, from_ms + i * quarter_ms, from_ms + (i + 1) * quarter_ms);
		if (parts[i] < factors[0] * mean || parts[i] > factors[1] * mean)
			return 0;
	}
	if (parts[2] + parts[3] < LEAST_LATER_SHARE * (parts[0] + parts[1]))
		return 0;
	/* The last interval may contain a stall that was too short for cut_stall(). */
	before_gap = slope(rise, from_ms + quarter_ms,
			   to_ms - (last_gap_ms < quarter_ms ? last_gap_ms : quarter_ms));
	return before_gap > mean ? before_gap : mean;
}

/* The rise that ends last and, of those, starts first. Sets the start and the rate. */
static bool find_rise(const struct envelope *envelope, enum mm_growth_trigger trigger,
		      const struct evenness *evenness, struct mm_growth *growth)
{
	const struct mm_level *levels = envelope->levels;
	/* Memory that has been freed since is not the cause of a kill. */
	size_t earliest = trigger == MM_AT_CLEAN_END ? 0 : envelope->held_from;

	for (size_t count = envelope->count; count > earliest; count--)
		for (struct rise rise = { levels, levels + count - 1 };
		     rise.last - rise.first >= QUARTERS - 1 && reaches_end(envelope, rise) &&
		     meets_threshold(envelope, rise, &thresholds[trigger]);
		     rise.first++) {
			double bytes_per_ms = even_slope(rise, evenness);

			if (bytes_per_ms > 0) {
				growth->from = *rise.first;
				growth->bytes_per_second = bytes_per_ms * 1000;
				return true;
			}
		}
	return false;
}

static bool find_in(const struct mm_timeline *timeline, enum mm_growth_trigger trigger,
		    uint64_t until_ms, struct mm_growth *growth)
{
	struct envelope envelope;
	struct mm_level end;

	build_envelope(timeline, until_ms, &envelope);
	if (envelope.count == 0)
		return false;
	end = envelope.levels[envelope.count - 1];
	if (trigger == MM_AT_WARNING_OR_KILL) {
		/* It freed its memory and went on. */
		if (end.time_ms + envelope.exit_ms < envelope.end_ms)
			return false;
		cut_stall(&envelope);
	}
	for (size_t i = 0; i < MM_COUNT(evennesses); i++) {
		if (find_rise(&envelope, trigger, &evennesses[i], growth)) {
			growth->to = end;
			return true;
		}
	}
	return false;
}

/*
 * Each point becomes the lowest of it and the next few, which leaves a rise as it is. False if that
 * changes many, as in a sawtooth.
 */
static bool cut_spikes(const struct mm_timeline *timeline, struct mm_timeline *smooth)
{
	size_t width = timeline->count / SPIKES_PER_LIFE + 1;
	size_t changed = 0;

	*smooth = *timeline;
	for (size_t i = 0; i < timeline->count; i++) {
		uint64_t bytes = mm_level_bytes(mm_timeline_at(timeline, i));
		uint64_t lowest_bytes = bytes;

		for (size_t k = i + 1; k <= i + width && k < timeline->count; k++) {
			if (mm_level_bytes(mm_timeline_at(timeline, k)) >= lowest_bytes)
				continue;
			lowest_bytes = mm_level_bytes(mm_timeline_at(timeline, k));
			memcpy(smooth->points[i].sizes, timeline->points[k].sizes,
			       sizeof(smooth->points[i].sizes));
		}
		changed += lowest_bytes < bytes - bytes / 20;
	}
	return changed <= timeline->count / 5;
}

/* An array that doubles holds both copies for a moment, which makes steps of the highest level. */
bool mm_growth_find_until(const struct mm_timeline *timeline, enum mm_growth_trigger trigger,
			  uint64_t until_ms, struct mm_growth *growth)
{
	struct mm_timeline smooth;

	if (find_in(timeline, trigger, until_ms, growth))
		return true;
	/* The last of a few teeth rises too, but not for most of the time. */
	return cut_spikes(timeline, &smooth) && find_in(&smooth, trigger, until_ms, growth) &&
	       growth->from.time_ms - mm_timeline_at(timeline, 0).time_ms <
		       growth->to.time_ms - growth->from.time_ms;
}

bool mm_growth_find(const struct mm_timeline *timeline, enum mm_growth_trigger trigger,
		    struct mm_growth *growth)
{
	return mm_growth_find_until(timeline, trigger, MM_UNLIMITED, growth);
}
