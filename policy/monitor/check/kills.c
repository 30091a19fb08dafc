#include "monitor/check/kills.h"

#include "monitor/act/notify.h"
#include "monitor/act/signal.h"
#include "monitor/auto/retry.h"
#include "monitor/detect/growth.h"
#include "monitor/sample/read.h"
#include "monitor/state/snapshot.h"

static size_t list_kill(struct mm_job *job, const struct mm_kill *kill, struct mm_oom *oom)
{
	struct mm_state *state = job->state;
	struct mm_finding growth;
	size_t index;

	if (oom->wants_details)
		oom->story.advice = mm_snapshot_advice(state, &oom->finding);
	/* The retry chooses the size. */
	if (state->record.stopped)
		oom->story.advice.unit_bytes = MM_UNKNOWN;
	mm_oom_add_details(&state->sample, kill, oom);
	index = mm_notify_add(job, &oom->finding, MM_PRINT_NOW);
	if (oom->wants_details && oom->outgrew &&
	    mm_detect_growth_at_kill(&state->sample, oom->step, &growth) &&
	    mm_findings_have_room_for_growth(&state->record, growth.step, MM_AT_WARNING_OR_KILL))
		mm_notify_add(job, &growth, MM_PRINT_NOW_IF_FULL);
	return index;
}

/* One finding counts all later kills. It is printed again at 10, 100, 1000 and so on. */
static size_t count_kill(struct mm_job *job, const struct mm_oom *oom)
{
	struct mm_state *state = job->state;
	size_t *index = &state->actions.kill_count_index;
	uint64_t kills = state->detectors.oom.kills;
	uint64_t power = 10;

	if (kills == MM_MAX_OOM_FINDINGS)
		*index = mm_notify_add(job, &oom->finding, MM_PRINT_NOW);
	mm_explain_kill_count(kills, &state->findings[*index]);
	while (power < kills)
		power *= 10;
	if (power == kills)
		mm_notify_amend(job, *index)->printed = false;
	return *index;
}

static void handle_kill(const struct mm_kill *kill, void *data)
{
	struct mm_job *job = data;
	struct mm_state *state = job->state;
	struct mm_step *step = mm_step_of(kill->step);
	struct mm_oom oom;
	size_t index;

	if (mm_oom_lists_next(&state->detectors.oom))
		mm_read_ranks(&state->sample, NULL);
	mm_detect_oom(&state->detectors.oom, &state->sample, &state->attribution, kill, &oom);
	mm_retry_note_kill(job, step, &oom.story.bound);
	if (oom.story.victim.pid != 0)
		mm_attribution_add_kill(&state->attribution, &oom.story.victim);
	state->record.outgrew_share |= mm_bound_grows(&oom.story.bound);
	if (step)
		step->outgrew |= oom.outgrew;
	index = oom.is_listed ? list_kill(job, kill, &oom) : count_kill(job, &oom);
	mm_cancel_step_at_kill(job, step, index);
	mm_retry_cancel_or_defer(job, index);
	mm_step_flags_save(&state->step_flags, step);
}

static void record_counts(struct mm_job *job)
{
	struct mm_state *state = job->state;
	const struct mm_kill_count *count = &state->sample.kills;
	struct mm_node_record *record = &state->record;
	uint64_t kills = mm_sub_sat(count->events.oom_kills, count->counted_twice);

	/* The processes that we had the kernel take along did not run out of memory. */
	if (state->record.stopped)
		kills = mm_min(kills, state->earlier_kills + state->detectors.oom.kills);
	job->needs_save |= kills != record->oom_kills;
	record->oom_kills = kills;
	record->node_oom_kills =
		state->detectors.oom.outgrew ? 0 : mm_sub_sat(kills, state->earlier_kills);
	record->ran_out = count->events.oom > 0 || kills > 0;
}

bool mm_check_kills(struct mm_job *job)
{
	struct mm_state *state = job->state;
	uint64_t kills_before = state->detectors.oom.kills;

	mm_kills_read(&job->kill_source, &state->sample,
		      (struct mm_kill_handler){ handle_kill, job });
	record_counts(job);
	return state->detectors.oom.kills > kills_before;
}
