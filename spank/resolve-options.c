#include "resolve-options.h"

#include "options.h"

#include "base/path.h"
#include "base/text.h"
#include "limits/spec.h"

#include <inttypes.h>
#include <slurm/slurm.h>
#include <string.h>

/* Longer than any valid value, so that a truncated one is still rejected. */
#define VALUE_SIZE (MM_FILENAME_MAX_LENGTH + 2)

struct choice {
	const char *values[MM_OPTION_COUNT];
	struct mm_spec spec;
	bool by_default;
	bool is_implied;
};

static const char *job_getenv(spank_t spank, const char *name, char value[VALUE_SIZE])
{
	spank_err_t result = spank_getenv(spank, name, value, VALUE_SIZE);

	return result == ESPANK_SUCCESS || result == ESPANK_NOSPACE ? value : NULL;
}

static void read_values(spank_t spank, bool is_batch, struct choice *job, struct choice *step)
{
	static char buffers[MM_OPTION_COUNT][VALUE_SIZE];
	/* sbatch sets that variable, and so does a job that may have submitted this one. */
	bool skipped_sbatch = is_batch && !job_getenv(spank, MM_FINAL_STEP_VARIABLE, buffers[0]);

	for (enum mm_option i = 0; i < MM_OPTION_COUNT; i++) {
		if (!is_batch) {
			job->values[i] = job_getenv(spank, mm_options[i].job_variable, buffers[i]);
			step->values[i] = mm_option_given(i);
		} else if (mm_option_given(i)) {
			job->values[i] = mm_option_given(i);
		} else {
			/* The only copy left by --export-file, or by --export=NONE in 22.05. */
			job->values[i] =
				job_getenv(spank, mm_options[i].inherited_variable, buffers[i]);
		}
		/* slurmrestd takes no plugin's options. */
		if (skipped_sbatch && !job->values[i])
			job->values[i] = job_getenv(spank, mm_options[i].job_variable, buffers[i]);
	}
}

/* A step from `srun --jobid` lacks the job's environment, so cannot tell if the job opted out. */
static bool comes_from_outside(spank_t spank, uint32_t step_id)
{
	char final_step[VALUE_SIZE];

	return step_id != 0 && step_id != SLURM_BATCH_SCRIPT && step_id != SLURM_INTERACTIVE_STEP &&
	       !job_getenv(spank, MM_FINAL_STEP_VARIABLE, final_step);
}

/* Returns true if the default overrode the user's `off`. */
static bool apply_default(const struct mm_site *site, struct choice *job)
{
	const char *given = job->values[MM_OPTION_MODEL];
	struct mm_error error;
	struct mm_spec spec;
	bool overruled = given && mm_spec_parse(given, &spec, &error) == 0 &&
			 spec.model == MM_MODEL_OFF &&
			 mm_rules_check(&site->rules, &spec, &error) < 0;

	job->by_default = (!given || overruled) && *site->default_spec;
	if (job->by_default)
		job->values[MM_OPTION_MODEL] = site->default_spec;
	return overruled && job->by_default;
}

/* Only the user's own settings count: the site's default just skips per-task limits there. */
static const char *word_needing_task_cgroups(const struct mm_site *site, const struct choice *job,
					     const struct choice *step)
{
	const struct choice *limiter = mm_model_limits(step->spec.model) ? step : job;

	if ((job->spec.oom == MM_OOM_TASK && !job->by_default) || step->spec.oom == MM_OOM_TASK)
		return "oom=task";
	if (limiter->by_default || site->is_broken || !mm_spec_limits_tasks(&limiter->spec))
		return NULL;
	return limiter->spec.model == MM_MODEL_PER_TASK ? "per-task" : "task-max";
}

/* Asking for a report or a file, and naming no model, means `observe`. */
static int parse_choice(struct choice *choice, bool may_imply_model, struct mm_error *error)
{
	const char **values = choice->values;
	enum mm_report_level level = MM_REPORT_NONE;

	for (enum mm_option i = 0; i < MM_OPTION_COUNT; i++)
		if (values[i] && mm_option_check(i, values[i], error) < 0)
			return -1;
	if (values[MM_OPTION_REPORT])
		mm_report_level_parse(values[MM_OPTION_REPORT], &level, error);
	choice->is_implied = may_imply_model && !values[MM_OPTION_MODEL] &&
			     (level != MM_REPORT_NONE || values[MM_OPTION_OUTPUT]);
	if (choice->is_implied)
		values[MM_OPTION_MODEL] = mm_models.words[MM_MODEL_OBSERVE];
	choice->spec = (struct mm_spec){ .model = MM_MODEL_OFF };
	return values[MM_OPTION_MODEL] ?
		       mm_spec_parse(values[MM_OPTION_MODEL], &choice->spec, error) :
		       0;
}

/* An srun outside a job passes its options as both the job's and the step's: drop the copies. */
static void drop_repeats(const struct choice *job, struct choice *step)
{
	const char *job_output = job->values[MM_OPTION_OUTPUT];
	const char *step_output = step->values[MM_OPTION_OUTPUT];

	if (!job->by_default && mm_spec_equal(&job->spec, &step->spec))
		step->values[MM_OPTION_MODEL] = NULL;
	if (job_output && step_output && strcmp(job_output, step_output) == 0)
		step->values[MM_OPTION_OUTPUT] = NULL;
}

/* Steps launched from this script or shell learn the job's options from its environment. */
static void export_to_steps(spank_t spank, uint64_t job_id, const struct choice *job)
{
	char final_step[24];

	MM_FORMAT(final_step, "%" PRIu64, job_id);
	for (enum mm_option i = 0; i < MM_OPTION_COUNT; i++) {
		if (job->spec.model != MM_MODEL_OFF && job->values[i] &&
		    !(i == MM_OPTION_MODEL && job->by_default))
			spank_setenv(spank, mm_options[i].job_variable, job->values[i], 1);
		else if (i == MM_OPTION_MODEL && job->values[i] && !job->by_default)
			spank_setenv(spank, mm_options[i].job_variable,
				     mm_models.words[MM_MODEL_OFF], 1);
		else
			spank_unsetenv(spank, mm_options[i].job_variable);
	}
	if (job->spec.model != MM_MODEL_OFF)
		spank_setenv(spank, MM_FINAL_STEP_VARIABLE, final_step, 1);
}

static void choose_role(spank_t spank, uint32_t step_id, bool job_asked, bool step_asked,
			struct mm_message *start)
{
	char final_step[VALUE_SIZE] = "";
	uint64_t script_job_id = start->job_id;
	bool is_script = step_id == SLURM_BATCH_SCRIPT || step_id == SLURM_INTERACTIVE_STEP;

	job_getenv(spank, MM_FINAL_STEP_VARIABLE, final_step);
	/* The later components of a heterogeneous job have no script, and see the first's id. */
	mm_parse_number(final_step, &script_job_id);
	if (!job_asked)
		start->role = step_asked ? MM_ROLE_STEP_ONLY : MM_ROLE_INNER;
	else if (is_script || (step_id == 0 && strcmp(final_step, MM_FINAL_STEP_THIS) == 0))
		start->role = MM_ROLE_FINAL;
	else if (strcmp(final_step, MM_FINAL_STEP_NONE) == 0 || script_job_id != start->job_id)
		start->role = MM_ROLE_OPEN_ENDED;
	start->is_lead = start->node_index == 0 && start->role != MM_ROLE_INNER;
}

static enum mm_report_level report_level(const struct choice *job, const struct choice *step,
					 enum mm_report_level level, bool asked)
{
	const char *typed = step->values[MM_OPTION_REPORT];

	if (!asked || (step->values[MM_OPTION_MODEL] && step->spec.model == MM_MODEL_OFF))
		return MM_REPORT_NONE;
	if (!typed)
		typed = job->values[MM_OPTION_REPORT];
	/* The site's report=none does not apply to users who choose a model themselves. */
	if (level == MM_REPORT_NONE && (!job->by_default || step->values[MM_OPTION_MODEL]))
		level = MM_REPORT_SUMMARY;
	if (typed)
		mm_report_level_parse(typed, &level, MM_LOG_ONLY);
	return level;
}

/* srun repeats its job's options, so only one that differs is the step's own. */
static bool has_own_report(const struct choice *job, const struct choice *step)
{
	const char *jobs = job->values[MM_OPTION_REPORT];
	const char *steps = step->values[MM_OPTION_REPORT];

	return steps && (!jobs || strcmp(jobs, steps) != 0);
}

int mm_resolve_options(spank_t spank, uint32_t step_id, const struct mm_site *site,
		       struct mm_resolved_options *resolved, struct mm_message *start,
		       struct mm_error *error)
{
	struct choice job = { 0 };
	struct choice step = { 0 };
	bool job_asked;
	bool step_asked;
	bool overruled = false;

	read_values(spank, step_id == SLURM_BATCH_SCRIPT, &job, &step);
	if (!site->may_opt_out || !comes_from_outside(spank, step_id))
		overruled = apply_default(site, &job);
	if (parse_choice(&job, true, error) < 0 ||
	    parse_choice(&step, !job.values[MM_OPTION_MODEL], error) < 0)
		return -1;
	drop_repeats(&job, &step);
	job_asked = job.spec.model != MM_MODEL_OFF;
	step_asked = step.values[MM_OPTION_MODEL] && step.spec.model != MM_MODEL_OFF;
	*resolved = (struct mm_resolved_options){
		.asked = job_asked || step_asked,
		.sets_limits = !site->is_broken && (mm_model_limits(job.spec.model) ||
						    mm_model_limits(step.spec.model)),
		.profiles = mm_spec_profiles(&job.spec, &step.spec),
		.may_not_opt_out = overruled,
		.needs_task_cgroups = word_needing_task_cgroups(site, &job, &step),
	};

	choose_role(spank, step_id, job_asked, step_asked, start);
	if (job.spec.signal.batch_only && !job.by_default && step_id == 0 &&
	    start->role == MM_ROLE_FINAL)
		return mm_fail(
			error,
			"signal=B:%s is for a batch script, and this job has none; leave out B:",
			job.spec.signal.name);
	start->report_level = report_level(&job, &step, site->report_level, resolved->asked);
	start->job_prints_summary = report_level(&job, &(struct choice){ 0 }, site->report_level,
						 job_asked) != MM_REPORT_NONE;
	start->reports_step = step_asked || has_own_report(&job, &step);
	start->job_spec = job_asked ? job.values[MM_OPTION_MODEL] : NULL;
	start->by_default = job.by_default;
	start->is_implied = job.is_implied || step.is_implied;
	start->step_spec = step_asked ? step.values[MM_OPTION_MODEL] : NULL;
	/* One node writes each file: under salloc, the first node of the first step. */
	if (job_asked && start->is_lead && (start->role == MM_ROLE_FINAL || step_id == 0))
		start->job_output = job.values[MM_OPTION_OUTPUT];
	if (resolved->asked && start->node_index == 0)
		start->step_output = step.values[MM_OPTION_OUTPUT];
	if (step_id == SLURM_BATCH_SCRIPT || step_id == SLURM_INTERACTIVE_STEP)
		export_to_steps(spank, start->job_id, &job);
	return 0;
}

bool mm_resolve_extern_options(const char *model, const struct mm_site *site,
			       struct mm_message *start, bool *sets_limits)
{
	struct choice job = { .values[MM_OPTION_MODEL] = *model ? model : NULL };
	struct mm_error reported_by_other_steps;

	apply_default(site, &job);
	if (parse_choice(&job, false, &reported_by_other_steps) < 0 ||
	    job.spec.model == MM_MODEL_OFF)
		return false;
	start->job_spec = job.values[MM_OPTION_MODEL];
	start->by_default = job.by_default;
	*sets_limits = mm_model_limits(job.spec.model);
	return true;
}
