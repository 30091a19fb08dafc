#include "monitor/cache.h"

#include "monitor/findings.h"
#include "report/warnings.h"

static bool has_hit_own_limit(const struct mm_step *step)
{
	struct mm_events own = mm_gauge_count(step->meter.gauge, true);

	return own.high + own.max > 0;
}

static void tell(struct mm_job *job)
{
	struct mm_finding finding = mm_findings_new(job, MM_CACHE_STARVED);
	const struct mm_governor *governor = &job->state->governor;
	const struct mm_meter *meter = &job->state->meter;
	struct mm_bound bound = mm_findings_bound(job, NULL);

	for (const struct mm_step *step = job->steps; step; step = step->next) {
		if (step->phase == MM_STEP_RUNNING &&
		    mm_findings_bound(job, step).kind == MM_BOUND_STEP && has_hit_own_limit(step)) {
			bound = mm_findings_bound(job, step);
			governor = &step->governor;
			meter = &step->meter;
		}
	}
	if (governor->in_force.high_bytes < mm_min(bound.bytes, bound.request_bytes) &&
	    governor->spec.sizes[MM_KEY_HIGH].kind != MM_SIZE_UNSET) {
		bound.key = mm_keys.words[MM_KEY_HIGH];
		bound.bytes = governor->in_force.high_bytes;
	}
	mm_explain_starvation(&job->state->starvation, &bound, mm_meter_recent(meter), &finding);
	mm_findings_keep(job, &finding, MM_TELL_NOW);
}

void mm_cache_check(struct mm_job *job)
{
	struct mm_state *state = job->state;
	struct mm_starvation *starvation = &state->starvation;
	const struct mm_sample *sample = &state->meter.estimator.last;
	enum mm_hunger before = starvation->verdict;

	if (!mm_starvation_is_possible(sample))
		return;
	mm_starvation_add(starvation, sample, mm_gauge_stalled_ms(state->meter.gauge),
			  mm_meter_latest(&state->meter).time_ms);
	job->changed |= starvation->verdict != before;
	state->record.rereads = starvation->verdict != MM_FED;
	if (starvation->verdict == MM_STARVED && before != MM_STARVED) {
		state->record.files_bytes = starvation->files_bytes;
		tell(job);
	}
}
