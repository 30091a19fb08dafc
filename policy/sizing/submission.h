/* The request that `auto` gives a job that sbatch is about to submit. */
#ifndef MM_SIZING_SUBMISSION_H
#define MM_SIZING_SUBMISSION_H

#include "config/site.h"
#include "config/slurm-conf.h"
#include "sizing/size.h"
#include "slurm/call.h"

enum mm_requeue { MM_REQUEUE_BY_SITE, MM_REQUEUE_YES, MM_REQUEUE_NO };

/* From sbatch's options. A count is 0 if it was not given. */
struct mm_new_job {
	struct mm_spec spec;
	unsigned forms; /* a bit for each enum mm_form that it asks in */
	uint64_t typed_bytes;
	uint64_t nodes;
	uint64_t tasks;
	uint64_t tasks_per_node;
	uint64_t cpus_per_task;
	struct mm_place place;
	uint32_t placement;
	enum mm_requeue requeue;
	bool is_exclusive;
	bool has_deadline; /* or a reservation */
};

struct mm_new_size {
	/* The request changes if its size_bytes differs from its typed_bytes. */
	struct mm_retry_state retry_state;
	enum mm_form form;
	bool may_borrow; /* it is lowered, on a site that lends */
	size_t run_count; /* complete runs */
	uint64_t basis_bytes;
	const char *reason; /* why the request stays, if it does */
};

/* `conf` is NULL if slurm.conf could not be read. To lower a job, this may wait for slurmctld. */
struct mm_new_size mm_size_new_job(const struct mm_new_job *job, const struct mm_history *history,
				   const struct mm_site *site, const struct mm_slurm_conf *conf);

#endif
