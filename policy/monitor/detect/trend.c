#include "monitor/detect/trend.h"

#include "base/units.h"

#define QUARTERS 4
#define MAX_STALL_MS 30000
#define MAX_EXIT_MS 2500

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

/* At each point's time, the highest level so far. */
struct envelope {
	struct mm_level levels[MM_TIMELINE_POINTS];
	size_t count;
};

static void build_envelope(const struct mm_timeline *timeline, struct envelope *envelope)
{
	struct mm_level top = { 0 };

	envelope->count = 0;
	for (size_t i = 0; i < timeline->count; i++) {
		struct mm_level level = mm_timeline_at(timeline, i);

		if (mm_level_bytes(level) > mm_level_bytes(top))
			top = level;
		top.time_ms = level.time_ms;
		envelope->levels[i] = top;
		/* Drop trailing points under half the maximum: the process is exiting. */
		if (mm_level_bytes(level) >= mm_level_bytes(top) / 2)
			envelope->count = i + 1;
	}
	/* If they last too long for an exit, the job freed memory and went on: no growth. */
	if (envelope->count > 0 && top.time_ms > envelope->levels[envelope->count - 1].time_ms +
							 mm_max(MAX_EXIT_MS, 2 * timeline->slot_ms))
		envelope->count = 0;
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
	    end.time_ms - envelope->levels[first].time_ms <= mm_min(end.time_ms / 4, MAX_STALL_MS))
		envelope->count = first;
}

static double bytes_at(const struct envelope *envelope, double time_ms)
{
	const struct mm_level *levels = envelope->levels;
	size_t next = 1;
	double share;

	while (next + 1 < envelope->count && (double)levels[next].time_ms < time_ms)
		next++;
	share = (time_ms - (double)levels[next - 1].time_ms) /
		(double)mm_max(levels[next].time_ms - levels[next - 1].time_ms, 1);
	return (double)mm_level_bytes(levels[next - 1]) +
	       share * (double)(mm_level_bytes(levels[next]) - mm_level_bytes(levels[next - 1]));
}

/* Bytes per millisecond. */
static double slope(const struct envelope *envelope, double from_ms, double to_ms)
{
	return (bytes_at(envelope, to_ms) - bytes_at(envelope, from_ms)) / (to_ms - from_ms);
}

static bool meets_threshold(const struct envelope *envelope, size_t first,
			    const struct threshold *threshold)
{
	struct mm_level from = envelope->levels[first];
	struct mm_level to = envelope->levels[envelope->count - 1];
	uint64_t lasted_ms = to.time_ms - from.time_ms;
	uint64_t rise_bytes = mm_level_bytes(to) - mm_level_bytes(from);

	return lasted_ms >= threshold->min_ms && rise_bytes >= threshold->min_bytes &&
	       (double)rise_bytes >= threshold->share_of_level * (double)mm_level_bytes(to) &&
	       (double)lasted_ms >= threshold->share_of_runtime *
					    (double)(to.time_ms - envelope->levels[0].time_ms);
}

/* The slope from the point `first` to the end, or 0 if it is not even. */
static double even_slope(const struct envelope *envelope, size_t first)
{
	double from_ms = (double)envelope->levels[first].time_ms;
	double to_ms = (double)envelope->levels[envelope->count - 1].time_ms;
	double quarter_ms = (to_ms - from_ms) / QUARTERS;
	double gap_ms = (to_ms - from_ms) / (double)(envelope->count - 1 - first);
	double tail_ms = 0.4 * quarter_ms > 2 * gap_ms ? 0.4 * quarter_ms : 2 * gap_ms;
	/* Skip the first quarter, which may include the end of start-up. */
	double mean = slope(envelope, from_ms + quarter_ms, to_ms);
	double last_gap_ms = to_ms - (double)envelope->levels[envelope->count - 2].time_ms;
	double before_gap;

	for (int i = 0; i < QUARTERS; i++) {
		double part =
			slope(envelope, from_ms + i * quarter_ms, from_ms + (i + 1) * quarter_ms);

		if (part < (i == 0 ? 0.85 : 0.65) * mean || part > (i == 0 ? 1.15 : 1.5) * mean)
			return 0;
	}
	if (slope(envelope, to_ms - tail_ms, to_ms) < mean / 3)
		return 0;
	/* The last interval may contain a stall that was too short for cut_stall(). */
	before_gap = slope(envelope, from_ms + quarter_ms,
			   to_ms - (last_gap_ms < quarter_ms ? last_gap_ms : quarter_ms));
	return before_gap > mean ? before_gap : mean;
}

bool mm_growth_find(const struct mm_timeline *timeline, enum mm_growth_trigger trigger,
		    struct mm_growth *growth)
{
	struct envelope envelope;
	struct mm_level end;

	build_envelope(timeline, &envelope);
	if (envelope.count == 0)
		return false;
	end = envelope.levels[envelope.count - 1];
	if (trigger == MM_AT_WARNING_OR_KILL)
		cut_stall(&envelope);
	for (size_t first = 0;
	     first + 3 < envelope.count && meets_threshold(&envelope, first, &thresholds[trigger]);
	     first++) {
		double bytes_per_ms = even_slope(&envelope, first);

		if (bytes_per_ms > 0) {
			*growth = (struct mm_growth){ .from = envelope.levels[first],
						      .to = end,
						      .bytes_per_second = bytes_per_ms * 1000 };
			return true;
		}
	}
	return false;
}
