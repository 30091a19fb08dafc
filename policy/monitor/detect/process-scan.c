#include "monitor/detect/process-scan.h"

#include "base/units.h"

/* With a tick added, this is still under the second for which a command must hold its memory. */
#define INTERVAL_MS 800
#define MAX_DOUBLINGS 4
#define PAUSE_AFTER_FAILURE_MS 30000
/* A process takes about 0.1 ms to read, and a GiB of page tables at most 50 ms. */
#define MS_PER_PROCESS 4
#define MS_PER_WALKED_GIB 20000
/* Slurm's own processes take less. */
#define LEAST_NEED_BYTES (8 * MM_MIB)

#define FIRST_SUMS_MS 1000
#define LEAST_RISE_BYTES (32 * MM_MIB)
#define MAX_RISES 16

/* A job may start thousands of JVMs, so searches for sizers become rarer with its age. */
#define AGE_PER_PAUSE 32
#define MAX_PAUSE_MS 10000

/* A peak may be brief, so it is scanned at once. But near the limit, a scan can delay a kill. */
static bool is_new_peak(const struct mm_command_schedule *schedule, uint64_t need_bytes)
{
	uint64_t top_bytes = schedule->top_bytes;

	return need_bytes >=
	       top_bytes + mm_max(schedule->is_near_max ? 3 * top_bytes : top_bytes / 12,
				  LEAST_NEED_BYTES);
}

static uint64_t next_scan_ms(const struct mm_command_schedule *schedule,
			     const struct mm_attribution *attribution)
{
	uint64_t backed_off_ms =
		schedule->began_ms + ((uint64_t)INTERVAL_MS << schedule->needless_scans);

	if (attribution->since.has_moved)
		return schedule->began_ms + INTERVAL_MS;
	if (attribution->since.has_faulted)
		return backed_off_ms;
	return attribution->last.is_rough ? mm_max(backed_off_ms, schedule->next_walk_ms) :
					    MM_UNLIMITED;
}

static bool commands_are_due(struct mm_command_schedule *schedule,
			     const struct mm_attribution *attribution, struct mm_need_sample now)
{
	if ((attribution->since.top_bytes < LEAST_NEED_BYTES && !attribution->since.has_moved) ||
	    attribution->top_bytes < LEAST_NEED_BYTES ||
	    now.time_ms < schedule->began_ms + attribution->last.process_count * MS_PER_PROCESS)
		return false;
	if (!is_new_peak(schedule, now.need_bytes) &&
	    now.time_ms < next_scan_ms(schedule, attribution))
		return false;
	schedule->began_ms = now.time_ms;
	schedule->began = now;
	schedule->top_bytes = mm_max(schedule->top_bytes, now.need_bytes);
	return true;
}

/* Under VSizeFactor, a process that no scan sees may not start with the advice, so scan more. */
static uint64_t next_age_ms(uint64_t last_ms, bool limits_virtual_size)
{
	if (limits_virtual_size)
		return last_ms + mm_max(last_ms / 16, FIRST_SUMS_MS / 4);
	return mm_max(2 * last_ms, FIRST_SUMS_MS);
}

static bool has_levelled_off_higher(const struct mm_sums_schedule *schedule,
				    const struct mm_estimator *estimator)
{
	return estimator->rise_bytes < MM_MIB &&
	       estimator->resident_need_bytes >=
		       schedule->need_bytes + mm_max(schedule->need_bytes / 4, LEAST_RISE_BYTES);
}

static bool sums_are_due(struct mm_sums_schedule *schedule, const struct mm_scan_facts *facts)
{
	if (facts->now.time_ms >= next_age_ms(schedule->age_ms, facts->limits_virtual_size))
		schedule->age_ms = facts->now.time_ms;
	else if (schedule->rises < MAX_RISES && has_levelled_off_higher(schedule, facts->estimator))
		schedule->rises++;
	else
		return false;
	schedule->need_bytes = mm_max(schedule->need_bytes, facts->estimator->resident_need_bytes);
	return true;
}

unsigned mm_scans_due(struct mm_scan_schedule *schedule, const struct mm_scan_facts *facts)
{
	uint64_t age_ms = facts->now.time_ms;
	unsigned due = 0;

	if (facts->allowed & MM_SCAN_COMMANDS &&
	    commands_are_due(&schedule->commands, facts->attribution, facts->now))
		due |= MM_SCAN_COMMANDS;
	if (facts->allowed & MM_SCAN_SUMS && sums_are_due(&schedule->sums, facts))
		due |= MM_SCAN_SUMS;
	if (facts->allowed & MM_SCAN_SIZERS && age_ms >= schedule->next_sizers_ms) {
		schedule->next_sizers_ms = age_ms + mm_min(age_ms / AGE_PER_PAUSE, MAX_PAUSE_MS);
		due |= MM_SCAN_SIZERS;
	}
	return due;
}

bool mm_command_scan_may_follow(const struct mm_command_schedule *schedule,
				const struct mm_attribution *attribution)
{
	return attribution->since.has_moved && attribution->last.count == 1 &&
	       attribution->last.list->process_count == 1 &&
	       schedule->began_ms < schedule->full_scan_ms + (INTERVAL_MS << MAX_DOUBLINGS);
}

void mm_command_scan_has_ended(struct mm_command_schedule *schedule,
			       const struct mm_attribution *attribution,
			       const struct mm_per_command *scan, uint64_t walked_bytes)
{
	bool was_needless = !attribution->since.has_moved;

	for (size_t i = 0; i < scan->count; i++) {
		const struct mm_command_memory *last =
			mm_per_command_find(&attribution->last, scan->list[i].name);

		was_needless &= last && scan->list[i].bytes < last->bytes + LEAST_NEED_BYTES;
	}
	schedule->needless_scans =
		was_needless ? (unsigned)mm_min(schedule->needless_scans + 1, MAX_DOUBLINGS) : 0;
	schedule->full_scan_ms = scan->time_ms;
	if (walked_bytes > 0)
		schedule->next_walk_ms =
			scan->time_ms + mm_scale_down(walked_bytes, MS_PER_WALKED_GIB, MM_GIB);
}

void mm_command_scan_has_failed(struct mm_command_schedule *schedule, uint64_t now_ms)
{
	schedule->began_ms = now_ms + PAUSE_AFTER_FAILURE_MS;
}
