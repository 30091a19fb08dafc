/* The verbs of mem-model-slurmctld. A verb that fails prints its reason. */
#ifndef MM_SLURM_HELPER_HELPER_H
#define MM_SLURM_HELPER_HELPER_H

#include <slurm/slurm.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define JOB_ID_OF(job) ((job)->step_id.job_id)
#else
#define JOB_ID_OF(job) ((job)->job_id)
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
#define CALL_ID(id) \
	((slurm_step_id_t){ .job_id = (id), .step_het_comp = NO_VAL, .step_id = NO_VAL })
#else
#define CALL_ID(id) (id)
#endif

/* describe.c. NULL, with errno set, on failure. */
const slurm_job_info_t *mm_helper_load(uint32_t job_id);
void mm_helper_print(const slurm_job_info_t *job);
/* Print the job, its other components, and the members of its array that have not ended. */
bool mm_helper_print_job_list(uint32_t job_id);
bool mm_helper_is_on_sibling(const slurm_job_info_t *job);
struct mm_helper_request {
	uint64_t mib;
	bool is_per_cpu;
};
/* `seems_per_cpu` counts only where Slurm hides the form of the request. */
struct mm_helper_request mm_helper_request_of(const slurm_job_info_t *job, bool seems_per_cpu);
/* Prints Slurm's text for errno, and returns false. */
bool mm_helper_fail(void);

/* limits.c. `hosts` is where the job, or one like it, has run. `names` may be NULL for its own. */
bool mm_helper_print_limits(uint32_t job_id, uint32_t node_count, uint32_t cpus_per_node,
			    const char *hosts, const char *names);

/* Print the MiB that the node's MemSpecLimit leaves to jobs. With none, that is unlimited. */
bool mm_helper_print_jobs_max(char *name);

/* terms.c. Print the least MiB that a job may have, and 1 if the cluster is in a federation. */
bool mm_helper_print_terms(uint32_t uid, const char *names, const char *qos, const char *account);

/* change.c. `pairs` is KEY VALUE..., and ends with NULL. */
bool mm_helper_update(char *target, char **pairs);
bool mm_helper_requeue(uint32_t job_id, bool only_if_running);
bool mm_helper_kill(uint32_t job_id, const char *target);
/* Requeue a lowered job with its typed request, for a node with no monitor. True if it did. */
bool mm_helper_restore(char *id, uint32_t job_id, bool seems_per_cpu,
		       const char *script_retry_state, const char *step);

#endif
