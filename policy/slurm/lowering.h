/* Completing the facts of core/lowering.h from the site's settings and from slurmctld. */
#ifndef MM_SLURM_LOWERING_H
#define MM_SLURM_LOWERING_H

#include "config/site.h"
#include "config/slurm-conf.h"
#include "slurm/call.h"

/*
 * `conf` is NULL if slurm.conf could not be read. If nothing else is in the way, this waits for
 * slurmctld. With no `place` it does not ask, which suits a size that Slurm has already.
 */
struct mm_lowering mm_lowering_decide(struct mm_lowering_facts facts, const struct mm_site *site,
				      const struct mm_slurm_conf *conf,
				      const struct mm_place *place);

#endif
