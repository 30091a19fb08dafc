#include "monitor/check/kills.h"

#include "core/text.h"
#include "monitor/act/notify.h"
#include "monitor/act/signal.h"
#include "monitor/auto/retry.h"
#include "monitor/detect/growth.h"
#include "monitor/sample/read.h"
#include "monitor/state/snapshot.h"

static size_t list_kill(struct mm_job *job, struct mm_oom *oom)
{
	struct mm_state *state = job->state;
	bool has_new_cause = *oom->finding.remedy.kind;
	struct mm_finding growth;
	size_t index;

	/* If the attempt is stopped, the retry chooses the size. */
	if (has_new_cause && !state->record.stopped)
		mm_snapshot_advise(state, &oom->finding);
	index = mm_notify_add(job, &oom->finding, MM_PRINT_NOW);
	if (has_new_cause && oom->outgrew &&
	    mm_detect_growth(&state->sample, oom->step, &state->record, MM_AT_WARNING_OR_KILL,
			     &growth))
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
	MM_COPY(state->findings[*index].text, oom->finding.text);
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
	mm_retry_note_kill(job, step, &oom.bound);
	if (kill->logged && kill->logged->victim.pid != 0)
		mm_attribution_add_kill(&state->attribution, &kill->logged->victim);
	state->record.outgrew_share |= mm_bound_grows(&oom.bound);
	if (step)
		step->outgrew |= oom.outgrew;
	index = oom.is_listed ? list_kill(job, &oom) : count_kill(job, &oom);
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
