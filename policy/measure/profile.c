#include "measure/profile.h"

#include "base/text.h"

#include <stdlib.h>

#define MAX_NUMBER (MM_KIB * MM_TIB)

bool mm_profile_is_top(uint64_t bytes, uint64_t top_bytes)
{
	return bytes >= top_bytes - top_bytes / 100;
}

static int most_telling_first(const void *left, const void *right)
{
	const struct mm_profile *a = left;
	const struct mm_profile *b = right;

	if (a->was_killed != b->was_killed)
		return b->was_killed - a->was_killed;
	if (a->is_at_peak != b->is_at_peak && !a->was_killed)
		return b->is_at_peak - a->is_at_peak;
	return a->bytes != b->bytes ? mm_compare(b->bytes, a->bytes) : mm_compare(a->pid, b->pid);
}

void mm_profiles_keep(struct mm_profiles *profiles, const struct mm_profile *profile)
{
	struct mm_profile *list = profiles->list;
	struct mm_profile *kept = list;

	while (kept < list + profiles->count && kept->pid != profile->pid)
		kept++;
	if (kept < list + profiles->count) {
		uint64_t top_bytes = mm_max(mm_max(kept->top_bytes, kept->bytes), profile->bytes);
		bool is_at_peak = kept->is_at_peak || profile->is_at_peak;

		if (!kept->was_killed &&
		    (profile->was_killed || mm_profile_is_top(profile->bytes, top_bytes)))
			*kept = *profile;
		kept->top_bytes = top_bytes;
		kept->is_at_peak = is_at_peak;
	} else if (profiles->count < MM_MAX_PROFILES || most_telling_first(profile, --kept) < 0) {
		*kept = *profile;
		profiles->count = mm_min(profiles->count + 1, MM_MAX_PROFILES);
	}
	qsort(list, profiles->count, sizeof(*list), most_telling_first);
}

#define SCRUB(array) ((array)[sizeof(array) - 1] = '\0', mm_scrub(array))
/* Any byte may stand where a bool should. */
#define SCRUB_FLAG(flag) ((flag) = *(const unsigned char *)&(flag) != 0)

void mm_profile_scrub(struct mm_profile *profile)
{
	uint64_t left_bytes = profile->bytes = mm_min(profile->bytes, MAX_NUMBER);

	SCRUB(profile->command);
	SCRUB(profile->step);
	SCRUB_FLAG(profile->is_profiled);
	SCRUB_FLAG(profile->was_killed);
	SCRUB_FLAG(profile->is_at_peak);
	profile->top_bytes = 0;
	profile->pid = mm_min(profile->pid, MAX_NUMBER);
	profile->elapsed_ms = mm_min(profile->elapsed_ms, MAX_NUMBER);
	profile->rank = profile->rank < MAX_NUMBER ? profile->rank : MM_UNKNOWN;
	profile->count = mm_min(profile->count, MM_MAX_ALLOCATIONS);
	for (size_t i = 0; i < profile->count; i++) {
		struct mm_allocation *allocation = &profile->allocations[i];

		SCRUB(allocation->library);
		SCRUB(allocation->function);
		SCRUB(allocation->purpose);
		SCRUB_FLAG(allocation->is_internal);
		SCRUB_FLAG(allocation->is_filling);
		allocation->bytes = mm_min(allocation->bytes, left_bytes);
		allocation->bytes_per_hour = mm_min(allocation->bytes_per_hour, MAX_NUMBER);
		left_bytes -= allocation->bytes;
	}
	profile->unexplained_bytes = mm_min(profile->unexplained_bytes, left_bytes);
}

void mm_allocation_add(struct mm_allocation *total, const struct mm_allocation *other)
{
	if (other->bytes_per_hour > total->bytes_per_hour)
		total->is_filling = other->is_filling;
	total->bytes += other->bytes;
	total->bytes_per_hour += other->bytes_per_hour;
}

static int largest_first(const void *left, const void *right)
{
	return mm_compare(((const struct mm_allocation *)right)->bytes,
			  ((const struct mm_allocation *)left)->bytes);
}

void mm_allocations_sort(struct mm_allocation *allocations, size_t count)
{
	qsort(allocations, count, sizeof(*allocations), largest_first);
}
