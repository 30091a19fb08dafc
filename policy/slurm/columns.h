/*
 * What mem-model-slurmctld prints about a job: these columns, each ended by a NUL. A number that
 * does not apply is empty. A running monitor may be older than the helper, so only add at the end.
 */
#ifndef MM_SLURM_COLUMNS_H
#define MM_SLURM_COLUMNS_H

enum mm_column {
	MM_COLUMN_UID,
	MM_COLUMN_NODE_COUNT,
	MM_COLUMN_START,
	MM_COLUMN_RESTARTS,
	MM_COLUMN_ARRAY_JOB,
	MM_COLUMN_ARRAY_TASK,
	MM_COLUMN_HET_JOB,
	MM_COLUMN_STATE, /* as squeue spells it, never COMPLETING; empty if it ended by itself */
	MM_COLUMN_NODE_IS_DOWN, /* these four are 0 or 1 */
	MM_COLUMN_IS_PREEMPTED,
	MM_COLUMN_IS_CRON_JOB,
	MM_COLUMN_HAS_OTHER_MEMORY,
	MM_COLUMN_MEMORY_PER_TRES,
	MM_COLUMN_NODE_LIST,
	MM_COLUMN_PARTITION,
	MM_COLUMN_ACCOUNT,
	MM_COLUMN_NAME,
	MM_COLUMN_COMMAND,
	MM_COLUMN_DIRECTORY,
	MM_COLUMN_ADMIN_COMMENT,
	MM_COLUMNS,
};

#endif
