#include "monitor/step-options.h"

#include "core/text.h"

#include <string.h>

/* With the site's settings broken, we cannot know which limits are allowed. */
static void drop_limits(const struct mm_job *job, const struct mm_step *step,
			const struct mm_message *start, struct mm_spec *spec)
{
	struct mm_error line;

	spec->model = MM_MODEL_OBSERVE;
	for (enum mm_key key = MM_KEY_MAX; key <= MM_KEY_TASK_MAX; key++)
		spec->sizes[key].kind = MM_SIZE_UNSET;
	mm_fail(&line, "measuring only, under Slurm's own limits, on %s: %s", start->node,
		job->site_error.text);
	if (start->node_index < 2)
		mm_step_send(step, MM_MESSAGE_PRINT, line.text);
}

static int check_spec(const struct mm_job *job, const struct mm_step *step,
		      const struct mm_message *start, const struct mm_enforcer *enforcer,
		      struct mm_spec *spec, struct mm_error *error)
{
	bool limits = mm_model_limits(spec->model);

	/* `run` has no other limits to fall back on. */
	if (limits && job->site.is_broken && !start->is_standalone) {
		drop_limits(job, step, start, spec);
		return 0;
	}
	if (start->is_resumed || spec->by_default)
		return 0;
	if (!start->is_standalone &&
	    (limits || !(job->state->sample.has_spec || start->is_implied)) &&
	    mm_rules_check(&enforcer->rules, spec, error) < 0)
		return -1;
	return limits ? mm_enforcer_check(enforcer, spec, error) : 0;
}

static bool kills_at_high(const struct mm_enforcer *enforcer)
{
	return enforcer->rules.at_high == MM_AT_HIGH_KILL &&
	       enforcer->spec.sizes[MM_KEY_HIGH].kind != MM_SIZE_UNSET;
}

/* The extern step applies the default without seeing the options in a job's environment. */
static bool overrides_default(const struct mm_state *state, const struct mm_message *start)
{
	return state->record.by_default && !state->launch.has_run_step && !start->by_default &&
	       !start->is_resumed && (*start->job_spec || strcmp(start->step, "batch") == 0);
}

/* MM_ENFORCE_LIFT puts Slurm's own limits back. */
static void drop_default(struct mm_state *state)
{
	state->sample.has_spec = state->record.by_default = state->record.kills_at_high = false;
	state->sample.limits.spec = (struct mm_spec){ .model = MM_MODEL_OFF };
	if (state->sample.limits.mode == MM_ENFORCE_LIMITS)
		state->sample.limits.mode = MM_ENFORCE_LIFT;
}

/* The first spec to arrive is kept, so no later step can loosen it. */
int mm_adopt_job_options(struct mm_job *job, const struct mm_step *step,
			 const struct mm_message *start, struct mm_error *error)
{
	struct mm_state *state = job->state;
	struct mm_spec spec;

	if (overrides_default(state, start))
		drop_default(state);
	/* A site default is ignored once some step has run without it. */
	if (state->sample.has_spec || !*start->job_spec || (start->by_default && state->started))
		return 0;
	if (mm_spec_parse(start->job_spec, &spec, error) < 0)
		return -1;
	spec.by_default = start->by_default;
	if (check_spec(job, step, start, &state->sample.limits, &spec, error) < 0)
		return -1;
	state->sample.has_spec = true;
	state->record.by_default = start->by_default;
	state->sample.limits.spec = spec;
	state->record.kills_at_high |= kills_at_high(&state->sample.limits);
	MM_COPY(state->submission.label, spec.history);
	if (mm_model_limits(spec.model))
		state->sample.limits.mode = MM_ENFORCE_LIMITS;
	state->record.from_start = !state->history_lost && !start->is_resumed;
	/* The cgroup will go with this step, and the allocation may go on. */
	if (start->role == MM_ROLE_OPEN_ENDED && !mm_cgroup_has_step(start->job_cgroup, "extern"))
		state->record.from_start = false;
	MM_COPY(state->record.job.model, mm_models.words[spec.model]);
	return 0;
}

int mm_adopt_step_options(struct mm_job *job, struct mm_step *step, const struct mm_message *start,
			  struct mm_error *error)
{
	struct mm_state *state = job->state;
	struct mm_enforcer *enforcer = &step->sample.limits;
	struct mm_spec spec = { .model = MM_MODEL_OFF };

	enforcer->outer_max_bytes = state->sample.limits.planned.max_bytes;
	if (*start->step_spec && (mm_spec_parse(start->step_spec, &spec, error) < 0 ||
				  check_spec(job, step, start, enforcer, &spec, error) < 0))
		return -1;
	if (!state->sample.has_spec && spec.model != MM_MODEL_OFF)
		MM_COPY(state->record.job.model, mm_models.words[spec.model]);
	step->sample.has_spec = spec.model != MM_MODEL_OFF;
	step->sample.spec = spec;
	step->sample.task_limit.kills_task =
		spec.oom == MM_OOM_TASK ||
		mm_sample_job_spec(&state->sample, &step->sample).oom == MM_OOM_TASK;
	if (mm_model_limits(spec.model)) {
		enforcer->spec = spec;
		enforcer->mode = MM_ENFORCE_LIMITS;
		state->record.kills_at_high |= kills_at_high(enforcer);
		/* Else the job's memory.high would throttle the step for ever. */
		if (state->sample.limits.mode == MM_ENFORCE_NOTHING)
			state->sample.limits.mode = MM_ENFORCE_LIFT;
	} else if (state->sample.limits.mode == MM_ENFORCE_LIMITS) {
		/* Only the job's memory.high should count, so lift the one Slurm set on the step.
		 */
		enforcer->mode = MM_ENFORCE_LIFT;
		enforcer->lifted = true;
	}
	return 0;
}
