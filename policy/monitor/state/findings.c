#include "monitor/state/findings.h"

#include "core/text.h"
#include "host/clock.h"

/* With these, a place is always left for `leftover-shm`, which is added on filing. */
static const struct {
	const char *kind;
	size_t most;
} quotas[] = { { MM_OOM, MM_MOST_OOM_FINDINGS },
	       { MM_NEAR_LIMIT, 5 },
	       { MM_GROWTH, 3 },
	       { MM_CACHE_STARVED, 1 } };

struct mm_finding mm_findings_new(const struct mm_job *job, const char *kind)
{
	struct mm_finding finding = mm_finding_blank(kind, job->state->record.name);

	finding.elapsed_ms = mm_sub_sat(mm_now_ms(), job->state->meter.origin_ms);
	return finding;
}

static bool has_room(const struct mm_node_record *record, const struct mm_finding *finding)
{
	size_t count = 0;

	for (size_t i = 0; i < record->finding_count; i++)
		count += mm_finding_is(&record->findings[i], finding->kind);
	/* The job's own lift and warning must find room after any number of steps'. */
	if (mm_finding_is(finding, MM_NEAR_LIMIT) && *finding->step)
		count += 2;
	for (size_t i = 0; i < MM_COUNT(quotas); i++)
		if (mm_finding_is(finding, quotas[i].kind))
			return count < quotas[i].most;
	return false;
}

static void owe(struct mm_job *job, size_t place)
{
	job->state->voice.pending[place] = true;
	mm_hold_renew(job);
}

size_t mm_findings_keep(struct mm_job *job, const struct mm_finding *finding,
			enum mm_urgency urgency)
{
	struct mm_state *state = job->state;
	size_t place = state->record.finding_count;

	if (!has_room(&state->record, finding))
		return MM_MAX_FINDINGS;
	mm_node_record_add_finding(&state->record, finding);
	if (urgency == MM_TELL_NOW)
		owe(job, place);
	job->changed = true;
	return place;
}

struct mm_finding *mm_findings_amend(struct mm_job *job, size_t place)
{
	if (place >= job->state->record.finding_count)
		return NULL;
	owe(job, place);
	job->changed = true;
	return &job->state->findings[place];
}

struct mm_job_advice mm_findings_advice(struct mm_job *job, const struct mm_finding *kill)
{
	struct mm_job_advice advice = { .bytes = MM_UNKNOWN, .unit_bytes = MM_UNKNOWN };
	struct mm_node_record record;

	if (mm_job_snapshot(job, &record) < 0)
		return advice;
	if (kill) {
		mm_node_record_add_finding(&record, kill);
		record.ran_out = true;
		record.node_oom_kills = 0;
	}
	advice = mm_job_record_of(&record).advice;
	mm_node_record_release(&record);
	return advice;
}

struct mm_bound mm_findings_bound(const struct mm_job *job, const struct mm_step *step)
{
	const struct mm_enforcer *enforcer = &job->state->enforcer;
	struct mm_bound bound = { .kind = MM_BOUND_JOB };

	if (step && step->enforcer.planned.max_bytes < enforcer->planned.max_bytes) {
		enforcer = &step->enforcer;
		bound.kind = MM_BOUND_STEP;
		MM_COPY(bound.step, step->record.step);
	}
	bound.bytes = enforcer->planned.max_bytes;
	bound.request_bytes = enforcer->request_bytes;
	bound.is_imposed = bound.kind == MM_BOUND_JOB &&
			   enforcer->outer_max_bytes != MM_UNLIMITED &&
			   bound.bytes + MM_MIB > enforcer->outer_max_bytes;
	if (enforcer->spec.sizes[MM_KEY_MAX].kind != MM_SIZE_UNSET &&
	    bound.bytes < bound.request_bytes)
		bound.key = mm_keys.words[MM_KEY_MAX];
	if (enforcer->spec.sizes[MM_KEY_HIGH].kind != MM_SIZE_UNSET &&
	    enforcer->rules.at_high == MM_AT_HIGH_KILL && bound.bytes < bound.request_bytes)
		bound.key = mm_keys.words[MM_KEY_HIGH];
	/* Without the job's option, it is the step that is advised. */
	if (bound.kind == MM_BOUND_JOB ||
	    (step && !step->record.own_request && job->state->has_spec))
		bound.is_share =
			!bound.key || mm_limits_pool_ratio(&enforcer->spec, &enforcer->rules) > 0;
	return bound;
}

struct mm_bound mm_findings_task_bound(const struct mm_job *job, const struct mm_step *step)
{
	struct mm_bound bound = {
		.kind = MM_BOUND_TASK,
		.bytes = step->task_max_bytes,
		.request_bytes = mm_findings_bound(job, step).bytes,
		.is_share = step->task_ratio > 0 && job->state->has_spec &&
			    (step->task_ratio_is_jobs || mm_findings_bound(job, step).is_share),
		.key = step->task_max_by_default ? "--mem-model=per-task,task-max" : "task-max"
	};

	MM_COPY(bound.step, step->record.step);
	return bound;
}
