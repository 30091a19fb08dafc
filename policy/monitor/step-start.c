#include "monitor/step-start.h"

#include "base/path.h"
#include "base/text.h"
#include "monitor/borrow/loan.h"
#include "monitor/check/processes.h"
#include "monitor/check/profile.h"
#include "monitor/check/take-back.h"
#include "monitor/limits/own-tree.h"
#include "monitor/retry/start.h"
#include "monitor/retry/stop.h"
#include "monitor/sample/read.h"
#include "monitor/tick.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

void mm_resize_job(struct mm_job *job, uint64_t request_bytes)
{
	struct mm_node_record *record = &job->state->record;
	struct mm_job_sample *sample = &job->state->sample;

	if (request_bytes == 0 || request_bytes >= record->request_bytes)
		return;
	record->request_bytes = request_bytes;
	/* The new request is for the node, however the first was given. */
	record->request_per_cpu_bytes = record->request_per_gpu_bytes = MM_UNKNOWN;
	record->floor_bytes = record->floor_bytes == MM_UNKNOWN ?
				      MM_UNKNOWN :
				      mm_min(record->floor_bytes, request_bytes);
	/* The user has named a size, so that is the limit too. */
	record->loan_bytes = 0;
	mm_enforcer_end_loan(&sample->limits, request_bytes);
	for (struct mm_step_sample *step = sample->steps; step; step = step->next) {
		step->record.request_bytes = mm_min(step->record.request_bytes, request_bytes);
		mm_enforcer_end_loan(&step->limits, step->record.request_bytes);
	}
	job->needs_save = true;
	job->next_enforce_ms = job->next_tick_ms = 0;
}

/* With the site's settings broken, we cannot know which limits are allowed. */
static void drop_limits(const struct mm_job *job, const struct mm_step *step,
			const struct mm_message *start, struct mm_spec *spec)
{
	struct mm_error line;

	spec->model = MM_MODEL_OBSERVE;
	for (enum mm_key key = MM_KEY_MAX; key <= MM_KEY_TASK_MAX; key++)
		spec->sizes[key].kind = MM_SIZE_UNSET;
	MM_FORMAT(line.text, "measuring only, under Slurm's own limits, on %s: %s", start->node,
		  job->site_error.text);
	mm_scrub(line.text);
	mm_log(MM_LOG_DEBUG, "%s", line.text);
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

/*
 * These two fail if the user's option does not fit. The first spec to arrive is kept, so no later
 * step can loosen it.
 */
static int adopt_job_options(struct mm_job *job, const struct mm_step *step,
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
	mm_site_complete_spec(&job->site, &spec);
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

static int adopt_step_options(struct mm_job *job, struct mm_step *step,
			      const struct mm_message *start, struct mm_error *error)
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
		/* Only the job's memory.high should count, so lift Slurm's on the step. */
		enforcer->mode = MM_ENFORCE_LIFT;
		enforcer->lifted = true;
	}
	return 0;
}

/* There is no Slurm to ask for these. */
static void describe_standalone_job(struct mm_state *state, const struct mm_message *start)
{
	struct mm_job_facts *facts = &state->record.job;

	state->launch.is_standalone = true;
	facts->node_count = 1;
	facts->restart_count = 0;
	facts->scheduled_time = state->record.start_time;
	MM_COPY(facts->job_name, start->text);
	mm_scrub(facts->job_name);
}

static bool is_extern(const struct mm_message *start)
{
	return strcmp(start->step, "extern") == 0;
}

static int describe_job(struct mm_state *state, const struct mm_message *start,
			struct mm_error *error)
{
	struct mm_node_record *record = &state->record;

	MM_COPY(record->job.cluster, start->cluster);
	record->job.job_id = start->job_id;
	mm_log_set_job(start->job_id, MM_UNKNOWN);
	if (start->is_resumed)
		mm_log(MM_LOG_WARNING, "the monitor died, and its figures are lost; a new one "
				       "measures the rest of the job");
	record->job.uid = start->uid;
	MM_COPY(record->name, start->node);
	MM_COPY(record->release, PACKAGE_VERSION);
	record->start_time = (uint64_t)time(NULL);
	record->request_bytes = start->job_request_bytes;
	MM_COPY(state->sample.node, start->node);
	state->launch.gid = start->gid;
	MM_COPY(state->launch.squeue, start->squeue);
	if (start->is_standalone)
		describe_standalone_job(state, start);
	return mm_cgroup_id(start->job_cgroup, &record->cgroup_id, error);
}

/* From the first step that has the job's environment. */
static void describe_submission(struct mm_state *state, const struct mm_message *start)
{
	struct mm_node_record *record = &state->record;

	if (start->request_per_cpu_bytes > 0 &&
	    record->request_bytes % start->request_per_cpu_bytes == 0)
		record->request_per_cpu_bytes = start->request_per_cpu_bytes;
	if (start->request_per_gpu_bytes > 0 &&
	    record->request_bytes % start->request_per_gpu_bytes == 0)
		record->request_per_gpu_bytes = start->request_per_gpu_bytes;
	MM_COPY(state->submit_directory, start->submit_directory);
	MM_COPY(state->arguments, start->arguments);
	state->launch.has_script = strcmp(start->step, "batch") == 0;
	mm_path_resolve("", start->directory, state->submission.directory);
	if (state->launch.has_script && *start->script)
		mm_path_resolve(start->submit_directory, start->script, state->submission.script);
}

static int open_job(struct mm_job *job, const struct mm_message *start, struct mm_error *error)
{
	struct mm_state *state = job->state;

	if (job->base) {
		if (mm_own_tree_add_step(job->base, start->origin, start->cgroup, error) < 0)
			return -1;
		MM_COPY(state->launch.origin, start->origin);
	}
	if (!state->started && describe_job(state, start, error) < 0)
		return -1;
	if (!state->launch.has_run_step)
		describe_submission(state, start);
	if (mm_job_is_open(job)) {
		mm_resize_job(job, start->job_request_bytes);
		mm_tick(job, MM_TICK_ROUTINE);
		return 0;
	}
	if (!state->started) {
		mm_enforcer_init(&state->sample.limits, start->job_cgroup, start->job_request_bytes,
				 job->site.rules);
		if (start->outer_max_bytes > 0)
			state->sample.limits.outer_max_bytes = start->outer_max_bytes;
	} else if (job->base) {
		/* We thought that the job was over, but had not yet removed its cgroup. */
		job->over = false;
		state->record.end_time = MM_UNKNOWN;
	}
	return mm_tick_first(job, error);
}

static int enforce(struct mm_enforcer *limits, const struct mm_meter *meter, struct mm_error *error)
{
	return mm_enforce(limits, meter->reader, &meter->estimator, error);
}

/* Each limit is enforced twice: to learn what Slurm has just written, and then to set ours. */
static enum mm_message_type set_up(struct mm_job *job, struct mm_step *step,
				   const struct mm_message *start, struct mm_error *error)
{
	struct mm_job_sample *job_sample = &job->state->sample;
	struct mm_step_sample *sample = &step->sample;

	if (open_job(job, start, error) < 0 ||
	    enforce(&job_sample->limits, &job_sample->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	if (adopt_job_options(job, step, start, error) < 0)
		return MM_MESSAGE_REFUSED;
	/* VSizeFactor holds the tasks to the allocation, whatever the cgroup allows. */
	step->can_borrow = start->can_borrow && start->vsize_factor == 0;
	mm_loan_begin_for_step(job, step, start);
	if (enforce(&job_sample->limits, &job_sample->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	if (is_extern(start))
		return MM_MESSAGE_STARTED;
	if (mm_step_open(step, job_sample, start, error) < 0 ||
	    enforce(&sample->limits, &sample->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	mm_loan_extend_to_step(job->state, step, start);
	if (adopt_step_options(job, step, start, error) < 0)
		return MM_MESSAGE_REFUSED;
	if (step->is_resumed)
		mm_step_flags_restore(&job->state->step_flags, step);
	mm_read_step(job_sample, sample, false);
	if (enforce(&sample->limits, &sample->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	/* A script or a shell starts the tasks, and is not one of them. */
	if (!mm_sample_is_script(sample))
		mm_task_limit_plan(&sample->task_limit, &job_sample->limits, &sample->limits,
				   sample->record.task_count);
	return MM_MESSAGE_STARTED;
}

/* The extern step never counts as running: other nodes would wait for it to report. */
static void run_step(struct mm_job *job, struct mm_step *step, const struct mm_message *start)
{
	struct mm_state *state = job->state;

	if (state->sample.limits.mode == MM_ENFORCE_LIMITS)
		mm_cgroup_unthrottle_extern(state->sample.limits.path);
	/* The stored record must stop saying that nothing runs here. */
	job->needs_save |= !mm_job_has_running_step(job);
	state->started = true;
	state->launch.is_first_node |= is_extern(start) && start->node_index == 0;
	if (is_extern(start))
		return;
	mm_step_set_phase(step, MM_STEP_RUNNING);
	mm_state_raise_floor(state, &step->sample, start);
	state->launch.has_run_step = true;
	state->launch.has_final_step |= step->role == MM_ROLE_FINAL;
	state->launch.describes_job |= start->describes_job && !start->is_resumed;
	state->launch.led_first_step |= start->is_lead && strcmp(start->step, "0") == 0;
	state->launch.is_lead |= start->is_lead != 0;
	if (*start->job_output)
		mm_output_set(&state->output, start->job_output, start);
}

/* Whether slurmstepd must hold the tasks until we have set up their cgroups. */
static bool holds_tasks(const struct mm_job *job, const struct mm_task_limit *limit)
{
	return job->base || limit->kills_task || limit->max_bytes != MM_UNLIMITED;
}

void mm_start_step(struct mm_job *job, struct mm_step *step, const struct mm_message *start)
{
	struct mm_error error = job->error;
	struct mm_message answer = { .type = job->state ? set_up(job, step, start, &error) :
							  MM_MESSAGE_UNABLE };

	if (answer.type != MM_MESSAGE_STARTED) {
		mm_step_send(step, (enum mm_message_type)answer.type, error.text);
		mm_step_set_phase(step, MM_STEP_DONE);
		return;
	}
	mm_loan_end_launch(job, step);
	answer.holds_tasks = holds_tasks(job, &step->sample.task_limit);
	answer.may_borrow = mm_state_may_borrow(job->state);
	if (!is_extern(start)) {
		MM_COPY(job->groups, start->groups);
		mm_sizers_watch_step(job, start);
		mm_profile_start_step(job, step);
	}
	/* First: if we die just after the answer, the next monitor must keep this state. */
	run_step(job, step, start);
	mm_retry_answer_start(job, step, start, &answer);
}

/* Name the task's cgroup. In a tree of our own, move a task that has yet to run into it. */
static int place_task(const struct mm_job *job, const struct mm_step *step,
		      const struct mm_message *task, char cgroup[MM_CGROUP_PATH_SIZE],
		      struct mm_error *error)
{
	if (!job->base) {
		mm_format(cgroup, MM_CGROUP_PATH_SIZE, "%s", task->cgroup);
		return 0;
	}
	mm_format(cgroup, MM_CGROUP_PATH_SIZE, "%s/task_%" PRIu64, step->sample.limits.path,
		  task->rank);
	if (task->pid == 0)
		return 0;
	return mm_own_tree_add_task(job->base, job->state->launch.origin, cgroup, (pid_t)task->pid,
				    error);
}

void mm_start_task(struct mm_job *job, struct mm_step *step, const struct mm_message *task)
{
	struct mm_state *state = job->state;
	char cgroup[MM_CGROUP_PATH_SIZE];
	struct mm_error error;
	struct mm_error line;
	bool placed = place_task(job, step, task, cgroup, &error) == 0;

	if ((state->launch.is_standalone || mm_sample_is_script(&step->sample)) && task->pid != 0)
		state->launch.command_pid = task->pid;
	if (step->role == MM_ROLE_FINAL && !step->is_resumed && step->sample.known_tasks == 0)
		job->quick_end.task_pid = task->pid;
	if (placed)
		mm_sizers_watch_task(job, step, cgroup);
	else
		state->record.from_start = false;
	if (!placed && state->launch.is_standalone) {
		mm_message_send(step->fd, &(struct mm_message){ .type = MM_MESSAGE_TASKS_READY,
								.failed = true,
								.text = error.text });
		mm_step_set_phase(step, MM_STEP_DONE);
		return;
	}
	if ((mm_step_add_task(step, task->rank, placed ? cgroup : "", &error) < 0 || !placed) &&
	    !step->reported_task_error) {
		step->reported_task_error = true;
		MM_FORMAT(line.text, "%s on %s runs without its %s: %s",
			  mm_phrase_who(step->sample.record.step,
					step->sample.has_one_task ? MM_UNKNOWN : task->rank)
				  .text,
			  state->record.name,
			  placed ? "own limit or oom=task" : "limits, and unmeasured", error.text);
		mm_scrub(line.text);
		mm_log(MM_LOG_WARNING, "%s", line.text);
		if (step->node_index < 2)
			mm_step_send(step, MM_MESSAGE_PRINT, line.text);
	}
	if (placed)
		mm_stop_prepare_task(state, step, cgroup);
	if (step->sample.known_tasks == step->sample.record.task_count)
		mm_step_send(step, MM_MESSAGE_TASKS_READY, NULL);
}
