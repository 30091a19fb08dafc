/* What one node saw of one job. A number that is not known is MM_UNKNOWN. */
#ifndef MM_RECORD_NODE_H
#define MM_RECORD_NODE_H

#include "limits/advice.h"
#include "limits/lending.h"
#include "limits/limits.h"
#include "measure/commands.h"
#include "measure/profile.h"
#include "measure/timeline.h"
#include "record/finding.h"

#include <limits.h>
#include <stddef.h>

/* A node keeps the largest steps and tasks and the first findings, so its record stays bounded. */
#define MM_MAX_STEPS 128
#define MM_MAX_TASKS 1024
#define MM_MAX_FINDINGS 16
#define MM_MAX_TRACES 5
#define MM_CURRENT_RANKS 4
#define MM_NODE_LIST_SIZE 32768

struct mm_job_facts {
	char cluster[MM_NAME_SIZE];
	uint64_t job_id;
	uint64_t uid;
	char model[MM_WORD_SIZE];
	uint64_t slurm_start_time; /* of this attempt, by the controller's clock */
	/* Only the job's lead node has the rest. */
	bool is_provisional; /* they come from a task's environment, not yet from slurmctld */
	uint64_t node_count;
	uint64_t scheduled_time;
	uint64_t restart_count;
	uint64_t array_job_id;
	uint64_t array_task_id;
	uint64_t het_job_id;
	char job_name[2 * MM_NAME_SIZE];
	char account[MM_NAME_SIZE];
};

/* What retry and `auto` did to an attempt. Sizes are per node or per CPU, as the job asks. */
struct mm_retry_facts {
	uint64_t typed_bytes; /* MM_UNKNOWN for a job with neither */
	bool is_default; /* no request was typed, and that one is Slurm's default */
	uint64_t retries; /* before this attempt */
	uint64_t most_retries;
	uint64_t next_bytes; /* of the retry that follows; MM_UNKNOWN for none */
	bool failed_below_typed; /* an earlier attempt did, with no sign that memory was why */
	char taken_back[MM_WORD_SIZE]; /* as in the node's record, but from an earlier attempt */
	uint64_t killed_bytes; /* the need that its last retried attempt had reached; or 0 */
	uint64_t placement; /* as in struct mm_retry_state */
	char not_lowered[96]; /* why lower=yes left the typed request, if less would have done */
	char refusal[200]; /* why no retry follows, if the attempt earned one */
};

#define MM_ONLY_BATCH_JOBS "Slurm can requeue only batch jobs"

#define MM_NO_RETRY_FACTS \
	{ \
		.typed_bytes = MM_UNKNOWN, .next_bytes = MM_UNKNOWN \
	}

/* What a job's history said when it ended. Sizes are as above, and 0 for none. */
struct mm_past {
	struct mm_setback setback;
	uint64_t killed_bytes; /* the run before it had less, and was killed */
};

/* Identifies repeated runs of the same job. Any field may be empty. */
struct mm_submission {
	char script[PATH_MAX];
	char directory[PATH_MAX];
	char partition[MM_NAME_SIZE];
	char label[MM_LABEL_SIZE];
	uint64_t tasks; /* these three are what it asked for; 0 if not known */
	uint64_t tasks_per_node;
	uint64_t cpus_per_task;
	uint64_t least_cpus_per_node; /* MaxMemPerCPU may have raised this */
	struct mm_retry_facts retry;
	struct mm_past past;
};

extern const struct mm_submission mm_no_submission;

/* Values of `stopped_by`. */
#define MM_CANCELLED "cancelled"
#define MM_TIMEOUT "timeout"
#define MM_REQUEUED "requeued"
#define MM_PREEMPTED "preempted"
#define MM_NODE_FAILED "node-failure"

/* Why a job, or a step of it, did not end well. */
struct mm_ending {
	uint64_t exit_status;
	uint64_t signal;
	char step[MM_WORD_SIZE]; /* the step that failed, if the job continued after it */
	char stopped_by[MM_WORD_SIZE]; /* empty unless Slurm ended the job */
	uint64_t address_limit_bytes;
};

#define MM_NO_ENDING \
	((struct mm_ending){ .exit_status = MM_UNKNOWN, \
			     .signal = MM_UNKNOWN, \
			     .address_limit_bytes = MM_UNLIMITED })

/* Values of `floor_cause`. */
#define MM_FLOOR_STEPS "steps"
#define MM_FLOOR_KEYS "keys"
#define MM_FLOOR_VIRTUAL_SIZE "virtual-size"

struct mm_step_record {
	char step[MM_WORD_SIZE];
	uint64_t request_bytes;
	uint64_t limit_max_bytes;
	uint64_t peak_bytes;
	uint64_t task_count;
	uint64_t oom_kills;
	bool own_request; /* set on the srun line, so independent of the job's request */
};

struct mm_task_record {
	char step[MM_WORD_SIZE];
	uint64_t rank;
	uint64_t peak_bytes;
	uint64_t private_bytes; /* of that peak; a spike of unknown kind is in none of the three */
	uint64_t shared_bytes;
	uint64_t kernel_bytes;
};

/* The timeline of one rank or, if `step` is empty, of the whole job on this node. */
struct mm_trace {
	char step[MM_WORD_SIZE];
	uint64_t rank;
	struct mm_timeline timeline;
};

/* The highest totals that any process scan found. */
struct mm_sums {
	uint64_t process_count;
	uint64_t resident_bytes;
	uint64_t virtual_bytes;
};

/* The use at the time of a save, while the job runs. */
struct mm_current {
	uint64_t need_bytes;
	uint64_t bytes_per_hour; /* if it is growing steadily */
	struct mm_rank_need {
		char step[MM_WORD_SIZE];
		uint64_t rank;
		uint64_t need_bytes;
	} ranks[MM_CURRENT_RANKS]; /* largest first; zeros for none */
};

#define MM_NO_CURRENT \
	((struct mm_current){ .need_bytes = MM_UNKNOWN, .bytes_per_hour = MM_UNKNOWN })

struct mm_node_record {
	struct mm_job_facts job;
	char name[MM_NAME_SIZE];
	/* The version of mem-model on that node; empty in the first release's records. */
	char release[MM_WORD_SIZE];
	uint64_t cgroup_id;
	uint64_t start_time;
	uint64_t end_time;
	uint64_t saved_time;
	uint64_t request_bytes;
	uint64_t request_per_cpu_bytes; /* if that is how it was asked for */
	uint64_t request_per_gpu_bytes; /* likewise */
	uint64_t loan_bytes; /* the larger request that its limits follow, if it may borrow; or 0 */
	char taken_back[MM_WORD_SIZE]; /* one of mm_take_back_words, if we stopped it for that */
	uint64_t cpus;
	uint64_t concurrent_tasks;
	struct mm_limits limits;
	struct mm_peak peak;
	uint64_t peak_elapsed_ms; /* unknown if its release did not record commands */
	struct mm_current current;
	uint64_t oom_kills;
	uint64_t node_oom_kills; /* of those, kills from a node-wide OOM while within the request */
	uint64_t files_bytes; /* the file data that it uses, if it is starved of cache */
	uint64_t reused_file_bytes; /* file data mapped or re-read, plus a write buffer */
	uint64_t unexplained_read_bytes; /* cache hits that reused_file_bytes does not explain */
	uint64_t floor_bytes; /* the smallest request that the job can run with unchanged */
	char floor_cause[MM_WORD_SIZE];
	struct mm_sizer sizer;
	uint64_t hugetlb_bytes;
	uint64_t least_request_bytes; /* the smallest sufficient request, with percentage limits */
	struct mm_sums sums;
	bool hugetlb_counted; /* this node charges such pages, so they are in the peak */
	bool kills_at_high; /* the user set high, and the site's at-high=kill made it the limit */
	bool rereads; /* it waited for refaults, even if starvation is not proven */
	bool signalled; /* at a warning, so it may have stopped early */
	bool stopped; /* by us, to be retried */
	bool ran_out; /* a kill, or an allocation that failed at a limit */
	bool outgrew_share; /* it hit a limit that is a percentage of the request */
	bool failed; /* its script or tasks failed or were signalled, or Slurm ended it */
	struct mm_ending ending;
	bool settled; /* no step or ssh session was running when it was saved */
	bool has_session; /* it is unsettled only because of an ssh session */
	bool steps_only; /* --mem-model was given to some steps, but not to the job */
	bool by_default; /* monitored by the site's default, not at the user's request */
	bool from_start; /* it covers the job from its start, not just some steps */
	bool is_live; /* it was read from this node's live file, not from the store */
	uint64_t details_start_time; /* after a merge, of the record that gave the timeline; or 0 */
	uint64_t omitted_steps;
	uint64_t omitted_tasks;
	struct mm_step_record *steps;
	size_t step_count;
	struct mm_task_record *tasks;
	size_t task_count;
	struct mm_finding *findings;
	size_t finding_count;
	struct mm_command *commands; /* highest peak first */
	size_t command_count;
	struct mm_trace *traces; /* the job's first */
	size_t trace_count;
	struct mm_profiles *profiles; /* or NULL */
	char *node_list; /* all the job's nodes, on its lead node; or NULL */
	struct mm_submission *submission; /* on its lead node; or NULL */
	char *source; /* the file that it was read from, or the store that it was just saved in */
};

/* Both are scrubbed, and the name ends at a newline. */
void mm_job_facts_set_names(struct mm_job_facts *facts, const char *job_name, const char *account);

/* Insert a rank into a list that starts as zeros, largest first. Returns its place, or `count`. */
size_t mm_ranks_keep_largest(struct mm_rank_need *ranks, size_t count, const char *step,
			     uint64_t rank, uint64_t need_bytes);

/* An empty record with no room for lists. */
struct mm_node_record mm_node_record_blank(void);

/* Give the lists room for their maximum length, on the heap, keeping what they hold. */
int mm_node_record_reserve(struct mm_node_record *record);
void mm_node_record_release(struct mm_node_record *record);

/* Whether this is from the lead node, the one that queries Slurm about the job. */
bool mm_node_record_is_lead(const struct mm_node_record *record);

/* Whether no other record of this attempt can exist. */
bool mm_node_record_is_whole_job(const struct mm_node_record *record);

/* One of mm_take_back_words. A later release's word counts as the node's need. */
enum mm_take_back mm_take_back_of(const char *word);

/* Whether the job hit its own limit, as opposed to a node-wide OOM. */
bool mm_node_record_outgrew(const struct mm_node_record *record);

/* Whether it has a finding for a kill in that step; with "", in any. */
bool mm_node_record_lists_kill(const struct mm_node_record *node, const char *step);

/* Raise its floor, but not above the request. */
void mm_node_record_raise_floor(struct mm_node_record *record, uint64_t bytes, const char *cause);

/* These require mm_node_record_reserve. */
void mm_node_record_add_step(struct mm_node_record *record, const struct mm_step_record *step);
void mm_node_record_add_task(struct mm_node_record *record, const struct mm_task_record *task);
void mm_node_record_add_finding(struct mm_node_record *record, const struct mm_finding *finding);
void mm_node_record_add_trace(struct mm_node_record *record, const struct mm_trace *trace);

#endif
