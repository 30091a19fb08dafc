/* The client of mem-model-slurmctld. Only a query does not wait; call the rest in a subprocess. */
#ifndef MM_SLURM_CALL_H
#define MM_SLURM_CALL_H

#include "host/subprocess.h"
#include "limits/retry-state.h"
#include "limits/retry.h"
#include "slurm/description.h"

/* Asking about a job, and then perhaps setting its AdminComment: one call each. Zero-initialize. */
struct mm_query {
	struct mm_subprocess subprocess;
	enum mm_query_phase {
		MM_QUERY_IDLE,
		MM_QUERY_ASKING,
		MM_QUERY_ANSWERED, /* the helper waits for mm_query_finish */
		MM_QUERY_UPDATING,
		MM_QUERY_ENDING,
	} phase;
	int socket_fd; /* open while ASKING or ANSWERED */
};

/* Only when IDLE. */
void mm_query_start(struct mm_query *query, uint64_t job_id);

/* Readable when one of the next two calls has news; -1 if there is nothing to wait for. */
int mm_query_fd(const struct mm_query *query);

/* True once, when the answer has come. `facts` has the job's ids. */
bool mm_query_collect(struct mm_query *query, const struct mm_job_facts *facts,
		      struct mm_description *description);

/* Go to IDLE if the helper has exited. True once, if it has set the comment. */
bool mm_query_reap(struct mm_query *query);

/* If ANSWERED, have the helper set the comment, or with NULL just exit. */
void mm_query_finish(struct mm_query *query, const char *comment);

/* Ask and wait. */
bool mm_query_now(const struct mm_job_facts *facts, struct mm_description *description);

/* Whose rights a call has. Root's would pass the limits of the QOS and the account. */
struct mm_caller {
	uint64_t uid;
	uint64_t gid;
};
#define MM_AS_ROOT ((struct mm_caller){ 0, 0 })

/* A job and its other components, or an array's members that have not ended. Zero-initialize. */
struct mm_job_list {
	struct mm_description *jobs; /* none if Slurm has forgotten the job */
	size_t count;
	char *text;
};

/* Replaces what `list` held. `facts` gives the owner. Fails if slurmctld does not answer. */
int mm_job_list_load(struct mm_job_list *list, uint64_t job_id, const struct mm_job_facts *facts);
const struct mm_description *mm_job_list_find(const struct mm_job_list *list, uint64_t job_id);
void mm_job_list_release(struct mm_job_list *list);

/* In the partitions that `job` lists. `hosts` is where it, or one like it, has run. */
int mm_call_limits(const struct mm_description *job, const char *hosts,
		   struct mm_slurm_limits *limits);

/* What the node's MemSpecLimit leaves to all its jobs; MM_UNLIMITED if it has none. */
int mm_call_jobs_max(const char *node, uint64_t *bytes);

/* What chooses a job's limits. An empty text stands for the default. */
struct mm_place {
	uint64_t uid;
	const char *partitions;
	const char *qos;
	const char *account;
};

struct mm_slurm_terms mm_call_terms(const struct mm_place *place);

/* `target` is a raw id or ARRAY_[TASKS]. helper/change.c has the keys; `pairs` ends with NULL. */
int mm_call_update(struct mm_caller caller, const char *target, const char *const pairs[],
		   struct mm_error *error);

/* Set the memory of pending jobs like `job`, in its form. With `restores_cpus`, its CPUs too. */
int mm_call_resize(struct mm_caller caller, const char *target, const struct mm_description *job,
		   uint64_t bytes, bool restores_cpus, struct mm_error *error);

int mm_call_requeue(struct mm_caller caller, uint64_t job_id, bool only_if_running,
		    struct mm_error *error);

/* Freeze or kill the batch script, or kill every other step. The job's state stays as it is. */
enum mm_kill_target { MM_FREEZE_SCRIPT, MM_KILL_SCRIPT, MM_KILL_STEPS };
int mm_call_kill(struct mm_caller caller, uint64_t job_id, enum mm_kill_target target,
		 struct mm_error *error);

struct mm_digits {
	char text[24];
};
struct mm_digits mm_digits_of(uint64_t number);

#endif
