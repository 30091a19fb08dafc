#include "slurm/lowering.h"

static enum mm_obstacle obstacle_of_site(const struct mm_site *site,
					 const struct mm_slurm_conf *conf)
{
	if (!conf)
		return MM_OBSTACLE_UNREAD_CONF;
	if (*conf->values[MM_CONF_SUBMIT_PLUGINS] && !site->lowers_with_job_submit)
		return MM_OBSTACLE_JOB_SUBMIT;
	return mm_slurm_conf_hinders_rerun(conf).obstacle;
}

struct mm_lowering mm_lowering_decide(struct mm_lowering_facts facts, const struct mm_site *site,
				      const struct mm_slurm_conf *conf,
				      const struct mm_place *place)
{
	facts.of_site = obstacle_of_site(site, conf);
	/* Without slurmdbd there is no QOS and no federation. */
	if (place && mm_lowering_of(&facts).least_bytes < facts.typed_bytes &&
	    mm_slurm_conf_mentions(conf, MM_CONF_STORAGE_TYPE, "slurmdbd"))
		facts.terms = mm_call_terms(place);
	return mm_lowering_of(&facts);
}
