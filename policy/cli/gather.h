/* Reading the runs that advice and roll-ups are made from. Functions return an exit status. */
#ifndef MM_CLI_GATHER_H
#define MM_CLI_GATHER_H

#include "cli/script.h"
#include "cli/selection.h"
#include "record/runs.h"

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

#endif
