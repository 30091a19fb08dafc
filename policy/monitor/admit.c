#include "monitor/admit.h"

#include "core/text.h"

#include <string.h>
#include <time.h>

static int meet_job(struct mm_job *job, const struct mm_message *start, struct mm_error *error)
{
	struct mm_state *state = job->state;
	struct mm_node_record *record = &state->record;

	if (!state->started) {
		MM_COPY(record->job.cluster, start->cluster);
		record->job.job_id = start->job_id;
		record->job.uid = start->uid;
		MM_COPY(record->name, start->node);
		record->start_time = (uint64_t)time(NULL);
		record->request_bytes = start->job_request_bytes;
		if (start->request_per_cpu_bytes > 0 &&
		    record->request_bytes % start->request_per_cpu_bytes == 0)
			record->request_per_cpu_bytes = start->request_per_cpu_bytes;
		state->gid = start->gid;
		MM_COPY(state->squeue, start->squeue);
		if (mm_cgroup_id(start->job_cgroup, &record->cgroup_id, error) < 0)
			return -1;
	}
	if (mm_job_is_open(job)) {
		mm_job_tick(job);
		return 0;
	}
	if (!state->started)
		mm_governor_init(&state->governor, start->job_cgroup, start->job_request_bytes);
	return mm_job_open(job, error);
}

static int read_spec(const char *text, const struct mm_governor *governor, bool tasks_run,
		     struct mm_spec *spec, struct mm_error *error)
{
	if (mm_spec_parse(text, spec, error) < 0)
		return -1;
	return spec->model == MM_MODEL_SHARED && !tasks_run ?
		       mm_governor_check(governor, spec, error) :
		       0;
}

/* The first spec to arrive stands, so no later step can loosen it. */
static int adopt_job_spec(struct mm_state *state, const struct mm_message *start,
			  struct mm_error *error)
{
	struct mm_spec spec;

	if (state->has_spec || !*start->job_spec)
		return 0;
	if (read_spec(start->job_spec, &state->governor, start->is_resumed, &spec, error) < 0)
		return -1;
	state->has_spec = true;
	state->record.by_default = start->by_default;
	state->governor.spec = spec;
	if (spec.model == MM_MODEL_SHARED)
		state->governor.authority = MM_SET_LIMITS;
	state->record.whole = !state->history_lost && !start->is_resumed;
	/* The cgroup will go with this step, and the allocation may go on. */
	if (start->role == MM_ROLE_OPEN_ENDED && !mm_cgroup_has_extern(start->job_cgroup))
		state->record.whole = false;
	MM_COPY(state->record.job.model, mm_models.words[spec.model]);
	return 0;
}

static int adopt_step_spec(struct mm_state *state, struct mm_step *step,
			   const struct mm_message *start, struct mm_error *error)
{
	struct mm_governor *governor = &step->governor;
	struct mm_spec spec = { .model = MM_MODEL_OFF };

	governor->job_max_bytes = state->governor.planned.max_bytes;
	if (*start->step_spec &&
	    read_spec(start->step_spec, governor, start->is_resumed, &spec, error) < 0)
		return -1;
	if (!state->has_spec && spec.model != MM_MODEL_OFF)
		MM_COPY(state->record.job.model, mm_models.words[spec.model]);
	step->has_spec = spec.model != MM_MODEL_OFF;
	step->spec = spec;
	step->kills_tasks = spec.oom == MM_OOM_TASK || state->governor.spec.oom == MM_OOM_TASK;
	if (spec.model == MM_MODEL_SHARED) {
		governor->spec = spec;
		governor->authority = MM_SET_LIMITS;
		/* Else the step would crawl at its job's memory.high. */
		if (state->governor.authority == MM_HANDS_OFF)
			state->governor.authority = MM_LIFT_ONLY;
	} else if (state->governor.authority == MM_SET_LIMITS) {
		/* The pool has one memory.high, the job's; Slurm has set another on the step. */
		governor->authority = MM_LIFT_ONLY;
		governor->lifted = true;
	}
	return 0;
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
	if (meet_job(job, start, error) < 0 ||
	    mm_governor_enforce(&state->governor, &state->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	if (adopt_job_spec(state, start, error) < 0)
		return MM_MESSAGE_REFUSED;
	if (mm_governor_enforce(&state->governor, &state->meter, error) < 0 ||
	    mm_step_open(step, start, state->meter.origin_ms, error) < 0 ||
	    mm_governor_enforce(&step->governor, &step->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	if (adopt_step_spec(state, step, start, error) < 0)
		return MM_MESSAGE_REFUSED;
	mm_step_read(step, mm_job_limit_hits(job), false);
	if (mm_governor_enforce(&step->governor, &step->meter, error) < 0)
		return MM_MESSAGE_UNABLE;
	return MM_MESSAGE_STARTED;
}

void mm_admit(struct mm_job *job, struct mm_step *step, const struct mm_message *start)
{
	struct mm_error error = { "" };
	enum mm_message_type answer = decide(job, step, start, &error);

	mm_step_send(step, answer, answer == MM_MESSAGE_STARTED ? NULL : error.text);
	if (answer != MM_MESSAGE_STARTED) {
		step->phase = MM_STEP_DONE;
		return;
	}
	if (job->state->governor.authority == MM_SET_LIMITS)
		mm_cgroup_unthrottle_extern(job->state->governor.path);
	/* The stored record must stop saying that nothing runs here. */
	job->changed |= !mm_job_has_running_step(job);
	step->phase = MM_STEP_RUNNING;
	job->state->started = true;
	job->state->has_closer |= step->role == MM_ROLE_CLOSER;
	job->state->led_first_step |= start->is_lead && strcmp(start->step, "0") == 0;
	job->state->is_lead |= start->is_lead != 0;
	if (*start->job_output)
		mm_output_set(&job->state->output, start->job_output, start);
}
