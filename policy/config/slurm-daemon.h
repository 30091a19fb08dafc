/* What /proc shows of a Slurm daemon that runs on this host. */
#ifndef MM_CONFIG_SLURM_DAEMON_H
#define MM_CONFIG_SLURM_DAEMON_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

enum mm_daemon_kind { MM_SLURMD, MM_SLURMCTLD, MM_SACKD, MM_SLURMDBD, MM_DAEMON_KINDS };

/* Either is empty if it is unknown, or hidden from the caller. */
struct mm_slurm_daemon {
	char program[PATH_MAX];
	char conf[PATH_MAX]; /* from -f or SLURM_CONF */
};

/* Whether this is root, or the account "slurm". */
bool mm_slurm_is_admin(uid_t uid);

/*
 * Finds only those accounts' processes, since any user can give a process such a name. Only the
 * first call scans /proc.
 */
bool mm_slurm_daemon_find(enum mm_daemon_kind kind, struct mm_slurm_daemon *daemon);

#endif
