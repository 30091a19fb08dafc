/*
 * What mem-model-slurmctld prints about a job: these columns, each ended by a NUL. A number that
 * does not apply is empty. A running monitor may be older than the helper, so only add at the end.
 */
#ifndef MM_SLURM_COLUMNS_H
#define MM_SLURM_COLUMNS_H

/* In a list of jobs, this follows each, as one more column. */
#define MM_END_OF_JOB "\f"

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
	MM_COLUMN_JOB_ID,
	MM_COLUMN_COMMENT,
	MM_COLUMN_QUEUED_TASKS, /* for members that Slurm keeps in one record, as in "4-9%2" */
	MM_COLUMN_MEMORY_MIB,
	MM_COLUMN_IS_PER_CPU, /* these six are 0 or 1 */
	MM_COLUMN_IS_MEMORY_TYPED,
	MM_COLUMN_IS_BATCH,
	MM_COLUMN_MAY_REQUEUE,
	MM_COLUMN_IS_EXCLUSIVE,
	MM_COLUMN_IS_COMPLETING,
	MM_COLUMN_WAIT,
	MM_COLUMN_END,
	MM_COLUMN_CPUS,
	MM_COLUMN_REQUESTED_CPUS,
	MM_COLUMN_LEAST_CPUS_PER_NODE,
	MM_COLUMN_CPUS_PER_TASK,
	MM_COLUMN_TASKS,
	MM_COLUMN_TASKS_PER_NODE,
	MM_COLUMN_MIB_IF_PER_CPU, /* empty unless Slurm does not show the form of the request */
	MM_COLUMN_HAS_DEADLINE, /* 1 if it has one, or a reservation */
	MM_COLUMN_STDOUT, /* these two are patterns, as typed; empty for the default */
	MM_COLUMN_STDERR,
	MM_COLUMN_QOS,
	MM_COLUMN_IS_ON_SIBLING, /* 1 if a federation runs it away from its own cluster */
	MM_COLUMN_ENDS_AS_PREEMPTED, /* 1 if Slurm pre-empts it even if its script ends first */
	MM_COLUMNS,
};

/* Why a job is pending. */
enum mm_wait {
	MM_WAIT_UNEXAMINED = 0, /* the scheduler has not tried it yet */
	MM_WAIT_FOR_TURN = 1,
	MM_WAIT_FOR_EVER = 2, /* at a limit or a minimum that its memory may have passed */
};

#endif
