#include "monitor/detect/near-limit.h"

#include "base/text.h"
#include "monitor/detect/bound.h"
#include "monitor/detect/growth.h"

/* Without a signal to send, a need that saws up and down would only fill the output. */
#define MAX_SILENT_REARMS 1

/* The job's spec, with the `warn` and `signal` that the step sets. */
static struct mm_spec spec_of(const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	struct mm_spec spec = mm_sample_job_spec(job, step);

	/* The job's signal would reach every step, so one that has opted out turns it off. */
	for (const struct mm_step_sample *other = job->steps; other && !step; other = other->next)
		if (!*mm_sample_job_spec(job, other).signal.name)
			spec.signal = (struct mm_signal){ 0 };
	if (!step)
		return spec;
	/* A size in bytes was meant for the job's limit. */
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

/* A step's warning names the step, even where the limit is the job's. */
static struct mm_bound bound_of(const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	struct mm_bound bound = mm_bound_of(job, step);

	if (step) {
		MM_COPY(bound.step, step->record.step);
		bound.request_bytes = step->record.request_bytes;
	}
	return bound;
}

static bool gets_warning(const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	if (!step)
		return job->has_spec;
	if (!job->has_spec)
		return step->has_spec;
	return *step->spec.signal.name || step->spec.sizes[MM_KEY_WARN].kind != MM_SIZE_UNSET ||
	       step->limits.planned.max_bytes < job->limits.planned.max_bytes;
}

/* `auto` leaves a thin margin, which a usual run would pass. A loan leaves a wide one. */
static uint64_t warn_bytes(const struct mm_job_sample *job, const struct mm_spec *spec,
			   const struct mm_bound *bound, uint64_t request_bytes)
{
	const struct mm_size usual = { MM_SIZE_SHARE, job->usual_share };
	uint64_t bytes = mm_limits_warn_bytes(spec, bound->bytes, request_bytes);

	if (!bound->is_share || bound->bytes == MM_UNLIMITED ||
	    job->limits.loan.reserved_bytes > 0 || spec->sizes[MM_KEY_WARN].kind == MM_SIZE_BYTES)
		return bytes;
	return mm_max(bytes, mm_size_bytes(usual, bound->bytes));
}

static uint64_t level_bytes(const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	struct mm_spec spec = spec_of(job, step);
	struct mm_bound bound = bound_of(job, step);

	return warn_bytes(job, &spec, &bound, bound.request_bytes);
}

static uint64_t task_level_bytes(const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	struct mm_spec spec = spec_of(job, step);
	struct mm_bound bound = mm_bound_of_tasks(job, step);

	if (spec.sizes[MM_KEY_WARN].kind == MM_SIZE_BYTES)
		spec.sizes[MM_KEY_WARN].kind = MM_SIZE_UNSET;
	return warn_bytes(job, &spec, &bound, MM_UNKNOWN);
}

uint64_t mm_near_limit_threshold(const struct mm_near_limit_detector *detector,
				 const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	return detector->warned || !gets_warning(job, step) ? MM_UNLIMITED : level_bytes(job, step);
}

static void explain_warning(const struct mm_bound *bound, struct mm_level level,
			    struct mm_finding *finding)
{
	uint64_t limit_bytes = mm_known_or(bound->bytes, bound->request_bytes);

	mm_bound_enter(bound, level, finding);
	MM_FORMAT(finding->text, "warning: %s on %s is using %s",
		  mm_phrase_who(bound->step, bound->is_only_task ? MM_UNKNOWN : finding->rank).text,
		  finding->node, mm_size_human(finding->bytes).text);
	if (limit_bytes != MM_UNKNOWN && limit_bytes > 0)
		MM_APPEND(finding->text, ", %.0f%% of its %s of %s",
			  100 * (double)finding->bytes / (double)limit_bytes,
			  bound->bytes == MM_UNLIMITED ? "request" : "limit",
			  mm_size_human(limit_bytes).text);
	mm_finding_add(finding, "%s", mm_phrase_level(level).text);
}

/* A step may get two warnings, for its own limit and for a task's. Only the first signals. */
static void begin_warning(const struct mm_near_limit_detector *detector,
			  const struct mm_job_sample *job, const struct mm_step_sample *step,
			  struct mm_warning *warning)
{
	*warning = (struct mm_warning){ .finding = mm_sample_finding(job, MM_NEAR_LIMIT) };
	if (!detector->warned && !detector->task_warned)
		warning->signal = spec_of(job, step).signal;
}

bool mm_detect_near_limit(struct mm_near_limit_detector *detector, const struct mm_job_sample *job,
			  const struct mm_step_sample *step, struct mm_warning *warning)
{
	const struct mm_meter *meter = mm_sample_meter(job, step);
	struct mm_bound bound;

	if (meter->estimator.resident_need_bytes < mm_near_limit_threshold(detector, job, step))
		return false;
	begin_warning(detector, job, step, warning);
	detector->warned = true;
	bound = bound_of(job, step);
	explain_warning(&bound, mm_meter_latest(meter), &warning->finding);
	return true;
}

/* A task in which a process has been killed needs no warning any more. */
static const struct mm_task_sample *largest_unharmed_task(const struct mm_step_sample *step)
{
	const struct mm_task_sample *largest = NULL;

	for (size_t i = 0; i < step->known_tasks; i++) {
		const struct mm_task_sample *task = &step->tasks[i];

		if (task->kills.handled == 0 &&
		    (!largest || task->meter.estimator.resident_need_bytes >
					 largest->meter.estimator.resident_need_bytes))
			largest = task;
	}
	return largest;
}

bool mm_detect_task_near_limit(struct mm_near_limit_detector *detector,
			       const struct mm_job_sample *job, const struct mm_step_sample *step,
			       struct mm_warning *warning)
{
	const struct mm_task_sample *task;
	struct mm_growth growth;
	struct mm_bound bound;

	if (step->task_limit.max_bytes == MM_UNLIMITED || detector->task_warned)
		return false;
	task = largest_unharmed_task(step);
	if (!task || task->meter.estimator.resident_need_bytes < task_level_bytes(job, step))
		return false;
	bound = mm_bound_of_tasks(job, step);
	begin_warning(detector, job, step, warning);
	detector->task_warned = true;
	warning->finding.rank = task->rank;
	explain_warning(&bound, mm_meter_latest(&task->meter), &warning->finding);
	if (mm_growth_find(&task->meter.timeline, MM_AT_WARNING_OR_KILL, &growth))
		mm_growth_add_time_left(&growth, true, &warning->finding);
	return true;
}

static bool is_well_below(const struct mm_meter *meter, uint64_t level)
{
	return level != MM_UNLIMITED && meter->estimator.resident_need_bytes < level / 4 * 3;
}

bool mm_near_limit_rearm(struct mm_near_limit_detector *detector, const struct mm_job_sample *job,
			 const struct mm_step_sample *step)
{
	const struct mm_task_sample *task;

	if (!detector->warned && !detector->task_warned)
		return false;
	if (!*spec_of(job, step).signal.name &&
	    (detector->rearms >= MAX_SILENT_REARMS || job->kills.events.oom_kills > 0))
		return false;
	if (detector->warned && !is_well_below(mm_sample_meter(job, step), level_bytes(job, step)))
		return false;
	task = step && detector->task_warned ? largest_unharmed_task(step) : NULL;
	if (task && !is_well_below(&task->meter, task_level_bytes(job, step)))
		return false;
	*detector = (struct mm_near_limit_detector){ .rearms = detector->rearms + 1 };
	return true;
}

static void explain_high(const struct mm_bound *bound, struct mm_limits limits, bool lifted,
			 struct mm_level level, struct mm_finding *finding)
{
	bool is_request = limits.high_bytes == bound->request_bytes;

	mm_bound_enter(bound, level, finding);
	MM_FORMAT(finding->text, "%s on %s has reached its %s of %s; ",
		  mm_phrase_who(bound->step, MM_UNKNOWN).text, finding->node,
		  is_request ? "request" : "soft limit (high)",
		  mm_size_human(limits.high_bytes).text);
	if (!lifted)
		MM_APPEND(finding->text, "above that it runs very slowly: raise %s",
			  limits.high_bytes < bound->request_bytes ? "high" : "--mem");
	else if (limits.max_bytes == MM_UNLIMITED)
		MM_APPEND(finding->text, "it may go on");
	else
		MM_APPEND(finding->text, "it may go on up to %s",
			  mm_size_human(limits.max_bytes).text);
	mm_finding_add(finding, "that is its memory.high, which %s",
		       lifted ? "was lifted to keep full speed" : "this site does not lift");
}

struct mm_finding mm_near_limit_at_high(const struct mm_job_sample *job,
					const struct mm_step_sample *step)
{
	const struct mm_enforcer *limits = step ? &step->limits : &job->limits;
	struct mm_finding finding = mm_sample_finding(job, MM_NEAR_LIMIT);
	struct mm_bound bound = bound_of(job, step);

	explain_high(&bound, limits->planned, limits->lifted,
		     mm_meter_latest(mm_sample_meter(job, step)), &finding);
	return finding;
}
