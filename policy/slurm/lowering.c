#include "slurm/lowering.h"

#include "core/sizing.h"
#include "record/payoff.h"

static bool was_asked(const struct mm_spec *spec)
{
	return spec->may_lower && !spec->by_default;
}

enum mm_obstacle mm_obstacle_to_note(const struct mm_spec *spec, enum mm_obstacle obstacle)
{
	return was_asked(spec) ? obstacle : MM_OBSTACLE_NONE;
}

static enum mm_obstacle obstacle_of_site(const struct mm_site *site,
					 const struct mm_slurm_conf *conf)
{
	if (!conf)
		return MM_OBSTACLE_UNREAD_CONF;
	if (*conf->values[MM_CONF_SUBMIT_PLUGINS] && !site->lowers_with_job_submit)
		return MM_OBSTACLE_JOB_SUBMIT;
	return mm_slurm_conf_hinders_rerun(conf).obstacle;
}

/* All that is known without slurmctld. */
static enum mm_obstacle obstacle_of(const struct mm_lowering_facts *facts)
{
	enum mm_obstacle of_site = obstacle_of_site(facts->site, facts->conf);

	if (!was_asked(facts->spec))
		return MM_OBSTACLE_NOT_ASKED;
	if (of_site != MM_OBSTACLE_NONE)
		return of_site;
	if (!facts->may_requeue)
		return MM_OBSTACLE_NO_REQUEUE;
	if (facts->is_exclusive)
		return MM_OBSTACLE_EXCLUSIVE;
	if (facts->has_deadline)
		return MM_OBSTACLE_DEADLINE;
	/* The history soon forgets the reruns, once none is lowered. */
	if (facts->earlier == MM_OBSTACLE_RERUNS ||
	    mm_payoff_reruns_often(facts->history, facts->request_bytes))
		return MM_OBSTACLE_RERUNS;
	if (facts->last_task_id != MM_UNKNOWN &&
	    mm_payoff_is_rising(facts->history, facts->last_task_id, facts->wanted_bytes))
		return MM_OBSTACLE_RISING;
	return MM_OBSTACLE_NONE;
}

static struct mm_lowering within(const struct mm_lowering_facts *facts, struct mm_slurm_terms terms)
{
	uint64_t typed_bytes = facts->typed_bytes;
	uint64_t least_bytes =
		mm_divide_up(mm_min(terms.least_bytes, INT64_MAX), facts->units * MM_MIB) * MM_MIB;

	if (terms.is_unknown)
		return (struct mm_lowering){ typed_bytes, MM_OBSTACLE_NO_ANSWER };
	/* An array never leaves its cluster. */
	if (terms.is_federated && facts->last_task_id == MM_UNKNOWN)
		return (struct mm_lowering){ typed_bytes, MM_OBSTACLE_FEDERATION };
	if (least_bytes > typed_bytes || mm_is_small_change(typed_bytes, least_bytes))
		return (struct mm_lowering){ typed_bytes, MM_OBSTACLE_MINIMUM };
	return (struct mm_lowering){ least_bytes, MM_OBSTACLE_NONE };
}

struct mm_lowering mm_lowering_of(const struct mm_lowering_facts *facts)
{
	enum mm_obstacle obstacle = obstacle_of(facts);
	struct mm_slurm_terms terms = { 0 };

	if (obstacle != MM_OBSTACLE_NONE)
		return (struct mm_lowering){ facts->typed_bytes, obstacle };
	/* Slurm has taken its present size. Without slurmdbd there is no QOS and no federation. */
	if (facts->wanted_bytes < facts->request_bytes &&
	    mm_slurm_conf_mentions(facts->conf, MM_CONF_STORAGE_TYPE, "slurmdbd"))
		terms = mm_call_terms(&facts->place);
	return within(facts, terms);
}
