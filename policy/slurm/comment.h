/* Reading and writing the comment fields that slurmdbd keeps, for many jobs at once. These wait. */
#ifndef MM_SLURM_COMMENT_H
#define MM_SLURM_COMMENT_H

#include "config/site.h"
#include "record/job.h"

#define MM_COMMENT_SIZE 256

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

enum mm_lookup { MM_LOOKUP_FAILED = -1, MM_LOOKUP_DONE, MM_LOOKUP_NO_DATABASE };

/* Fill in each job's row, with one sacct. */
enum mm_lookup mm_comments_read(const struct mm_comment_batch *batch, struct mm_error *error);

/* Write each job's new comment to its row, with one sacctmgr. Some may succeed though it fails. */
int mm_comments_write(const struct mm_comment_batch *batch, struct mm_error *error);

/* Fill in the rows from lines of RAW_ID, ID, UID, START, STATE and COMMENT. Changes the text. */
void mm_comments_match(const struct mm_comment_batch *batch, char *lines, const char *marker);

#endif
