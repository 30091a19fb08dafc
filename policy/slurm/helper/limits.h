/* Finding Slurm's limits on a job's memory. Private to the helper. */
#ifndef MM_SLURM_HELPER_LIMITS_H
#define MM_SLURM_HELPER_LIMITS_H

#include "limits/retry.h"
#include "slurm/helper/helper.h"

#include <slurm/slurmdb.h>

/* In this folder a headroom's `bytes` holds MiB, as Slurm's figures do. */
static inline void mm_helper_lower(struct mm_headroom *headroom, uint64_t mib,
				   enum mm_limiter limiter)
{
	if (mib < headroom->bytes && mib < NO_VAL64)
		*headroom = (struct mm_headroom){ mib, limiter };
}

/* accounting.c. Whether a list with commas has the name, in any case. Either may be NULL. */
bool mm_helper_is_listed(const char *name, const char *list);
/* NULL if this host cannot resolve the user. */
const char *mm_helper_name_of(uint32_t uid);
/* Every QOS and, unless `user` is NULL, the associations of that user and of the accounts. */
const assoc_mgr_info_msg_t *mm_helper_load_accounting(const char *user);
/* Lower `limits` to those of the job's QOS and account in that partition. */
bool mm_helper_add_accounting_limits(const slurm_job_info_t *job, const partition_info_t *partition,
				     struct mm_slurm_limits *limits);

#endif
