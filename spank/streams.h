/* In the batch script's task, which is the user's and has the job's own stdout and stderr. */
#ifndef MM_SPANK_STREAMS_H
#define MM_SPANK_STREAMS_H

#include "ipc/connection.h"

#include <slurm/spank.h>

/* Add the files that Slurm would truncate for another attempt. */
void mm_streams_read(spank_t spank, struct mm_message *facts);

/* Print the monitor's line, if any, and where the last attempt's output is. */
void mm_streams_print_opening(const struct mm_opening *opening, const struct mm_message *facts);

#endif
