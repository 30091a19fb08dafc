/* Finds Slurm's daemons, commands and slurm.conf, under any prefix, without running anything. */
#ifndef MM_CONFIG_SLURM_INSTALL_H
#define MM_CONFIG_SLURM_INSTALL_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

enum mm_daemon_kind { MM_SLURMD, MM_SLURMCTLD, MM_SACKD, MM_SLURMDBD, MM_DAEMON_KINDS };

/* What /proc shows of a daemon on this host. Either is empty if it is unknown or hidden. */
struct mm_slurm_daemon {
	char program[PATH_MAX];
	char conf[PATH_MAX]; /* from -f or SLURM_CONF */
};

/*
 * Finds only processes of root or the account "slurm", since any user can give a process such a
 * name. Only the first call scans /proc.
 */
bool mm_slurm_daemon_find(enum mm_daemon_kind kind, struct mm_slurm_daemon *daemon);

struct mm_slurm_install {
	char squeue[PATH_MAX]; /* just "squeue" if it is on the PATH, or was not found */
	char conf[PATH_MAX]; /* empty if none was found */
	char plugin_folder[PATH_MAX]; /* the default PluginDir; empty if unknown */
	bool conf_is_unusual; /* Slurm's commands find it only through SLURM_CONF */
};

/*
 * The commands are taken from the PATH, or else from the prefix of a running daemon, the prefix of
 * this build, or /opt/slurm. slurm.conf is SLURM_CONF, or else the default of those commands, the
 * one in a usual folder, that of a running daemon, or the one under the commands' prefix.
 */
void mm_slurm_install_find(struct mm_slurm_install *slurm);

/* Set SLURM_CONF if Slurm's commands need it. */
void mm_slurm_install_export(const struct mm_slurm_install *slurm);

#endif
