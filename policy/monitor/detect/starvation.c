#include "monitor/detect/starvation.h"

#include "host/held-files.h"
#include "monitor/state/findings.h"
#include "report/warnings.h"

#include <stdlib.h>

#define LOOK_LIMIT_MS 10000

static bool has_hit_own_limit(const struct mm_step *step)
{
	struct mm_events own = mm_reader_count(step->meter.reader, true);

	return own.high + own.max > 0;
}

static void tell(struct mm_job *job)
{
	struct mm_finding finding = mm_findings_new(job, MM_CACHE_STARVED);
	const struct mm_enforcer *enforcer = &job->state->enforcer;
	const struct mm_meter *meter = &job->state->meter;
	const struct mm_job_advice advice = mm_findings_advice(job, NULL);
	struct mm_bound bound = mm_findings_bound(job, NULL);

	for (const struct mm_step *step = job->steps; step; step = step->next) {
		if (step->phase == MM_STEP_RUNNING &&
		    mm_findings_bound(job, step).kind == MM_BOUND_STEP && has_hit_own_limit(step)) {
			bound = mm_findings_bound(job, step);
			enforcer = &step->enforcer;
			meter = &step->meter;
		}
	}
	if (enforcer->in_force.high_bytes < mm_min(bound.bytes, bound.request_bytes) &&
	    enforcer->spec.sizes[MM_KEY_HIGH].kind != MM_SIZE_UNSET) {
		bound.key = mm_keys.words[MM_KEY_HIGH];
		bound.is_share = false;
		bound.bytes = enforcer->in_force.high_bytes;
	}
	mm_explain_starvation(&job->state->starvation, &bound, mm_meter_recent(meter), &advice,
			      &finding);
	mm_findings_keep(job, &finding, MM_TELL_NOW);
}

static void enter_verdict(struct mm_job *job)
{
	const struct mm_starvation *starvation = &job->state->starvation;
	struct mm_node_record *record = &job->state->record;

	job->changed |= record->rereads != (starvation->verdict != MM_FED);
	record->rereads = starvation->verdict != MM_FED;
	if (starvation->verdict == MM_STARVED && record->files_bytes == MM_UNKNOWN) {
		record->files_bytes = starvation->files_bytes;
		tell(job);
	}
}

static int find_files(const void *argument)
{
	const struct mm_state *state = argument;
	struct mm_held_files held;

	if (mm_become(state->record.job.uid, state->gid, "") < 0)
		return EXIT_FAILURE;
	held = mm_held_files_find(state->enforcer.path);
	return mm_subprocess_reply(&held, sizeof(held));
}

static void weigh_files(struct mm_job *job, size_t subject, const struct mm_subprocess *subprocess)
{
	struct mm_held_files held;

	(void)subject;
	if (subprocess && mm_subprocess_read_reply(subprocess, &held, sizeof(held)))
		mm_starvation_note_files(&job->state->starvation, held);
	else
		job->state->starvation.has_looked = true;
	enter_verdict(job);
}

void mm_cache_check(struct mm_job *job)
{
	static const struct mm_worker_kind finding_files = { LOOK_LIMIT_MS, find_files, weigh_files,
							     false };
	struct mm_state *state = job->state;
	struct mm_starvation *starvation = &state->starvation;
	const struct mm_sample *sample = &state->meter.estimator.last;

	mm_starvation_note_sample(starvation, sample);
	if (!mm_starvation_is_possible(sample))
		return;
	mm_starvation_add(starvation, sample, mm_reader_stalled_ms(state->meter.reader),
			  mm_meter_latest(&state->meter).time_ms);
	enter_verdict(job);
	/* Ever more rarely: a job may stay in doubt for weeks. */
	if (starvation->is_slowed && starvation->verdict != MM_STARVED &&
	    sample->refaulted_bytes >= job->next_files_bytes) {
		job->next_files_bytes = sample->refaulted_bytes / 2 * 3;
		mm_worker_start(&job->workers, &finding_files, 0, state);
	}
}
