/* The plugin's part in a rerun. */
#ifndef MM_SPANK_RERUN_H
#define MM_SPANK_RERUN_H

#include "ipc/connection.h"
#include "ipc/protocol.h"

#include <slurm/spank.h>

/* A batch script's stdout and stderr. */

/*
 * Before Slurm opens them. Where an array's members share a file, the rerun of one must not
 * truncate what the others have written.
 */
void mm_streams_prepare(spank_t spank, const struct mm_message *start,
			struct mm_connection *connection);

/* The rest are for the script's task, which is the user's and has the files open. */

/* Truncate those that Slurm was told to append to, and that turn out not to be shared. */
void mm_streams_truncate(uint64_t restart_count);

/* Add the files that Slurm would truncate for another attempt. */
void mm_streams_read(spank_t spank, struct mm_message *facts);

/* Print the monitor's line, if any, and where the last attempt's output is. */
void mm_streams_print_opening(const struct mm_opening *opening, const struct mm_message *facts);

/* With no monitor, nothing would see a kill. So a lowered job first gets its typed request back. */

/*
 * Before the tasks run, for a step that cannot be measured. True if the job was requeued for that.
 */
bool mm_restore_request(const struct mm_message *start);

#endif
