/* After a job of sbatch or srun: adding it to its user's history, and sizing its array from that.
 */
#ifndef MM_MONITOR_AUTO_LEARN_H
#define MM_MONITOR_AUTO_LEARN_H

#include "monitor/state/job.h"

/* Waits, so call it in a subprocess that has entered the store. */
void mm_learn(const struct mm_job *job);

#endif
