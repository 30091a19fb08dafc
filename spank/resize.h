/* From 26.05, Slurm can lower a running job's memory. It calls no hook, and may write no limit. */
#ifndef MM_SPANK_RESIZE_H
#define MM_SPANK_RESIZE_H

#include "ipc/connection.h"

#include <slurm/spank.h>

/* From init_post_opt: have the connection's thread tell the monitor of any change. */
void mm_resize_watch(spank_t spank, struct mm_connection *connection);

#endif
