/*
 * One connected slurmstepd. A step goes through these phases:
 *
 * NEW -> RUNNING -> ENDING -> QUEUED -> SAVING -> PUBLISHING -> DONE
 *
 * Any phase may go straight to DONE, the extern step goes from NEW to QUEUED, and a save that must
 * be repeated goes back to QUEUED.
 */
#ifndef MM_MONITOR_STATE_STEP_H
#define MM_MONITOR_STATE_STEP_H

#include "base/path.h"
#include "ipc/protocol.h"
#include "monitor/detect/near-limit.h"

#include <limits.h>

/* An ended step waits no longer than this for Slurm's answer and the store together. */
#define MM_REPLY_LIMIT_MS 6000

/* The file that --mem-model-output names, and who is to own it. */
struct mm_output {
	char pattern[MM_FILENAME_MAX_LENGTH + 1]; /* empty if there is nothing to write */
	char directory[PATH_MAX];
	char groups[MM_GROUPS_SIZE];
	uint64_t gid;
	uint64_t umask;
};

void mm_output_set(struct mm_output *output, const char *pattern, const struct mm_message *start);

enum mm_step_phase {
	MM_STEP_NEW,
	MM_STEP_RUNNING,
	MM_STEP_ENDING, /* its tasks have exited, but it may still have findings to print */
	MM_STEP_QUEUED, /* it waits for the next save to start */
	MM_STEP_SAVING,
	MM_STEP_PUBLISHING, /* it keeps the job alive, so that slurmctld still takes the token */
	MM_STEP_DONE,
};

struct mm_step {
	struct mm_step *next;
	int fd; /* -1 once slurmstepd has gone */
	enum mm_step_phase phase;
	uint64_t reply_by_ms; /* 0 unless slurmstepd waits for ENDED */
	uint64_t launch_by_ms; /* 0 unless it waits for PREPARED */
	bool was_held; /* for that */
	size_t earlier_readers; /* of the limits, until then */
	struct mm_step_sample sample;
	struct mm_job_sample *job; /* which lists the sample while the step runs */
	/* From its START message. */
	enum mm_role role;
	enum mm_report_level report_level;
	bool job_prints_summary;
	bool is_lead;
	bool reports_step;
	uint64_t node_index;
	uint64_t node_count;
	bool is_resumed;
	bool can_borrow;
	struct mm_output *output; /* the step's own, if any */
	/* What has happened to it. */
	struct mm_near_limit_detector near_limit;
	bool reported_task_error;
	bool signalled; /* with the job's signal */
	bool cancelled;
	bool dies_whole; /* at a kill, since that stops the attempt */
	bool outgrew; /* a kill in it was not the node's fault */
	bool failed;
	int wait_status; /* 0 if not known */
};

struct mm_step *mm_step_create(int fd);
void mm_step_destroy(struct mm_step *step);

/* The step that holds this sample; NULL for NULL. */
struct mm_step *mm_step_of(struct mm_step_sample *sample);

/* Open the step's cgroup, as a START message describes it. */
int mm_step_open(struct mm_step *step, struct mm_job_sample *job, const struct mm_message *start,
		 struct mm_error *error);

/* Fails if the task's limit or oom=task could not be set; the task is added all the same. */
int mm_step_add_task(struct mm_step *step, uint64_t rank, const char *cgroup,
		     struct mm_error *error);

/* Also updates the job's list of running steps. The calls below also set a deadline. */
void mm_step_set_phase(struct mm_step *step, enum mm_step_phase phase);

/* To ENDING. Its cgroups are closed, and its last samples stay. */
void mm_step_end(struct mm_step *step, const struct mm_message *end);

/* An ENDING step waits for something that has its own time limit. Call this at each tick. */
void mm_step_keep_waiting(struct mm_step *step);

/* To QUEUED if it needs a save; else to DONE, and slurmstepd goes on. */
void mm_step_queue_or_release(struct mm_step *step, bool needs_save);

/* To PUBLISHING, until that time at the latest. */
void mm_step_await_publishing(struct mm_step *step, uint64_t until_ms);

/* How many nodes end the job together, the last of them printing its summary; else 0. */
uint64_t mm_step_peers(const struct mm_step *step);

bool mm_step_waits_for_store(const struct mm_step *step);

/* Whether it has started, and its end is not settled yet. */
bool mm_step_is_active(const struct mm_step *step);

/* Whether its slurmstepd can still print lines before the step's end is settled. */
bool mm_step_can_print(const struct mm_step *step);

/* Whether slurmstepd has gone and nothing is left to do for it. */
bool mm_step_can_be_dropped(const struct mm_step *step, bool store_is_stuck);

/* Never blocks; a slurmstepd that does not read loses the message. */
void mm_step_send(const struct mm_step *step, enum mm_message_type type, const char *text);

/* Let slurmstepd go on. Only the first call has an effect. */
void mm_step_reply(struct mm_step *step);

/* A step that finds no free entry is not remembered. Most steps never need one. */
#define MM_MAX_FLAGGED_STEPS 64

/*
 * What has been done for each running step, kept in the state so that a monitor that takes over
 * does not warn, signal or cancel a second time.
 */
struct mm_step_flags {
	struct mm_flagged_step {
		char step[MM_WORD_SIZE]; /* empty in a free entry */
		struct mm_near_limit_detector near_limit;
		bool lifted;
		bool throttled;
		bool signalled;
		bool cancelled;
		bool outgrew;
	} entries[MM_MAX_FLAGGED_STEPS];
};

/* After a warning or a kill in the step. Does nothing for NULL. */
void mm_step_flags_save(struct mm_step_flags *flags, const struct mm_step *step);

void mm_step_flags_restore(struct mm_step_flags *flags, struct mm_step *step);

/* At the step's end. */
void mm_step_flags_forget(struct mm_step_flags *flags, const struct mm_step *step);

#endif
