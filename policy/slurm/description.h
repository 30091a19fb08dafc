/* What slurmctld says of a job, including what users could forge in its environment. */
#ifndef MM_SLURM_DESCRIPTION_H
#define MM_SLURM_DESCRIPTION_H

#include "limits/retry.h"
#include "record/node.h"
#include "slurm/columns.h"

/* What a job asks for. No count is 0. */
struct mm_request {
	uint64_t bytes; /* per node or per CPU; 0 for whole nodes, or for memory per GPU */
	bool is_per_cpu;
	bool is_default;
	bool is_exclusive;
	uint64_t cpus;
	uint64_t least_cpus_per_node;
	uint64_t cpus_per_task;
	uint64_t tasks;
	uint64_t tasks_per_node;
};

/* Its text is as users typed it. */
struct mm_description {
	struct mm_job_facts facts;
	uint64_t job_id;
	struct mm_request request;
	uint64_t bytes_if_per_cpu; /* 0 unless Slurm hides the form of the request */
	uint64_t allocated_cpus;
	uint64_t end_time; /* for a running job, that of its time limit */
	enum mm_wait wait;
	uint64_t per_gpu_bytes; /* its --mem-per-gpu, or the site's default; or MM_UNKNOWN */
	bool has_other_memory; /* per node or per CPU, which overrides that default */
	bool node_is_down;
	bool is_preempted;
	bool ends_as_preempted; /* even if its script ends in the grace time; from Slurm 24.05 */
	bool is_cron_job;
	bool is_batch;
	bool may_requeue;
	bool is_completing;
	bool has_deadline; /* or a reservation, which may end before a rerun */
	unsigned shared_streams; /* MM_STDOUT and MM_STDERR, if its whole array has one such file */
	bool is_on_sibling; /* of the federated cluster that it was submitted to */
	const char *state;
	const char *node_list;
	const char *partition;
	const char *qos;
	const char *command; /* empty for none; in Slurm 22.05, with its arguments */
	const char *directory;
	const char *admin_comment;
	const char *comment;
	const char *queued_tasks;
	char *text; /* that those point into; the caller frees it */
};

/*
 * Read the job at *at in the helper's output, and move past it. Fails if that is cut short, or
 * about another user's job. The description's `text` is NULL.
 */
bool mm_description_next(char **at, const char *end, const struct mm_job_facts *facts,
			 struct mm_description *description);

/* Where Slurm hides the form of the request, take the one that this node has seen. */
void mm_description_take_form(struct mm_description *description, const struct mm_node_record *own);

bool mm_description_is_in(const struct mm_description *description, const char *state);
bool mm_description_is_running(const struct mm_description *description);

/* For a job that has nodes. */
struct mm_layout mm_description_layout(const struct mm_description *description);

/* Whether it describes the attempt with that restart count, and not a later one. */
bool mm_description_is_of_attempt(const struct mm_description *description, uint64_t restart_count);

/*
 * Why Slurm ended the attempt, as a `stopped_by` value, or "". `holds_job` means that a step was
 * still waiting for the monitor, so the job cannot have ended on its own.
 */
const char *mm_description_stopped_by(const struct mm_description *description,
				      uint64_t restart_count, bool holds_job);

#endif
