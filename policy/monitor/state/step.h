/* One connected slurmstepd, with the meters of its step and tasks. */
#ifndef MM_MONITOR_STATE_STEP_H
#define MM_MONITOR_STATE_STEP_H

#include "monitor/detect/near-limit.h"
#include "monitor/limits/enforce.h"
#include "monitor/save/output.h"

enum mm_step_phase {
	MM_STEP_NEW,
	MM_STEP_RUNNING,
	MM_STEP_ENDING, /* its tasks are gone, but it may yet have to speak */
	MM_STEP_QUEUED, /* it waits its turn at the store */
	MM_STEP_STORING,
	MM_STEP_PUBLISHING, /* the job is kept a moment, so that slurmctld still takes its token */
	MM_STEP_DONE,
};

struct mm_kill_count {
	struct mm_events counts;
	uint64_t accounted;
};

struct mm_task {
	uint64_t rank;
	uint64_t number; /* in the name of its cgroup; MM_UNKNOWN if it shares one */
	struct mm_kill_count kills;
	bool has_cgroup;
	struct mm_meter meter;
};

struct mm_step {
	struct mm_step *next;
	int fd; /* -1 once slurmstepd has gone */
	enum mm_step_phase phase;
	enum mm_role role;
	enum mm_report_level report_level;
	uint64_t node_index;
	uint64_t node_count;
	struct mm_step_record record;
	struct mm_meter meter;
	struct mm_enforcer enforcer;
	bool has_spec;
	struct mm_spec spec; /* its own; zeros if it has none */
	struct mm_watch watch;
	struct mm_kill_count kills;
	uint64_t counted_twice;
	bool is_resumed;
	bool kills_tasks; /* an OOM kill takes its whole task */
	uint64_t task_max_bytes; /* or MM_UNLIMITED */
	bool task_max_by_default;
	double task_ratio; /* the request over task_max_bytes, if that falls with it; else 0 */
	double job_ratio; /* the same for the job's request, if its limit is a share; else 0 */
	bool task_ratio_is_jobs; /* of the job's request, and not the step's */
	bool task_warned;
	bool has_complained; /* of a task that could not be set up */
	bool outgrew; /* a kill in it was not the node's fault */
	bool cancelled;
	bool failed;
	int wait_status; /* 0 if not known */
	struct mm_task *tasks;
	size_t known_tasks;
	uint64_t read_ms;
	uint64_t tasks_read_ms;
	uint64_t tasks_sampled_ms; /* the same, but for repeats */
	struct mm_output *output; /* the step's own, if any */
	uint64_t answer_by_ms; /* 0 unless slurmstepd waits for ENDED */
};

struct mm_step *mm_step_create(int fd);
void mm_step_destroy(struct mm_step *step);

/* Open the step's cgroup, as a START message describes it. */
int mm_step_open(struct mm_step *step, const struct mm_message *start, uint64_t origin_ms,
		 struct mm_rules rules, struct mm_error *error);

/* Fails if its limit or oom=task could not be set; it is added all the same. */
int mm_step_add_task(struct mm_step *step, uint64_t rank, const char *cgroup,
		     struct mm_error *error);

/* A batch script, or salloc's shell. */
bool mm_step_is_script(const struct mm_step *step);

/* The task whose cgroup has that number, or NULL. */
struct mm_task *mm_step_task_at(const struct mm_step *step, uint64_t number);

/* The rank of its task on this node; MM_UNKNOWN if it has several. */
uint64_t mm_step_only_rank(const struct mm_step *step);

/* Sample the step; its tasks too, if they are due or `with_tasks`. */
void mm_step_read(struct mm_step *step, uint64_t limit_hits, bool with_tasks);

/* The same without a read, for a step in which nothing has changed. */
void mm_step_repeat(struct mm_step *step);

/* The request that would just hold it and its largest task; 0 if no limit is a share of that. */
uint64_t mm_step_least_request_bytes(const struct mm_step *step);

/* Add the step and its tasks, as they stand, to a record. Reconciles them with the job's peak. */
void mm_step_enter(struct mm_step *step, struct mm_peak *job_peak, struct mm_node_record *record);

/* Close the meters of a step that has ended. */
void mm_step_close(struct mm_step *step);

/* Never blocks; a slurmstepd that does not read loses the message. */
void mm_step_send(const struct mm_step *step, enum mm_message_type type, const char *text);

#endif
