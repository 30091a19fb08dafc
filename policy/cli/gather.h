/* Reading the runs that advice and roll-ups are made from. */
#ifndef MM_CLI_GATHER_H
#define MM_CLI_GATHER_H

#include "cli/selection.h"
#include "record/job-advice.h"
#include "sizing/past-jobs.h"

/* The batch script that `advise` is asked about; or, for --wrap, the working directory. */
struct mm_script {
	char path[PATH_MAX]; /* as sbatch would name it */
	char real_path[PATH_MAX]; /* with no link in it */
	char job_name[2 * MM_NAME_SIZE]; /* that sbatch would give it */
	bool has_form; /* an #SBATCH line asks for memory */
	enum mm_form form;
	uint64_t request_bytes; /* in that form; 0 if it cannot be read */
	uint64_t changed_time;
	bool is_directory;
};

/* The file need not exist any more. */
void mm_script_read(const char *path, struct mm_script *script);

/* Zero-initialize, and release `runs` afterwards. The runs end up sorted, newest first. */
struct mm_gathering {
	struct mm_runs runs;
	bool has_ended; /* at least one run has ended */
	char name[2 * MM_NAME_SIZE]; /* of the newest that ended */
	uint64_t name_time;
	bool names_step;
	bool mixes_histories;
	bool mixes_labels; /* runs of one script have different history labels */
	bool ran_out_of_memory;
};

/* The jobs that the selection's ids name. */
int mm_gather_listed(const struct mm_selection *selection, struct mm_gathering *gathering);

/* An array's tasks, ignoring the selection's filters. Finding none is not an error. */
int mm_gather_array(const struct mm_selection *selection, uint64_t array_job_id,
		    struct mm_gathering *gathering);

/*
 * If the selection is one bare id, as sbatch prints for an array, gather that array's tasks.
 * Elsewhere a bare id means only the task with that raw id.
 */
void mm_gather_array_of_bare_id(const struct mm_selection *selection, struct mm_gathering *array);

/*
 * The latest runs that pass the filters. Without --name or --history, only those that share a
 * history with the last of them; or with the last run of `script`, if that is not NULL.
 */
int mm_gather_history(const struct mm_selection *selection, const struct mm_script *script,
		      struct mm_gathering *gathering);

/* For a script or label with no records left, gather its runs from `auto`'s history. */
void mm_gather_remembered(const struct mm_selection *selection, const struct mm_script *script,
			  struct mm_gathering *gathering);

#endif
