#include "sizing/submission.h"

#include "sizing/lowering.h"

/* With --ntasks alone Slurm picks the nodes, so expect what it last did. 0 if it never has. */
static uint64_t tasks_per_node(const struct mm_new_job *job, const struct mm_history *history)
{
	if (job->tasks_per_node > 0)
		return job->tasks_per_node;
	if (job->tasks <= 1)
		return 1;
	if (job->nodes > 0)
		return mm_divide_up(job->tasks, job->nodes);
	for (size_t i = 0; i < history->count; i++)
		if (history->entries[i].tasks == job->tasks)
			return history->entries[i].tasks_per_node;
	return 0;
}

/* Describe the job as its run will be. The newest run like it supplies what the options do not. */
static bool describe(const struct mm_new_job *job, const struct mm_history *history,
		     struct mm_run *next)
{
	*next = (struct mm_run){
		.form = job->forms == 1U << MM_PER_CPU ? MM_PER_CPU : MM_PER_NODE,
		.tasks = job->tasks > 1 ? job->tasks : 0,
		.tasks_per_node = tasks_per_node(job, history),
		.placement = job->placement,
		.is_default = job->forms == 0,
		.typed_bytes = job->typed_bytes,
	};
	next->cpus_per_node = next->tasks_per_node * mm_max(job->cpus_per_task, 1);
	for (size_t i = 0; i < history->count; i++) {
		const struct mm_run *run = &history->entries[i];

		if (next->is_default) {
			/* Each partition may have its own default. */
			if (!run->is_default || run->placement != job->placement)
				continue;
			next->form = run->form;
			next->typed_bytes = run->typed_bytes;
		}
		next->least_units = run->least_units;
		next->most_units = run->most_units;
		if (mm_history_is_like(run, next))
			return true;
	}
	return false;
}

/* With two forms, Slurm picks one by where each was set, which the filter cannot see. */
static bool has_sizable_request(const struct mm_new_job *job)
{
	return job->forms == 0 || (job->typed_bytes > 0 && (job->forms == 1U << MM_PER_NODE ||
							    job->forms == 1U << MM_PER_CPU));
}

static uint64_t site_cap_bytes(const struct mm_new_job *job, const struct mm_site *site,
			       const struct mm_slurm_conf *conf)
{
	const char *usual = conf ? conf->default_partition : "";

	return mm_retry_cap_bytes(&site->retry_caps,
				  *job->place.partitions ? job->place.partitions : usual);
}

static struct mm_lowering lowering_of(const struct mm_new_job *job,
				      const struct mm_history *history, const struct mm_run *next,
				      const struct mm_site *site, const struct mm_slurm_conf *conf,
				      bool needs_loan)
{
	uint64_t nodes = mm_max(job->nodes, 1);
	uint64_t tasks = job->tasks > 1 ? job->tasks : nodes * mm_max(job->tasks_per_node, 1);
	uint64_t cpus = mm_min(tasks, UINT32_MAX) * mm_max(job->cpus_per_task, 1);

	return mm_lowering_of(&(struct mm_lowering_facts){
		.spec = &job->spec,
		.site = site,
		.conf = conf,
		.history = history,
		.place = job->place,
		.typed_bytes = next->typed_bytes,
		.request_bytes = next->typed_bytes,
		.units = mm_min(next->form == MM_PER_CPU ? cpus : nodes, UINT32_MAX),
		.last_task_id = MM_UNKNOWN,
		.cap_bytes = (job->nodes == 1 || tasks == 1 ?
				      site_cap_bytes(job, site, conf) :
				      mm_retry_lowest_cap_bytes(&site->retry_caps)) /
			     next->most_units,
		.needs_loan = needs_loan,
		.may_requeue = job->requeue == MM_REQUEUE_BY_SITE ?
				       conf && mm_slurm_conf_requeues(conf) :
				       job->requeue == MM_REQUEUE_YES,
		.is_exclusive = job->is_exclusive,
		.has_deadline = job->has_deadline,
	});
}

/* Slurm may spread the tasks unevenly, and leave one alone on a node. */
static uint64_t fewest_units(const struct mm_new_job *job, const struct mm_run *next)
{
	if (next->form == MM_PER_NODE)
		return 1;
	return job->nodes == 1 || job->tasks <= 1 ? next->cpus_per_node :
						    mm_max(job->cpus_per_task, 1);
}

static uint64_t most_unit_bytes(const struct mm_new_job *job, const struct mm_run *next,
				const struct mm_site *site, const struct mm_slurm_conf *conf)
{
	struct mm_headroom headroom =
		mm_headroom_by_settings(job->spec.retry_max, site_cap_bytes(job, site, conf),
					next->typed_bytes * next->most_units, next->is_default);

	return headroom.bytes / next->most_units;
}

/* A larger request can break a spec too: high=80% may pass max=4G. */
static bool node_accepts(const struct mm_spec *spec, const struct mm_rules *rules,
			 uint64_t request_bytes)
{
	/* The node's AllowedRAMSpace is not known here, so take it to be ample. */
	const struct mm_allowance allowance = { .request_bytes = request_bytes,
						.slurm_max_bytes = INT64_MAX,
						.outer_max_bytes = MM_UNLIMITED,
						.rules = *rules };

	return mm_limits_check(spec, &allowance, MM_LOG_ONLY) == 0;
}

static struct mm_auto_size size_within_limits(const struct mm_new_job *job,
					      const struct mm_history *history,
					      const struct mm_run *next, const struct mm_site *site,
					      const struct mm_slurm_conf *conf, bool needs_loan)
{
	uint64_t least_bytes = mm_divide_up(
		mm_limits_least_accepted_bytes(&job->spec, &site->rules), fewest_units(job, next));
	uint64_t most_bytes = most_unit_bytes(job, next, site, conf);
	struct mm_auto_size size = mm_auto_size_submission(history, next, least_bytes, most_bytes);
	struct mm_lowering lowering;

	if (size.bytes >= next->typed_bytes)
		return size;
	lowering = lowering_of(job, history, next, site, conf, needs_loan);
	size = mm_auto_size_submission(history, next, mm_max(least_bytes, lowering.least_bytes),
				       most_bytes);
	if (lowering.obstacle != MM_OBSTACLE_NONE)
		size.obstacle = lowering.obstacle;
	return size;
}

struct mm_new_size mm_size_new_job(const struct mm_new_job *job, const struct mm_history *history,
				   const struct mm_site *site, const struct mm_slurm_conf *conf)
{
	struct mm_new_size result = { .retry_state.placement = job->placement };
	struct mm_history runs = *history;
	bool needs_loan = mm_lowering_counts_on_loan(&runs, site, conf);
	struct mm_auto_size size;
	struct mm_run next;

	if (!has_sizable_request(job)) {
		result.reason = "it asks for all of a node's memory, per GPU, or in two forms";
		return result;
	}
	if (!describe(job, history, &next)) {
		result.reason =
			history->count == 0 ?
				"it has no history yet" :
				"no earlier run had the same tasks, CPUs and form of request";
		return result;
	}
	size = size_within_limits(job, &runs, &next, site, conf, needs_loan);
	result.form = (enum mm_form)next.form;
	result.run_count = size.run_count;
	result.basis_bytes = size.basis_bytes;
	result.reason = mm_obstacle_text(size.obstacle);
	/* Its array may yet be sized, so a lack of history is not its last word. */
	if (size.obstacle != MM_OBSTACLE_NO_HISTORY)
		result.retry_state.obstacle = mm_obstacle_to_record(&job->spec, size.obstacle);
	/* A job whose usual run nearly fills its request keeps that, with a later warning. */
	if (size.bytes == MM_UNKNOWN && size.warn_share > MM_NOTABLE_WARN_SHARE)
		size.bytes = next.typed_bytes;
	if (size.bytes == MM_UNKNOWN)
		return result;
	if (!node_accepts(&job->spec, &site->rules, size.bytes * next.most_units)) {
		result.reason = "the sizes in its --mem-model would not fit the new request";
		return result;
	}
	result.retry_state.typed_bytes = next.typed_bytes;
	result.retry_state.is_default = next.is_default;
	result.retry_state.size_bytes = size.bytes;
	result.retry_state.warn_share = size.warn_share;
	result.may_borrow = mm_lowering_borrows(site, conf) && size.bytes < next.typed_bytes;
	result.retry_state.needs_loan = needs_loan && result.may_borrow;
	return result;
}
