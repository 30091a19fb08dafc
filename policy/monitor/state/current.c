#include "monitor/state/current.h"

#include "monitor/detect/growth.h"

#include <string.h>

static void add_ranks(const struct mm_job_sample *job, struct mm_current *current)
{
	for (struct mm_rank_cursor at = { .step = job->steps }; mm_sample_next_rank(&at);)
		if (!at.step->has_one_task && at.rank != MM_UNKNOWN)
			mm_ranks_keep_largest(current->ranks, MM_CURRENT_RANKS,
					      at.step->record.step, at.rank,
					      mm_meter_need_bytes(at.meter));
}

static void add_commands(const struct mm_state *state, struct mm_node_record *record)
{
	struct mm_attribution copy = state->attribution;

	mm_attribution_conclude(&copy, mm_meter_latest(&state->sample.meter).time_ms,
				record->end_time != MM_UNKNOWN, record->peak.bytes);
	record->peak_elapsed_ms = copy.peak_ms;
	record->command_count = copy.count;
	memcpy(record->commands, copy.commands, copy.count * sizeof(*copy.commands));
}

/* The need may have fallen since the last scan. */
static void fit_to_need(struct mm_node_record *record)
{
	uint64_t total_bytes = 0;

	for (size_t i = 0; i < record->command_count; i++)
		total_bytes += record->commands[i].need_bytes;
	for (size_t i = 0; total_bytes > record->current.need_bytes && i < record->command_count;
	     i++)
		record->commands[i].need_bytes = mm_scale_down(
			record->commands[i].need_bytes, record->current.need_bytes, total_bytes);
}

void mm_current_add(const struct mm_state *state, struct mm_node_record *record)
{
	const struct mm_job_sample *job = &state->sample;

	add_commands(state, record);
	record->current = MM_NO_CURRENT;
	if (record->end_time != MM_UNKNOWN)
		return;
	record->current.need_bytes = mm_min(mm_meter_need_bytes(&job->meter), record->peak.bytes);
	record->current.bytes_per_hour = mm_detect_growth_per_hour(job);
	add_ranks(job, &record->current);
	fit_to_need(record);
}
