#include "measure/timeline.h"

#include "base/units.h"

/* In these units, 32 bits hold 497 days and 64 TiB. */
#define TIME_UNIT_MS 10
#define SIZE_UNIT_BYTES (16 * MM_KIB)

#define CLIMB_PAUSE_MS 10000

static uint32_t in_units(uint64_t value, uint64_t unit)
{
	return (uint32_t)mm_min((value + unit / 2) / unit, UINT32_MAX);
}

static struct mm_packed_level pack(struct mm_level level)
{
	return (struct mm_packed_level){ in_units(level.time_ms, TIME_UNIT_MS),
					 { in_units(level.private_bytes, SIZE_UNIT_BYTES),
					   in_units(level.shared_bytes, SIZE_UNIT_BYTES),
					   in_units(level.kernel_bytes, SIZE_UNIT_BYTES) } };
}

static struct mm_level unpack(struct mm_packed_level point)
{
	return (struct mm_level){ (uint64_t)point.time * TIME_UNIT_MS,
				  point.sizes[0] * SIZE_UNIT_BYTES,
				  point.sizes[1] * SIZE_UNIT_BYTES,
				  point.sizes[2] * SIZE_UNIT_BYTES };
}

struct mm_level mm_level_of(const struct mm_parts *parts, uint64_t time_ms)
{
	return (struct mm_level){
		.time_ms = time_ms,
		.private_bytes = parts->private_bytes + parts->swap_bytes + parts->spike_bytes,
		.shared_bytes = parts->shared_bytes + parts->locked_file_bytes,
		.kernel_bytes = parts->kernel_bytes,
	};
}

uint64_t mm_level_bytes(struct mm_level level)
{
	return level.private_bytes + level.shared_bytes + level.kernel_bytes;
}

/* Fails if the point needs a slot of its own and there is none. */
static bool add_point(struct mm_timeline *timeline, struct mm_packed_level point)
{
	if (timeline->count > 0) {
		struct mm_packed_level *last = &timeline->points[timeline->count - 1];
		struct mm_level held = unpack(*last);
		struct mm_level level = unpack(point);

		if (held.time_ms / timeline->slot_ms == level.time_ms / timeline->slot_ms) {
			if (mm_level_bytes(level) >= mm_level_bytes(held))
				*last = point;
			return true;
		}
	}
	if (timeline->count == MM_TIMELINE_POINTS)
		return false;
	timeline->points[timeline->count++] = point;
	return true;
}

static void downsample(struct mm_timeline *timeline)
{
	size_t count = timeline->count;

	timeline->slot_ms *= 2;
	timeline->count = 0;
	for (size_t i = 0; i < count; i++)
		add_point(timeline, timeline->points[i]);
}

void mm_timeline_add(struct mm_timeline *timeline, struct mm_level level)
{
	timeline->slot_ms = mm_max(timeline->slot_ms, TIME_UNIT_MS);
	while (!add_point(timeline, pack(level)))
		downsample(timeline);
}

bool mm_timeline_restore(struct mm_timeline *timeline, struct mm_level level)
{
	struct mm_packed_level point = pack(level);

	if (timeline->count == MM_TIMELINE_POINTS ||
	    (timeline->count > 0 && point.time < timeline->points[timeline->count - 1].time))
		return false;
	timeline->points[timeline->count++] = point;
	return true;
}

struct mm_level mm_timeline_at(const struct mm_timeline *timeline, size_t index)
{
	return unpack(timeline->points[index]);
}

struct mm_level mm_timeline_top(const struct mm_timeline *timeline)
{
	struct mm_level top = { 0 };

	for (size_t i = 0; i < timeline->count; i++)
		if (mm_level_bytes(mm_timeline_at(timeline, i)) > mm_level_bytes(top))
			top = mm_timeline_at(timeline, i);
	return top;
}

void mm_climb_add(struct mm_climb *climb, struct mm_level level)
{
	uint64_t climbed_ms =
		mm_sub_sat(climb->rose_ms, mm_timeline_at(&climb->timeline, 0).time_ms);

	if (level.time_ms > climb->rose_ms + mm_max(CLIMB_PAUSE_MS, climbed_ms / 2))
		*climb = (struct mm_climb){ 0 };
	if (climb->timeline.count == 0 || mm_level_bytes(level) > climb->top_bytes + MM_MIB) {
		climb->top_bytes = mm_level_bytes(level);
		climb->rose_ms = level.time_ms;
	}
	mm_timeline_add(&climb->timeline, level);
}
