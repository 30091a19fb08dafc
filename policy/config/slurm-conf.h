/* Reads the settings that we need from slurm.conf and cgroup.conf, without asking a daemon. */
#ifndef MM_CONFIG_SLURM_CONF_H
#define MM_CONFIG_SLURM_CONF_H

#include "limits/retry-state.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#define MM_CONF_VALUE_SIZE 1024
/* Deeper nesting of includes is treated as a loop. */
#define MM_CONF_MAX_DEPTH 16

enum mm_conf_key {
	MM_CONF_AUTH_INFO,
	MM_CONF_CLUSTER_NAME,
	MM_CONF_FILTER_PLUGINS,
	MM_CONF_GATHER_PARAMS,
	MM_CONF_GATHER_TYPE,
	MM_CONF_MAIL_PROG,
	MM_CONF_PLUGIN_DIR,
	MM_CONF_PLUGSTACK,
	MM_CONF_PROCTRACK_TYPE,
	MM_CONF_PROLOG_FLAGS,
	MM_CONF_REQUEUE,
	MM_CONF_SCHEDULER_PARAMS,
	MM_CONF_SELECT_PARAMS,
	MM_CONF_SLURM_USER,
	MM_CONF_STORAGE_TYPE,
	MM_CONF_SUBMIT_PLUGINS,
	MM_CONF_TASK_PLUGIN,
	MM_CONF_VSIZE_FACTOR,
	/* cgroup.conf */
	MM_CONF_ALLOWED_RAM,
	MM_CONF_CGROUP_PLUGIN,
	MM_CONF_CONSTRAIN_CORES,
	MM_CONF_CONSTRAIN_DEVICES,
	MM_CONF_CONSTRAIN_RAM,
	MM_CONF_CONSTRAIN_SWAP,
	MM_CONF_KEY_COUNT
};

struct mm_slurm_conf {
	char path[PATH_MAX];
	bool is_whole; /* it and all that it includes could be read */
	char values[MM_CONF_KEY_COUNT][MM_CONF_VALUE_SIZE]; /* empty if not set */
	char default_partition[MM_CONF_VALUE_SIZE];
	bool has_several_hosts; /* for its compute nodes */
	bool has_separate_controller; /* on another host than the first compute node */
};

/* The first of the usual places that has a slurm.conf. */
bool mm_slurm_conf_find(char path[PATH_MAX]);

/* An unreadable file fails and sets errno. Values from the other files are still filled in. */
int mm_slurm_conf_read(const char *path, struct mm_slurm_conf *conf, struct mm_error *error);

/* Whether a list with commas has the word, in any case. */
bool mm_slurm_conf_lists(const struct mm_slurm_conf *conf, enum mm_conf_key key, const char *word);

/* Whether the value has the text anywhere: "cgroup" is in task/cgroup. */
bool mm_slurm_conf_mentions(const struct mm_slurm_conf *conf, enum mm_conf_key key,
			    const char *text);

bool mm_slurm_conf_is_yes(const struct mm_slurm_conf *conf, enum mm_conf_key key);

/* Whether a batch job may be requeued without --requeue. */
bool mm_slurm_conf_requeues(const struct mm_slurm_conf *conf);

/* A setting with which a job that was lowered might not get its request back. */
struct mm_hindrance {
	const char *setting; /* NULL for none */
	enum mm_obstacle obstacle;
};

struct mm_hindrance mm_slurm_conf_hinders_rerun(const struct mm_slurm_conf *conf);

/* A setting with which a lowered job cannot borrow safely; or NULL. */
const char *mm_slurm_conf_defeats_borrowing(const struct mm_slurm_conf *conf);

/* Resolve `name` relative to the folder that contains `file`. */
void mm_slurm_conf_beside(const char *file, const char *name, char path[PATH_MAX]);

/* fopen, except that a pipe, a device or a folder reads as empty. */
FILE *mm_slurm_conf_open(const char *path);

#endif
