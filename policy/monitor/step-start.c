#include "monitor/step-start.h"

#include "core/text.h"
#include "monitor/limits/own-tree.h"

#include <string.h>
#include <time.h>

/* What a lead node would ask Slurm. */
static void meet_standalone_job(struct mm_state *state, const struct mm_message *start)
{
	struct mm_job_facts *facts = &state->record.job;

	state->is_standalone = true;
	facts->node_count = 1;
	facts->restart_count = 0;
	facts->scheduled_time = state->record.start_time;
	MM_COPY(facts->job_name, start->text);
	mm_scrub(facts->job_name);
}

static int meet_job(struct mm_job *job, const struct mm_message *start, struct mm_error *error)
{
	struct mm_state *state = job->state;
	struct mm_node_record *record = &state->record;

	if (!state->started) {
		MM_COPY(record->job.cluster, start->cluster);
		record->job.job_id = start->job_id;
		record->job.uid = start->uid;
		MM_COPY(record->name, start->node);
		MM_COPY(record->release, PACKAGE_VERSION);
		record->start_time = (uint64_t)time(NULL);
		record->request_bytes = start->job_request_bytes;
		if (start->request_per_cpu_bytes > 0 &&
		    record->request_bytes % start->request_per_cpu_bytes == 0)
			record->request_per_cpu_bytes = start->request_per_cpu_bytes;
		if (start->request_per_gpu_bytes > 0 &&
		    record->request_bytes % start->request_per_gpu_bytes == 0)
			record->request_per_gpu_bytes = start->request_per_gpu_bytes;
		state->has_script = strcmp(start->step, "batch") == 0;
		MM_COPY(state->submit_directory, start->submit_directory);
		MM_COPY(state->arguments, start->arguments);
		state->gid = start->gid;
		MM_COPY(state->squeue, start->squeue);
		if (start->is_standalone)
			meet_standalone_job(state, start);
		if (mm_cgroup_id(start->job_cgroup, &record->cgroup_id, error) < 0)
			return -1;
	}
	if (mm_job_is_open(job)) {
		mm_job_tick(job, MM_TICK_ROUTINE);
		return 0;
	}
	if (!state->started) {
		mm_enforcer_init(&state->enforcer, start->job_cgroup, start->job_request_bytes,
				 job->site.rules);
		if (start->outer_max_bytes > 0)
			state->enforcer.outer_max_bytes = start->outer_max_bytes;
	} else if (job->base) {
		/* We took the job for over, and had not yet removed its cgroup. */
		job->over = false;
		record->end_time = MM_UNKNOWN;
	}
	return mm_job_open(job, error);
}

/* Only the site's file could say which limits are right. */
static void drop_limits(const struct mm_job *job, const struct mm_step *step,
			const struct mm_message *start, struct mm_spec *spec)
{
	struct mm_error line;

	spec->model = MM_MODEL_OBSERVE;
	for (enum mm_key key = MM_KEY_MAX; key <= MM_KEY_TASK_MAX; key++)
		spec->sizes[key].kind = MM_SIZE_UNSET;
	mm_fail(&line, "measuring only, under Slurm's own limits, on %s: %s", start->node,
		job->site_fault.text);
	if (start->node_index < 2)
		mm_step_send(step, MM_MESSAGE_SAY, line.text);
}

static int fit_spec(const struct mm_job *job, const struct mm_step *step,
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
	if (!start->is_standalone && (limits || !(job->state->has_spec || start->is_implied)) &&
	    mm_rules_check(&enforcer->rules, spec, error) < 0)
		return -1;
	return limits ? mm_enforcer_check(enforcer, spec, error) : 0;
}

/* The first spec to arrive stands, so no later step can loosen it. */
static int adopt_job_spec(struct mm_job *job, const struct mm_step *step,
			  const struct mm_message *start, struct mm_error *error)
{
	struct mm_state *state = job->state;
	struct mm_spec spec;

	/* Nor may a default come late, to a job of which only some steps were watched. */
	if (state->has_spec || !*start->job_spec || (start->by_default && state->started))
		return 0;
	if (mm_spec_parse(start->job_spec, &spec, error) < 0)
		return -1;
	spec.by_default = start->by_default;
	if (fit_spec(job, step, start, &state->enforcer, &spec, error) < 0)
		return -1;
	state->has_spec = true;
	state->record.by_default = start->by_default;
	state->enforcer.spec = spec;
	MM_COPY(state->submission.label, spec.history);
	if (mm_model_limits(spec.model))
		state->enforcer.authority = MM_SET_LIMITS;
	state->record.from_start = !state->history_lost && !start->is_resumed;
	/* The cgroup will go with this step, and the allocation may go on. */
	if (start->role == MM_ROLE_OPEN_ENDED && !mm_cgroup_has_step(start->job_cgroup, "extern"))
		state->record.from_start = false;
	MM_COPY(state->record.job.model, mm_models.words[spec.model]);
	return 0;
}

static int adopt_step_spec(struct mm_job *job, struct mm_step *step, const struct mm_message *start,
			   struct mm_error *error)
{
	struct mm_state *state = job->state;
	struct mm_enforcer *enforcer = &step->enforcer;
	struct mm_spec spec = { .model = MM_MODEL_OFF };

	enforcer->outer_max_bytes = state->enforcer.planned.max_bytes;
	if (*start->step_spec && (mm_spec_parse(start->step_spec, &spec, error) < 0 ||
				  fit_spec(job, step, start, enforcer, &spec, error) < 0))
		return -1;
	if (!state->has_spec && spec.model != MM_MODEL_OFF)
		MM_COPY(state->record.job.model, mm_models.words[spec.model]);
	step->has_spec = spec.model != MM_MODEL_OFF;
	step->spec = spec;
	step->kills_tasks =
		spec.oom == MM_OOM_TASK || mm_job_spec_for(job, step).oom == MM_OOM_TASK;
	if (mm_model_limits(spec.model)) {
		enforcer->spec = spec;
		enforcer->authority = MM_SET_LIMITS;
		/* Else the step would crawl at its job's memory.high. */
		if (state->enforcer.authority == MM_HANDS_OFF)
			state->enforcer.authority = MM_LIFT_ONLY;
	} else if (state->enforcer.authority == MM_SET_LIMITS) {
		/* The pool has one memory.high, the job's; Slurm has set another on the step. */
		enforcer->authority = MM_LIFT_ONLY;
		enforcer->lifted = true;
	}
	return 0;
}

/* A script or a shell starts the tasks, and is not one of them. */
static void plan_tasks(const struct mm_state *state, struct mm_step *step)
{
	const struct mm_enforcer *owner =
		step->enforcer.authority == MM_SET_LIMITS ? &step->enforcer : &state->enforcer;
	const struct mm_pool pool = {
		.request_bytes = step->record.request_bytes,
		.max_bytes =
			mm_min(step->enforcer.planned.max_bytes, state->enforcer.planned.max_bytes),
		.task_count = mm_max(step->record.task_count, 1),
	};

	step->task_max_bytes =
		mm_step_is_script(step) ?
			MM_UNLIMITED :
			mm_limits_task_bytes(&owner->spec, owner->request_bytes, pool);
	step->task_max_by_default = owner->spec.by_default;
	if (step->task_max_bytes == MM_UNLIMITED)
		return;
	if (owner->spec.sizes[MM_KEY_TASK_MAX].kind == MM_SIZE_UNSET ||
	    (owner->spec.by_default &&
	     step->task_max_bytes == pool.request_bytes / pool.task_count)) {
		double pool_ratio = mm_limits_pool_ratio(&step->enforcer.spec, &owner->rules);

		step->task_ratio = (double)pool.task_count * (pool_ratio > 0 ? pool_ratio : 1);
		step->job_ratio = (double)pool.task_count *
				  mm_limits_pool_ratio(&state->enforcer.spec, &owner->rules);
	} else {
		step->task_ratio = mm_limits_share_ratio(owner->spec.sizes[MM_KEY_TASK_MAX]);
		step->task_ratio_is_jobs = owner == &state->enforcer;
	}
}

static enum mm_message_type decide(struct mm_job *job, struct mm_step *step,
				   const struct mm_message *start, struct mm_error *error)
{
	struct mm_state *state = job->state;

	if (!state) {
		*error = job->trouble;
		return MM_MESSAGE_UNABLE;
	}
	/* Slurm has just written its limits. Each enforce before a check only learns them. */
	if (mm_own_tree_add_step(job, start, error) < 0 || meet_job(job, start, error) < 0 ||
	    mm_enforcer_enforce(&state->enforcer, &state->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	if (adopt_job_spec(job, step, start, error) < 0)
		return MM_MESSAGE_REFUSED;
	if (mm_enforcer_enforce(&state->enforcer, &state->meter, error) < 0 ||
	    mm_step_open(step, start, state->meter.origin_ms, state->enforcer.rules, error) < 0 ||
	    mm_enforcer_enforce(&step->enforcer, &step->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	if (adopt_step_spec(job, step, start, error) < 0)
		return MM_MESSAGE_REFUSED;
	mm_step_read(step, mm_job_limit_hits(job), false);
	if (mm_enforcer_enforce(&step->enforcer, &step->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	plan_tasks(state, step);
	return MM_MESSAGE_STARTED;
}

static bool holds_tasks(const struct mm_job *job, const struct mm_step *step)
{
	return job->base || step->kills_tasks || step->task_max_bytes != MM_UNLIMITED;
}

void mm_admit(struct mm_job *job, struct mm_step *step, const struct mm_message *start)
{
	struct mm_error error = { "" };
	enum mm_message_type answer = decide(job, step, start, &error);

	if (answer != MM_MESSAGE_STARTED) {
		mm_step_send(step, answer, error.text);
		step->phase = MM_STEP_DONE;
		return;
	}
	mm_message_send(step->fd, &(struct mm_message){ .type = answer,
							.holds_tasks = holds_tasks(job, step) });
	if (job->state->enforcer.authority == MM_SET_LIMITS)
		mm_cgroup_unthrottle_extern(job->state->enforcer.path);
	/* The stored record must stop saying that nothing runs here. */
	job->changed |= !mm_job_has_running_step(job);
	step->phase = MM_STEP_RUNNING;
	mm_shape_note_step(job, step, start);
	job->state->started = true;
	job->state->has_final_step |= step->role == MM_ROLE_FINAL;
	job->state->led_first_step |= start->is_lead && strcmp(start->step, "0") == 0;
	job->state->is_lead |= start->is_lead != 0;
	if (*start->job_output)
		mm_output_set(&job->state->output, start->job_output, start);
}

void mm_admit_task(struct mm_job *job, struct mm_step *step, const struct mm_message *task)
{
	char cgroup[MM_CGROUP_PATH_SIZE];
	struct mm_error error;
	struct mm_error line;
	bool placed = mm_own_tree_add_task(job, step, task, cgroup, &error) == 0;

	if ((job->state->is_standalone || mm_step_is_script(step)) && task->pid != 0)
		job->state->command_pid = task->pid;
	if (!placed)
		job->state->record.from_start = false;
	if (!placed && job->state->is_standalone) {
		mm_message_send(step->fd, &(struct mm_message){ .type = MM_MESSAGE_TASKS_READY,
								.failed = true,
								.text = error.text });
		step->phase = MM_STEP_DONE;
		return;
	}
	if ((mm_step_add_task(step, task->rank, placed ? cgroup : "", &error) < 0 || !placed) &&
	    !step->has_complained && step->node_index < 2) {
		step->has_complained = true;
		mm_fail(&line, "%s on %s runs without its %s: %s",
			mm_say_who(step->record.step, task->rank).text, job->state->record.name,
			placed ? "own limit or oom=task" : "limits, and unmeasured", error.text);
		mm_step_send(step, MM_MESSAGE_SAY, line.text);
	}
	if (step->known_tasks == step->record.task_count)
		mm_step_send(step, MM_MESSAGE_TASKS_READY, NULL);
}
