/*
 * The plugin's part in a rerun: keeping a batch script's stdout and stderr, and giving a lowered
 * job its typed request back.
 */
#ifndef MM_SPANK_RERUN_H
#define MM_SPANK_RERUN_H

#include "ipc/connection.h"
#include "ipc/protocol.h"

#include <slurm/spank.h>

/*
 * Before Slurm opens the output files. Where an array's members share a file, the rerun of one must
 * not truncate what the others have written.
 */
void mm_rerun_prepare_streams(spank_t spank, const struct mm_message *start,
			      struct mm_connection *connection);

/*
 * These three are for the script's task, which is the user's and has the files open.
 *
 * Truncate those that Slurm was told to append to, and that turn out not to be shared.
 */
void mm_rerun_truncate_streams(uint64_t restart_count);

/* Add the files that Slurm would truncate for another attempt. */
void mm_rerun_read_streams(spank_t spank, struct mm_message *facts);

/* Print the monitor's line, if any, and where the last attempt's output is. */
void mm_rerun_print_start(const struct mm_start_reply *reply, const struct mm_message *facts);

/*
 * For a step that has no monitor, before its tasks run or after they were killed: give a lowered
 * job its typed request back. True if the job was requeued for that.
 */
bool mm_rerun_restore_request(const struct mm_message *start, const struct mm_site *site,
			      int limit_ms);

#endif
