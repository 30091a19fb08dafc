/*
 * Writing ended jobs' tokens to their comments in slurmdbd, many at once. The calls wait for Slurm.
 */
#ifndef MM_PUBLISH_SLURMDBD_H
#define MM_PUBLISH_SLURMDBD_H

#include "publish/token.h"
#include "record/attempts.h"

#define MM_COMMENT_SIZE 256
#define MM_PUBLISH_BATCH 100
#define MM_OTHER_TEXT "the job's comment has other text; comment-field can choose another field"

/* One attempt, as Slurm has it. */
struct mm_slurm_row {
	struct mm_job_name id; /* empty if Slurm has no such attempt */
	uint64_t distance; /* how well it matches; 0 is best */
	bool has_ended;
	bool is_resized; /* Slurm goes on with it in another row */
	/* A later attempt has the same id, and sacctmgr can modify only that one. */
	bool is_superseded;
	char comment[MM_COMMENT_SIZE]; /* one with a newline reads as "?" */
};

struct mm_commented_job {
	struct mm_job_facts facts;
	uint64_t start_time; /* on its nodes */
	char new_comment[MM_COMMENT_SIZE];
	struct mm_slurm_row row;
};

/* Jobs of one cluster. Slurm's commands are found beside `squeue`. */
struct mm_comment_batch {
	const char *squeue;
	enum mm_comment_field field;
	struct mm_commented_job **jobs;
	size_t count;
};

/* Fill in the rows from lines of RAW_ID, ID, UID, START, STATE and COMMENT. Changes the text. */
void mm_comments_match(const struct mm_comment_batch *batch, char *lines, const char *marker);

/* From the best to the worst. */
enum mm_outcome {
	MM_NOTHING_PENDING,
	MM_PUBLISHED,
	MM_FIELD_TAKEN, /* it holds someone else's text */
	MM_NOT_YET, /* the job runs, or slurmdbd has yet to hear of its end */
	MM_SLURM_FAILED,
	MM_OUTCOMES,
};

struct mm_publication {
	struct mm_commented_job job;
	uint64_t saved_time;
	bool lacks_end;
	uint64_t reported_nodes;
	enum mm_outcome outcome;
	const char *reason; /* of that outcome, for the log */
};

bool mm_publish_is_wanted(const struct mm_site *site, const struct mm_job_record *job);

struct mm_publication mm_publication_of(const struct mm_job_record *job);

/*
 * Publish up to MM_PUBLISH_BATCH jobs of one cluster, and set their outcomes. Slurm's commands are
 * found beside `squeue`. Fails if any outcome is MM_SLURM_FAILED.
 */
int mm_publish_ended(const struct mm_site *site, const char *squeue, struct mm_publication *list,
		     size_t count, struct mm_error *error);

/* Log the outcome. If that settles the token, take the job off the pending list. */
void mm_publish_conclude(const struct mm_site *site, const struct mm_publication *item);

#endif
