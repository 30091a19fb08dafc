#include "cli/proposal.h"

#include "record/payoff.h"
#include "slurm/lowering.h"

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

/* Describe the job as an entry. The newest run like it supplies what the options do not. */
static bool describe(const struct mm_new_job *job, const struct mm_history *history,
		     struct mm_history_entry *entry)
{
	*entry = (struct mm_history_entry){
		.form = job->forms == 1U << MM_PER_CPU ? MM_PER_CPU : MM_PER_NODE,
		.tasks = job->tasks > 1 ? job->tasks : 0,
		.tasks_per_node = tasks_per_node(job, history),
		.placement = job->placement,
		.is_default = job->forms == 0,
		.typed_bytes = job->typed_bytes,
	};
	entry->cpus_per_node = entry->tasks_per_node * mm_max(job->cpus_per_task, 1);
	for (size_t i = 0; i < history->count; i++) {
		const struct mm_history_entry *run = &history->entries[i];

		if (entry->is_default) {
			/* Each partition may have its own default. */
			if (!run->is_default || run->placement != job->placement)
				continue;
			entry->form = run->form;
			entry->typed_bytes = run->typed_bytes;
		}
		entry->least_units = run->least_units;
		entry->most_units = run->most_units;
		if (mm_history_is_like(run, entry))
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

static struct mm_lowering lowering_of(const struct mm_new_job *job,
				      const struct mm_history *history,
				      const struct mm_history_entry *entry,
				      const struct mm_site *site, const struct mm_slurm_conf *conf)
{
	uint64_t nodes = mm_max(job->nodes, 1);
	uint64_t tasks = job->tasks > 1 ? job->tasks : nodes * mm_max(job->tasks_per_node, 1);
	const struct mm_lowering_facts facts = {
		.spec = &job->spec,
		.typed_bytes = entry->typed_bytes,
		.units = mm_min(entry->form == MM_PER_CPU ?
					mm_min(tasks, UINT32_MAX) * mm_max(job->cpus_per_task, 1) :
					nodes,
				UINT32_MAX),
		.may_requeue = job->requeue == MM_REQUEUE_BY_SITE ?
				       conf && mm_slurm_conf_requeues(conf) :
				       job->requeue == MM_REQUEUE_YES,
		.is_exclusive = job->is_exclusive,
		.has_deadline = job->has_deadline,
		.reruns_often = mm_payoff_reruns_often(history, entry->typed_bytes),
	};

	return mm_lowering_decide(facts, site, conf, &job->place);
}

/* Slurm may spread the tasks unevenly, and leave one alone on a node. */
static uint64_t fewest_units(const struct mm_new_job *job, const struct mm_history_entry *entry)
{
	if (entry->form == MM_PER_NODE)
		return 1;
	return job->nodes == 1 || job->tasks <= 1 ? entry->cpus_per_node :
						    mm_max(job->cpus_per_task, 1);
}

static uint64_t most_unit_bytes(const struct mm_new_job *job, const struct mm_history_entry *entry,
				const struct mm_site *site, const struct mm_slurm_conf *conf)
{
	const char *usual = conf ? conf->default_partition : "";
	uint64_t cap_bytes = mm_retry_cap_bytes(
		&site->retry_caps, *job->place.partitions ? job->place.partitions : usual);
	struct mm_room room =
		mm_room_by_settings(job->spec.retry_max, cap_bytes,
				    entry->typed_bytes * entry->most_units, entry->is_default);

	return room.bytes / entry->most_units;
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

struct mm_proposal mm_propose(const struct mm_new_job *job, const struct mm_history *history,
			      const struct mm_site *site, const struct mm_slurm_conf *conf)
{
	struct mm_proposal proposal = { .note.placement = job->placement };
	struct mm_history_entry entry;
	struct mm_unit_sizing sizing;
	uint64_t least_bytes;
	uint64_t most_bytes;

	if (!has_sizable_request(job) || !describe(job, history, &entry))
		return proposal;
	least_bytes = mm_divide_up(mm_limits_least_accepted_bytes(&job->spec, &site->rules),
				   fewest_units(job, &entry));
	most_bytes = most_unit_bytes(job, &entry, site, conf);
	sizing = mm_auto_size_submission(history, &entry, least_bytes, most_bytes);
	if (sizing.bytes < entry.typed_bytes) {
		const struct mm_lowering lowering = lowering_of(job, history, &entry, site, conf);

		proposal.note.obstacle = lowering.obstacle;
		sizing = mm_auto_size_submission(
			history, &entry, mm_max(least_bytes, lowering.least_bytes), most_bytes);
	}
	/* A job whose usual run nearly fills its request keeps that, with a later warning. */
	if (sizing.bytes == MM_UNKNOWN && sizing.warn_share > MM_NOTABLE_WARN_SHARE)
		sizing.bytes = entry.typed_bytes;
	if (sizing.bytes == MM_UNKNOWN ||
	    !node_accepts(&job->spec, &site->rules, sizing.bytes * entry.most_units))
		return proposal;
	proposal.form = (enum mm_form)entry.form;
	/* The run that lets a request rise may have completed while short of cache. */
	proposal.run_count = mm_max(sizing.run_count, 1);
	proposal.note.typed_bytes = entry.typed_bytes;
	proposal.note.is_default = entry.is_default;
	proposal.note.size_bytes = sizing.bytes;
	proposal.note.warn_share = sizing.warn_share;
	return proposal;
}
