/* One attempt of a job, merged from its nodes' records. */
#ifndef MM_RECORD_JOB_H
#define MM_RECORD_JOB_H

#include "limits/retry.h"
#include "record/job-advice.h"
#include "record/loan.h"

enum mm_job_state {
	MM_JOB_RUNNING,
	MM_JOB_COMPLETED,
	MM_JOB_KILLED, /* ran out of memory, whatever its exit status */
	MM_JOB_FAILED,
	MM_JOB_CANCELLED, /* or requeued, or pre-empted */
	MM_JOB_TIMED_OUT,
	MM_JOB_STATES,
};

extern const char *const mm_job_state_words[MM_JOB_STATES];

/* Memory requested times run time, over all nodes. A borrower counts at its peak. */
struct mm_memory_time {
	double reserved_byte_seconds; /* by this attempt, and by those that we retried before it */
	double typed_byte_seconds; /* by this attempt alone, had it had the typed request */
	uint64_t retries;
	uint64_t take_backs; /* restarts that used no retry */
	uint64_t taken_back_bytes; /* what those attempts had borrowed */
	bool has_borrowed;
	uint64_t jobs;
};

struct mm_job_record {
	struct mm_job_facts facts;
	uint64_t start_time;
	uint64_t end_time;
	uint64_t saved_time; /* the latest of any node */
	uint64_t request_bytes; /* these two are the highest node's, since --mem is per node */
	struct mm_peak peak;
	uint64_t borrowed_bytes; /* the most of any node, at its peak */
	uint64_t median_peak_bytes; /* these two are over its nodes */
	uint64_t lowest_peak_bytes;
	const struct mm_task_record *highest_task; /* NULL if no srun task has a figure */
	const struct mm_node_record *highest_task_node;
	uint64_t oom_kills;
	uint64_t node_oom_kills;
	uint64_t least_request_bytes; /* the likely peak; more, if a limit is a share */
	struct mm_job_advice advice;
	struct mm_job_advice least_advice; /* the advice if the attempt had completed */
	struct mm_memory_time memory_time;
	enum mm_job_state state;
	enum mm_take_back taken_back; /* why this attempt was stopped, on any node */
	enum mm_skipping skipping;
	const struct mm_finding *earlier_leftovers; /* of the last retried attempt with any */
	struct mm_ending ending;
	const struct mm_submission *submission; /* NULL if no node has it */
	uint64_t reported_nodes; /* nodes whose last save was settled */
	bool ran_out;
	bool outgrew; /* it hit its own limit, as opposed to a node-wide OOM */
	bool starved;
	bool rereads;
	bool signalled;
	bool failed;
	bool from_start;
	bool partial; /* some node or some period was not measured */
	bool complete;
	bool is_continued; /* a later attempt's advice covers this one */
	struct mm_node_record *nodes; /* highest peak first */
	size_t node_count;
	struct mm_finding imbalance; /* its kind is empty if there is none */
};

/* Zero-initialize. */
struct mm_finding_cursor {
	const struct mm_finding *finding;
	size_t node;
	size_t next;
};

/* Its submission, or an empty one. */
static inline const struct mm_submission *mm_job_submission(const struct mm_job_record *job)
{
	return job->submission ? job->submission : &mm_no_submission;
}

/* Compute the job's totals from its nodes, which must be sorted by peak. */
void mm_job_total(struct mm_job_record *job);

/* If `earlier` is an attempt of the same job, make the advice cover it too, and return true. */
bool mm_job_cover_earlier(struct mm_job_record *job, struct mm_job_record *earlier);

/* What the node's request would have been, had we not changed it. */
uint64_t mm_job_typed_bytes(const struct mm_job_record *job, const struct mm_node_record *node);

/* What it had borrowed, if it was stopped for that; else 0. */
static inline uint64_t mm_job_taken_back_bytes(const struct mm_job_record *job)
{
	return job->taken_back ? job->borrowed_bytes : 0;
}

/* Its request and what it borrowed, per node; 0 if it has no request. */
static inline uint64_t mm_job_held_bytes(const struct mm_job_record *job)
{
	return mm_known_or(job->request_bytes, 0) + job->borrowed_bytes;
}

/* Whether we have requeued this attempt. */
bool mm_job_is_retried(const struct mm_job_record *job);

void mm_memory_time_add(struct mm_memory_time *sum, struct mm_memory_time part);

/* Keep the more informative of two endings. */
void mm_ending_merge(struct mm_ending *into, const struct mm_ending *other);

/* Whether the peak may understate the need: the job ended early, was slowed or partly measured. */
bool mm_job_is_inconclusive(const struct mm_job_record *job);

/* A job made from this one record, which it borrows. */
struct mm_job_record mm_job_record_of(struct mm_node_record *record);

/* Set highest_task anew, after a change to the lists. */
void mm_job_find_highest_task(struct mm_job_record *job);

struct mm_job_name {
	char text[64];
};

/* An id for this job alone. The raw id of an array's last task would name the whole array. */
struct mm_job_name mm_job_name_of(const struct mm_job_facts *facts);

/* Step through the findings of all nodes and of the job as a whole. */
bool mm_job_next_finding(const struct mm_job_record *job, struct mm_finding_cursor *cursor);

#endif
