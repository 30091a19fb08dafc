/* Reading and writing a job's comment fields. These calls wait. */
#ifndef MM_SLURM_COMMENT_H
#define MM_SLURM_COMMENT_H

#include "config/site.h"
#include "record/job.h"

#define MM_COMMENT_SIZE 256

/* One attempt, as Slurm has it. */
struct mm_slurm_row {
	struct mm_job_name id;
	uint64_t start_time;
	bool has_ended;
	/* A later attempt has the same id, and sacctmgr can modify only that one. */
	bool is_superseded;
	char comment[MM_COMMENT_SIZE]; /* one with a newline reads as "?" */
};

enum mm_lookup { MM_LOOKUP_FAILED = -1, MM_LOOKUP_FOUND, MM_LOOKUP_NO_ROW, MM_LOOKUP_NO_DATABASE };

/* From slurmctld: the AdminComment of the attempt, if it still runs. */
enum mm_lookup mm_comment_of_running(const char *squeue, const struct mm_job_record *job,
				     struct mm_slurm_row *row, struct mm_error *error);
int mm_comment_set_running(const char *squeue, const struct mm_slurm_row *row, const char *text,
			   struct mm_error *error);

/* From slurmdbd. */
enum mm_lookup mm_comment_of_stored(const char *squeue, const struct mm_job_record *job,
				    enum mm_comment_field field, struct mm_slurm_row *row,
				    struct mm_error *error);
int mm_comment_set_stored(const char *squeue, const char *cluster, const struct mm_slurm_row *row,
			  enum mm_comment_field field, const char *text, struct mm_error *error);

/* Find the attempt in lines of RAW_ID, ID, UID, START, STATE and COMMENT. Changes the text. */
bool mm_comment_find_row(char *lines, const char *marker, const struct mm_job_record *job,
			 struct mm_slurm_row *row);

#endif
