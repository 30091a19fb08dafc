#include "monitor/state/facts.h"

#include "base/log.h"
#include "base/notation.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>

struct node_tally {
	const char *own_name;
	bool has_own;
	uint64_t count;
};

static void count_node(const char *name, void *data)
{
	struct node_tally *tally = data;

	tally->has_own |= strcmp(name, tally->own_name) == 0;
	tally->count++;
}

static void set_node_list(struct mm_state *state, const char *list)
{
	if (!mm_format(state->node_list, MM_NODE_LIST_SIZE, "%s", list))
		*state->node_list = '\0';
}

static void set_partition(struct mm_submission *submission, const char *partition)
{
	MM_COPY(submission->partition, partition);
	mm_scrub(submission->partition);
}

/* A list without this node was left in the environment by another job. */
static void take_nodes(struct mm_state *state, const struct mm_message *message)
{
	struct node_tally tally = { .own_name = state->record.name };

	if (mm_hostlist_each(message->node_list, count_node, &tally) && tally.has_own) {
		state->record.job.node_count = tally.count;
		set_node_list(state, message->node_list);
	} else if (message->node_count > 0) {
		state->record.job.node_count = message->node_count;
	}
}

void mm_facts_from_task(struct mm_job *job, const struct mm_step *step,
			const struct mm_message *message)
{
	struct mm_state *state = job->state;
	struct mm_job_facts *facts = &state->record.job;

	if (facts->slurm_start_time == MM_UNKNOWN && message->start_time > 0)
		facts->slurm_start_time = message->start_time;
	if (message->reads_request &&
	    mm_sizer_add(&state->record.sizer, MM_SIZED_BY_REQUEST, MM_SCRIPT_PROCESS))
		mm_log(MM_LOG_INFO,
		       "the batch script sizes itself (it uses the memory request), so its "
		       "peak is no reason to lower the request");
	if (!step->is_lead || state->launch.has_description || facts->is_provisional)
		return;
	facts->is_provisional = true;
	mm_job_facts_set_names(facts, message->job_name, message->account);
	set_partition(&state->submission, message->partition);
	take_nodes(state, message);
	/* Under salloc, several nodes lead, and only slurmctld's answer can match them up. */
	if (step->role != MM_ROLE_FINAL)
		return;
	facts->scheduled_time = mm_known_or(facts->slurm_start_time, state->record.start_time);
	facts->restart_count = message->restart_count;
	if (message->array_job_id > 0) {
		facts->array_job_id = message->array_job_id;
		mm_log_set_job(facts->job_id, facts->array_job_id);
		facts->array_task_id = message->array_task_id;
	}
	if (message->het_job_id > 0)
		facts->het_job_id = message->het_job_id;
}

/* Slurm 22.05 gives the script with its arguments, which may hold secrets. */
static size_t script_length(const char *command, const char *arguments)
{
	size_t length = mm_sub_sat(strlen(command), strlen(arguments));
	const char *start = strstr(command, arguments);

	if (strlen(arguments) == MM_ARGUMENTS_SIZE - 1 && start)
		return (size_t)(start - command);
	return strcmp(command + length, arguments) == 0 ? length : strlen(command);
}

static void record_submission(struct mm_state *state, const struct mm_description *description)
{
	struct mm_submission *submission = &state->submission;
	char script[PATH_MAX];

	/* A job that is pending again lists every partition that it may run in. */
	if (!*submission->partition || !strchr(description->partition, ','))
		set_partition(submission, description->partition);
	submission->tasks = description->request.tasks;
	submission->tasks_per_node = description->request.tasks_per_node;
	submission->cpus_per_task = description->request.cpus_per_task;
	submission->least_cpus_per_node = description->request.least_cpus_per_node;
	if (!description->is_batch && submission->retry.most_retries > 0)
		MM_COPY(submission->retry.refusal, MM_ONLY_BATCH_JOBS);
	mm_path_resolve("", description->directory, submission->directory);
	MM_FORMAT(script, "%.*s", (int)script_length(description->command, state->arguments),
		  description->command);
	/* sbatch leaves ./job.sh as it was typed, whatever --chdir says. */
	*submission->script = '\0';
	if (state->launch.has_script && *script)
		mm_path_resolve(*state->submit_directory ? state->submit_directory :
							   description->directory,
				script, submission->script);
}

/* The environment may be left from another job, and Slurm may show an unused default. */
static void correct_request_per_gpu(struct mm_node_record *record,
				    const struct mm_description *description)
{
	if (record->request_per_gpu_bytes != description->per_gpu_bytes)
		record->request_per_gpu_bytes =
			description->has_other_memory ||
					record->request_bytes % description->per_gpu_bytes != 0 ?
				MM_UNKNOWN :
				description->per_gpu_bytes;
}

/* Slurm drops nodes from a job that is ending, or was shrunk. A script's list is Slurm's own. */
static bool has_better_node_list(const struct mm_state *state,
				 const struct mm_description *description)
{
	return state->record.job.node_count == MM_UNKNOWN ||
	       (!state->launch.has_script && mm_description_is_running(description));
}

void mm_facts_from_description(struct mm_job *job, const struct mm_description *description)
{
	struct mm_state *state = job->state;
	struct mm_job_facts *own = &state->record.job;
	struct mm_job_facts facts = description->facts;
	bool is_of_attempt = mm_description_is_of_attempt(description, own->restart_count);

	if (is_of_attempt && has_better_node_list(state, description))
		set_node_list(state, description->node_list);
	else
		facts.node_count = own->node_count;
	if (!is_of_attempt) {
		facts.is_provisional = own->is_provisional;
		facts.scheduled_time = own->scheduled_time;
		/* A script submitted by a restarted job inherits that job's count. */
		facts.restart_count =
			mm_min(own->restart_count, mm_sub_sat(facts.restart_count, 1));
	}
	*own = facts;
	mm_log_set_job(own->job_id, own->array_job_id);
	correct_request_per_gpu(&state->record, description);
	record_submission(state, description);
	state->launch.has_description = true;
	job->needs_save = true;
}
