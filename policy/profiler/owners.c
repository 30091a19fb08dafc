#include "profiler/owners.h"

#include "base/list.h"
#include "measure/heap-table.h"
#include "measure/timeline.h"

#include <math.h>

/* Smaller owners are mostly the noise of sampling. */
#define LEAST_BYTES (2 * MM_MIB)
#define SHORTEST_RISE_MS 2000
#define PARTS_OF_A_RISE 3
/* A job that is short of memory for longer is running, though slowly. */
#define LONGEST_STALL_MS 120000

struct mm_owner {
	struct mm_allocation shown;
	struct mm_residency now;
	struct mm_residency probed; /* at the last probe */
	uint64_t rise_bytes; /* between the last two probes */
	uint64_t bytes_per_hour;
	uint64_t rated_ms; /* when that was worked out */
	uint64_t allocated_bytes; /* these two are from the last notable change in this */
	uint64_t filled_bytes;
	struct mm_timeline *timeline; /* NULL until it is large enough */
};

void mm_owners_release(struct mm_owners *owners)
{
	for (size_t i = 0; i < owners->count; i++)
		free(owners->list[i].timeline);
	free(owners->list);
	*owners = (struct mm_owners){ 0 };
}

static void take_sizes(struct mm_owners *owners, const struct mm_heap_reading *reading)
{
	size_t kept = 0;

	/* One that was large keeps its past, in case it is a temporary that comes back. */
	for (size_t i = 0; i < owners->count; i++) {
		struct mm_owner owner = owners->list[i];

		owner.now = (struct mm_residency){ 0 };
		if (owner.shown.bytes > 0 || owner.probed.large_bytes > 0 ||
		    (owner.timeline && kept < MM_MAX_OWNERS))
			owners->list[kept++] = owner;
		else
			free(owner.timeline);
	}
	owners->count = kept;
	for (size_t i = 0; i < reading->count; i++) {
		struct mm_owner *owner = NULL;

		for (size_t k = 0; !owner && k < kept; k++)
			if (mm_is_same_owner(&owners->list[k].shown, &reading->names[i]))
				owner = &owners->list[k];
		owner = owner ? owner : MM_PUSH(owners->list, owners->count);
		if (owner) {
			owner->shown = reading->names[i];
			owner->now = reading->sizes[i];
		}
	}
}

static uint64_t total_bytes(const struct mm_owners *owners)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < owners->count; i++)
		bytes += owners->list[i].now.small_bytes + owners->list[i].now.resident_bytes;
	return bytes;
}

/* How much of its untouched memory an owner may have filled, going by what it did last. */
static uint64_t claim_of(const struct mm_owner *owner)
{
	if (owner->now.resident_bytes == owner->now.large_bytes)
		return 0;
	return owner->rise_bytes + mm_sub_sat(owner->now.large_bytes, owner->probed.large_bytes);
}

/* What the process has gained since the last probe goes to those that were growing. */
static void extrapolate(struct mm_owners *owners, uint64_t process_bytes)
{
	struct mm_owner *end = owners->list + owners->count;

	for (struct mm_owner *owner = owners->list; owner < end; owner++)
		owner->now.resident_bytes =
			mm_min(owner->probed.resident_bytes, owner->now.large_bytes);
	/* Each round passes on what did not fit in an owner's blocks. */
	for (int round = 0; round < 4; round++) {
		uint64_t gained_bytes =
			mm_sub_sat(process_bytes, total_bytes(owners) + owners->unexplained_bytes);
		uint64_t claimed_bytes = 0;

		for (struct mm_owner *owner = owners->list; owner < end; owner++)
			claimed_bytes += claim_of(owner);
		for (struct mm_owner *owner = owners->list; claimed_bytes > 0 && owner < end;
		     owner++)
			owner->now.resident_bytes = mm_min(
				owner->now.resident_bytes +
					mm_scale_down(gained_bytes, claim_of(owner), claimed_bytes),
				owner->now.large_bytes);
	}
}

/* Pages of zeros that were only read look resident, and so are the first to go. */
static void drop_doubtful(struct mm_owners *owners, uint64_t process_bytes)
{
	uint64_t excess_bytes = mm_sub_sat(total_bytes(owners), process_bytes);
	uint64_t doubtful_bytes = 0;

	for (size_t i = 0; i < owners->count; i++)
		doubtful_bytes += owners->list[i].now.doubtful_bytes;
	for (size_t i = 0; doubtful_bytes > 0 && i < owners->count; i++) {
		struct mm_residency *now = &owners->list[i].now;

		now->resident_bytes -= mm_scale_down(
			now->doubtful_bytes, mm_min(excess_bytes, doubtful_bytes), doubtful_bytes);
	}
}

static void remember_probe(struct mm_owners *owners, uint64_t process_bytes)
{
	for (struct mm_owner *owner = owners->list; owner < owners->list + owners->count; owner++) {
		owner->rise_bytes =
			mm_sub_sat(owner->now.resident_bytes, owner->probed.resident_bytes);
		/* A new block that is still untouched may be about to be filled. */
		if (owner->rise_bytes == 0 && owner->now.large_bytes > owner->probed.large_bytes)
			owner->rise_bytes = 1;
		owner->probed = owner->now;
	}
	owners->unexplained_bytes = mm_sub_sat(process_bytes, total_bytes(owners));
}

/* The highest level up to that time, rising evenly between two points. */
static double top_at(const struct mm_timeline *timeline, uint64_t time_ms)
{
	struct mm_level top = mm_timeline_at(timeline, 0);

	for (size_t i = 1; i < timeline->count && top.time_ms < time_ms; i++) {
		struct mm_level next = mm_timeline_at(timeline, i);

		next.private_bytes = mm_max(next.private_bytes, top.private_bytes);
		if (next.time_ms > time_ms)
			return (double)(top.private_bytes +
					mm_scale_down(next.private_bytes - top.private_bytes,
						      time_ms - top.time_ms,
						      next.time_ms - top.time_ms));
		top = next;
	}
	return (double)top.private_bytes;
}

/* 0 unless it rose by more than sampling could explain, and did so in each part of that time. */
static double rise_until(const struct mm_timeline *timeline, uint64_t now_ms, uint64_t span_ms)
{
	double top_bytes = top_at(timeline, now_ms);
	double rise_bytes = top_bytes - top_at(timeline, now_ms - span_ms);

	if (rise_bytes <
	    fmax(LEAST_BYTES + 3 * sqrt(top_bytes * MM_HEAP_INTERVAL_BYTES), top_bytes / 25))
		return 0;
	for (uint64_t part = 0; part < PARTS_OF_A_RISE; part++)
		if (top_at(timeline, now_ms - span_ms * part / PARTS_OF_A_RISE) -
			    top_at(timeline, now_ms - span_ms * (part + 1) / PARTS_OF_A_RISE) <
		    rise_bytes / 8)
			return 0;
	return rise_bytes;
}

/* Over the last two thirds of the process's life, or over less if it began to grow later. */
static uint64_t rate_of(const struct mm_timeline *timeline, uint64_t first_ms, uint64_t now_ms)
{
	for (uint64_t span_ms = mm_sub_sat(now_ms, first_ms) * 2 / 3;
	     span_ms >= mm_max(SHORTEST_RISE_MS, PARTS_OF_A_RISE * timeline->slot_ms);
	     span_ms = span_ms * 2 / 3) {
		double rise_bytes = rise_until(timeline, now_ms, span_ms);

		if (rise_bytes > 0)
			return (uint64_t)(rise_bytes * 3600000 / (double)span_ms);
	}
	return 0;
}

/* Returns its rate of growth. */
static uint64_t follow(struct mm_owner *owner, uint64_t first_ms, uint64_t before_ms,
		       uint64_t now_ms)
{
	if (!owner->timeline && owner->shown.bytes >= LEAST_BYTES) {
		owner->timeline = calloc(1, sizeof(*owner->timeline));
		if (owner->timeline)
			mm_timeline_add(owner->timeline, (struct mm_level){ .time_ms = before_ms });
	}
	if (!owner->timeline)
		return 0;
	mm_timeline_add(owner->timeline, (struct mm_level){ .time_ms = now_ms,
							    .private_bytes = owner->shown.bytes });
	if (owner->shown.bytes < mm_timeline_top(owner->timeline).private_bytes / 2)
		return 0;
	return rate_of(owner->timeline, first_ms, now_ms);
}

/* A buffer has got most of its size since it was allocated. An array that doubles gets half. */
static bool is_filling(struct mm_owner *owner)
{
	uint64_t allocated_bytes = owner->now.small_bytes + owner->now.large_bytes;

	if (allocated_bytes > owner->allocated_bytes + allocated_bytes / 8 ||
	    allocated_bytes < owner->allocated_bytes / 2) {
		owner->allocated_bytes = allocated_bytes;
		owner->filled_bytes = owner->shown.bytes;
	}
	return owner->bytes_per_hour > 0 && owner->filled_bytes < owner->shown.bytes / 5 * 2;
}

/* Owners under `least_bytes` are added up by library. Returns the count. */
static size_t fold(const struct mm_owners *owners, uint64_t least_bytes, struct mm_allocation *list)
{
	size_t count = 0;

	for (size_t i = 0; i < owners->count; i++) {
		struct mm_allocation owner = owners->list[i].shown;
		size_t at = 0;

		if (owner.bytes < least_bytes)
			*owner.function = *owner.purpose = '\0';
		while (at < count && !mm_is_same_owner(&list[at], &owner))
			at++;
		if (at == count)
			list[count++] = owner;
		else
			mm_allocation_add(&list[at], &owner);
	}
	mm_allocations_sort(list, count);
	while (count > 0 && list[count - 1].bytes < least_bytes)
		count--;
	return count;
}

static void list_largest(const struct mm_owners *owners, struct mm_profile *profile)
{
	struct mm_allocation *list = calloc(owners->count + 1, sizeof(*list));
	uint64_t least_bytes = mm_max(LEAST_BYTES, profile->bytes / 200);

	if (!list)
		return;
	while ((profile->count = fold(owners, least_bytes, list)) > MM_MAX_ALLOCATIONS)
		least_bytes += least_bytes / 4;
	memcpy(profile->allocations, list, profile->count * sizeof(*list));
	free(list);
}

void mm_owners_update(struct mm_owners *owners, const struct mm_heap_reading *reading,
		      struct mm_profile *profile)
{
	uint64_t now_ms = mm_max(profile->elapsed_ms, owners->last_ms + 1);
	uint64_t sum_bytes;

	if (owners->last_ms == 0)
		owners->first_ms = owners->last_ms = now_ms;
	take_sizes(owners, reading);
	if (reading->has_probed) {
		drop_doubtful(owners, profile->bytes);
		remember_probe(owners, profile->bytes - reading->gained_bytes);
	} else {
		extrapolate(owners, profile->bytes);
	}
	sum_bytes = mm_max(total_bytes(owners), mm_max(profile->bytes, 1));
	profile->unexplained_bytes = profile->bytes;
	for (size_t i = 0; i < owners->count; i++) {
		struct mm_owner *owner = &owners->list[i];
		uint64_t rate;

		owner->shown.bytes =
			mm_scale_down(owner->now.small_bytes + owner->now.resident_bytes,
				      profile->bytes, sum_bytes);
		profile->unexplained_bytes -= owner->shown.bytes;
		rate = follow(owner, owners->first_ms, owners->last_ms, now_ms);
		if (!reading->is_stalled || owner->bytes_per_hour == 0 ||
		    now_ms > owner->rated_ms + LONGEST_STALL_MS) {
			owner->bytes_per_hour = rate;
			owner->rated_ms = now_ms;
		}
		owner->shown.bytes_per_hour = owner->bytes_per_hour;
		owner->shown.is_filling = is_filling(owner);
	}
	owners->last_ms = now_ms;
	profile->is_profiled = true;
	list_largest(owners, profile);
}
