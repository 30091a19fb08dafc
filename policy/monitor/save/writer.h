/* The subprocess that saves the record. */
#ifndef MM_MONITOR_SAVE_WRITER_H
#define MM_MONITOR_SAVE_WRITER_H

#include "config/site.h"
#include "monitor/detect/leftover-shm.h"
#include "monitor/state/step.h"
#include "record/node.h"
#include "store/layout.h"

struct mm_save_request {
	const struct mm_store *store; /* NULL to keep no record */
	struct mm_node_record record;
	bool is_lead; /* and the job may need a token */
	bool precedes_answer; /* of slurmctld; a failure is silent, since the save is repeated */
	bool is_first_node; /* of the step that waits for this save */
	uint64_t peers; /* as from mm_step_peers */
	uint64_t peers_saved_by_ms; /* each peer that shares the store has a record by then */
	enum mm_report_level report_level;
	bool has_step_line; /* in the job's output already */
	struct mm_output output;
	uint64_t output_by_ms; /* after that, the monitor writes the file without the store */
	struct mm_leftover_search leftovers;
	bool clears_locks; /* an earlier attempt of the job may have left some */
};

/* Takes a struct mm_save_request. Lines for the user go to stdout. Fails if nothing was saved. */
int mm_writer_run(const void *argument);

#endif
