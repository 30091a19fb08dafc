#include "monitor/detect/near-limit.h"

#include "core/text.h"
#include "monitor/act/signal.h"
#include "monitor/detect/process-scan.h"
#include "monitor/detect/ranks.h"
#include "monitor/state/findings.h"

bool mm_watch_growth(const struct mm_watch *watch, const struct mm_meter *meter,
		     struct mm_growth *growth)
{
	return mm_growth_find(&meter->timeline, MM_AT_TROUBLE, growth) ||
	       mm_growth_find(&watch->climb.timeline, MM_AT_TROUBLE, growth);
}

static const struct mm_meter *meter_of(const struct mm_job *job, const struct mm_step *step)
{
	return step ? &step->meter : &job->state->meter;
}

/* The job's, but for what the step sets. A size in bytes was meant for the job's limit. */
static struct mm_spec spec_of(const struct mm_job *job, const struct mm_step *step)
{
	struct mm_spec spec = mm_job_spec_for(job, step);

	/* The job's signal goes to all its steps. */
	for (const struct mm_step *other = job->steps; other && !step; other = other->next)
		if (other->phase == MM_STEP_RUNNING && !*mm_job_spec_for(job, other).signal.name)
			spec.signal = (struct mm_signal){ 0 };
	if (!step)
		return spec;
	if (spec.sizes[MM_KEY_WARN].kind == MM_SIZE_BYTES)
		spec.sizes[MM_KEY_WARN].kind = MM_SIZE_UNSET;
	if (step->spec.never_warn || step->spec.sizes[MM_KEY_WARN].kind != MM_SIZE_UNSET) {
		spec.never_warn = step->spec.never_warn;
		spec.sizes[MM_KEY_WARN] = step->spec.sizes[MM_KEY_WARN];
	}
	if (*step->spec.signal.name) {
		spec.never_warn = false;
		spec.signal = step->spec.signal;
	}
	return spec;
}

/* A step is warned of by name, even where the limit is the job's. */
static struct mm_bound bound_of(const struct mm_job *job, const struct mm_step *step)
{
	struct mm_bound bound = mm_findings_bound(job, step);

	if (step) {
		MM_COPY(bound.step, step->record.step);
		bound.request_bytes = step->record.request_bytes;
	}
	return bound;
}

static bool is_watched(const struct mm_job *job, const struct mm_step *step)
{
	const struct mm_state *state = job->state;

	if (!step)
		return state->has_spec && !state->watch.warned;
	if (step->watch.warned || !(step->has_spec || state->has_spec))
		return false;
	return !state->has_spec || *step->spec.signal.name ||
	       step->spec.sizes[MM_KEY_WARN].kind != MM_SIZE_UNSET ||
	       step->enforcer.planned.max_bytes < state->enforcer.planned.max_bytes;
}

uint64_t mm_watch_mark(const struct mm_job *job, const struct mm_step *step)
{
	struct mm_spec spec;
	struct mm_bound bound;

	if (!is_watched(job, step))
		return MM_UNLIMITED;
	spec = spec_of(job, step);
	bound = bound_of(job, step);
	return mm_limits_warn_bytes(&spec, bound.bytes, bound.request_bytes);
}

static void explain_trend(struct mm_job *job, const struct mm_step *step,
			  struct mm_finding *finding)
{
	struct mm_grower grower;
	struct mm_growth growth;

	if (mm_watch_growth(step ? &step->watch : &job->state->watch, meter_of(job, step), &growth))
		mm_explain_time_left(&growth, finding);
	mm_ranks_read(job, step);
	if (mm_ranks_fastest(job, step, MM_AT_TROUBLE, &grower))
		mm_explain_fastest(&grower, finding);
}

/* The job's signal, which steps inherit, must not reach the same process twice. */
static bool is_signal_news(struct mm_job *job, struct mm_step *step, const struct mm_signal *signal)
{
	struct mm_watch *whole = &job->state->watch;
	bool is_news = !whole->signalled;

	if (step && *step->spec.signal.name)
		return true;
	for (const struct mm_step *other = job->steps; other && !step; other = other->next)
		is_news &= other->phase != MM_STEP_RUNNING || !other->watch.signalled;
	(step && !signal->batch_only ? &step->watch : whole)->signalled = true;
	return is_news;
}

/* A step may be warned twice: of its own limit, and of a task's. */
static void signal_once(struct mm_job *job, struct mm_step *step, const struct mm_signal *signal,
			size_t place)
{
	if (*signal->name && !(step && step->task_warned && step->watch.warned) &&
	    is_signal_news(job, step, signal))
		mm_order_signal(job, step, signal, place);
}

void mm_watch_check(struct mm_job *job, struct mm_step *step)
{
	const struct mm_meter *meter = meter_of(job, step);
	struct mm_finding finding;
	struct mm_bound bound;
	struct mm_spec spec;
	size_t place;

	if (meter->estimator.resident_need_bytes < mm_watch_mark(job, step))
		return;
	(step ? &step->watch : &job->state->watch)->warned = true;
	spec = spec_of(job, step);
	bound = bound_of(job, step);
	finding = mm_findings_new(job, MM_NEAR_LIMIT);
	mm_explain_warning(&bound, mm_meter_latest(meter), &finding);
	explain_trend(job, step, &finding);
	place = mm_findings_keep(job, &finding, MM_TELL_NOW);
	signal_once(job, step, &spec.signal, place);
	mm_census_look(job, step, place);
}

void mm_watch_check_tasks(struct mm_job *job, struct mm_step *step)
{
	const struct mm_task *largest = NULL;
	struct mm_finding finding;
	struct mm_growth growth;
	struct mm_bound bound;
	struct mm_spec spec;
	size_t place;

	if (step->task_max_bytes == MM_UNLIMITED || step->task_warned)
		return;
	/* A task that has been told of its kill needs no warning. */
	for (const struct mm_task *task = step->tasks; task < step->tasks + step->known_tasks;
	     task++)
		if (task->kills.accounted == 0 &&
		    (!largest || task->meter.estimator.resident_need_bytes >
					 largest->meter.estimator.resident_need_bytes))
			largest = task;
	if (!largest)
		return;
	spec = spec_of(job, step);
	if (spec.sizes[MM_KEY_WARN].kind == MM_SIZE_BYTES)
		spec.sizes[MM_KEY_WARN].kind = MM_SIZE_UNSET;
	if (largest->meter.estimator.resident_need_bytes <
	    mm_limits_warn_bytes(&spec, step->task_max_bytes, MM_UNKNOWN))
		return;
	step->task_warned = true;
	bound = mm_findings_task_bound(job, step);
	finding = mm_findings_new(job, MM_NEAR_LIMIT);
	finding.rank = largest->rank;
	mm_explain_warning(&bound, mm_meter_latest(&largest->meter), &finding);
	if (mm_growth_find(&largest->meter.timeline, MM_AT_TROUBLE, &growth))
		mm_explain_time_left(&growth, &finding);
	place = mm_findings_keep(job, &finding, MM_TELL_NOW);
	signal_once(job, step, &spec.signal, place);
}

void mm_watch_note_high(struct mm_job *job, const struct mm_step *step)
{
	const struct mm_enforcer *enforcer = step ? &step->enforcer : &job->state->enforcer;
	struct mm_finding finding = mm_findings_new(job, MM_NEAR_LIMIT);
	struct mm_bound bound = bound_of(job, step);

	mm_explain_high(&bound, enforcer->planned, enforcer->lifted,
			mm_meter_latest(meter_of(job, step)), &finding);
	explain_trend(job, step, &finding);
	mm_findings_keep(job, &finding, MM_TELL_NOW);
}
