/*
 * A finding: something that went wrong with a job's memory. Its text and its facts are words for
 * people, which no code reads. Its remedy and actions are fields. They are put into words when they
 * are printed or written as JSON, and those words may change.
 */
#ifndef MM_RECORD_FINDING_H
#define MM_RECORD_FINDING_H

#include "measure/kmsg.h"
#include "measure/timeline.h"

#define MM_NAME_SIZE 128
#define MM_WORD_SIZE 16
#define MM_DETAIL_SIZE 640
#define MM_MAX_ACTIONS 16
/* The last of these counts all later kills. */
#define MM_MAX_OOM_FINDINGS 6

#define MM_OOM "oom"
#define MM_NEAR_LIMIT "near-limit"
#define MM_GROWTH "growth"
#define MM_IMBALANCE "imbalance"
#define MM_CACHE_STARVED "cache-starved"
#define MM_LEFTOVER_SHM "leftover-shm"

struct mm_finding_kind {
	const char *name;
	size_t most; /* that a node keeps, so that no kind crowds out another */
	bool is_trouble; /* the job's summary may be longer */
	bool goes_with_kills; /* the nodes that print kills print it */
};

/* It ends with a kind that has no name, and is all zeros. */
extern const struct mm_finding_kind mm_finding_kinds[];

/* Kinds of remedy: a new request, and with it a higher limit if the request would not raise it. */
#define MM_REMEDY_REQUEST "request"
#define MM_REMEDY_STEP_REQUEST "step-request"
#define MM_REMEDY_KEY "key"
#define MM_REMEDY_TASK_LIMIT "task-limit"
#define MM_REMEDY_OUTER_LIMIT "outer-limit"
/* With these, a larger request will not help. */
#define MM_REMEDY_UNBIND "unbind"
#define MM_REMEDY_MOVE "move"
#define MM_REMEDY_RERUN "rerun"

/* What to change after a kill or a slowdown. */
struct mm_remedy {
	char kind[MM_WORD_SIZE]; /* empty for none */
	uint64_t line; /* its place among the details; MM_UNKNOWN if it has none */
	char option[48]; /* the job's new request, as "--mem=4G"; empty if its size is unknown */
	uint64_t bytes; /* for the step's request, the key or the task's limit */
	char step[MM_WORD_SIZE]; /* whose srun line to change */
	char key[32]; /* of --mem-model, to set */
	char remove_key[MM_WORD_SIZE];
};

#define MM_ACTION_SIGNAL "signal"
#define MM_ACTION_SIGNAL_ALL "signal-all" /* to a command and all that it started */
#define MM_ACTION_MISSED_SIGNAL "missed-signal" /* to srun steps, of which none runs here */
#define MM_ACTION_CANCEL "cancel"
#define MM_ACTION_KILL_TASK "kill-task"
#define MM_ACTION_FAILURE "failure" /* of one of those; its line has Slurm's reason */

/* What the monitor did about a finding. */
struct mm_action {
	char kind[MM_WORD_SIZE];
	uint64_t line; /* its place among the details */
	char signal[8]; /* without "SIG" */
	char step[MM_WORD_SIZE]; /* its target; empty for the job */
};

/* A number that does not apply is MM_UNKNOWN. */
struct mm_finding {
	char kind[MM_WORD_SIZE];
	char node[MM_NAME_SIZE];
	char step[MM_WORD_SIZE];
	uint64_t rank;
	uint64_t bytes;
	uint64_t elapsed_ms; /* since the job began on the node */
	uint64_t private_bytes; /* these three split `bytes` */
	uint64_t shared_bytes;
	uint64_t kernel_bytes;
	uint64_t bytes_per_hour;
	char limit[MM_WORD_SIZE];
	uint64_t limit_bytes;
	uint64_t pid;
	char process[MM_PROCESS_NAME_SIZE];
	bool printed; /* the job's output has it already */
	bool names_files; /* in its first detail, which a summary adds to its text */
	struct mm_remedy remedy;
	struct mm_action actions[MM_MAX_ACTIONS];
	size_t action_count;
	char text[512]; /* one short line: all that a job's output shows by default */
	char details[2048]; /* lines with newlines; those of a new remedy or action are empty */
};

struct mm_finding mm_finding_blank(const char *kind, const char *node);

/* Set `bytes` and its three parts. */
void mm_finding_set_level(struct mm_finding *finding, struct mm_level level);

bool mm_finding_is(const struct mm_finding *finding, const char *kind);
const struct mm_finding_kind *mm_finding_kind_of(const struct mm_finding *finding);

/* Add one scrubbed line to the details. Returns its place, or MM_UNKNOWN if there is no room. */
uint64_t mm_finding_add(struct mm_finding *finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* These two give it the next place among the details. `words` is for a failure, and else empty. */
void mm_finding_set_remedy(struct mm_finding *finding, struct mm_remedy remedy);
void mm_finding_add_action(struct mm_finding *finding, struct mm_action action, const char *words);

#define MM_MEM_WILL_NOT_HELP "more --mem will not help: "

/* Returned by value, so that it can stand in a list of printf arguments. */
struct mm_phrase {
	char text[256];
};

/* "rank 1 of step 0", "step 0", "the batch script"; with no step, "the job". */
struct mm_phrase mm_phrase_who(const char *step, uint64_t rank);

/* What it asks for besides a new request: ", and set task-max=150M". May be empty. */
struct mm_phrase mm_phrase_limit_change(const struct mm_remedy *remedy);

/* What helps if a larger request will not: "start it where more memory is free". Else empty. */
struct mm_phrase mm_phrase_other_remedy(const struct mm_remedy *remedy);

/* Empty for a failure, and for a kind that this release does not know. */
struct mm_phrase mm_phrase_action(const struct mm_action *action);

/* These combine as flags. */
enum mm_detail_role { MM_FACTS = 1, MM_ACTIONS = 2, MM_REMEDY = 4 };

/* Zero-initialize. */
struct mm_detail {
	char text[MM_DETAIL_SIZE];
	enum mm_detail_role role;
	size_t count; /* of the lines so far, with this one */
	size_t length; /* that they take up in the finding's details */
};

/* Step through the details. A line that cannot be worded from fields keeps its stored words. */
bool mm_finding_next_detail(const struct mm_finding *finding, struct mm_detail *detail);

#endif
