/* The plugin's line in plugstack.conf, for programs that Slurm does not load. */
#ifndef MM_CONFIG_PLUGSTACK_H
#define MM_CONFIG_PLUGSTACK_H

#include "config/site.h"
#include "config/slurm-conf.h"

/* Slurm's own limit on the length of a line. */
#define MM_PLUGSTACK_LINE_SIZE 4096

struct mm_plugstack_location {
	char file[PATH_MAX];
	int line; /* 0 for none */
};

struct mm_plugstack {
	char path[PATH_MAX];
	struct mm_plugstack_location first, second; /* the lines that load the plugin */
	struct mm_plugstack_location ignored; /* one that names it, but that Slurm skips */
	/* The remaining fields describe `first`. */
	bool is_required;
	char plugin[PATH_MAX]; /* as written */
	char arguments[MM_PLUGSTACK_LINE_SIZE];
};

/* A missing file is not an error. An unreadable one sets errno and ends the search. */
int mm_plugstack_read(const struct mm_slurm_conf *conf, struct mm_plugstack *stack,
		      struct mm_error *error);

/* The colon-separated folders in which Slurm searches for plugins; false if unknown. */
bool mm_plugstack_folders(const struct mm_slurm_conf *conf, char folders[PATH_MAX]);

/* Find the plugin in the first of those folders that has it. */
bool mm_plugstack_search(const char *folders, const char *plugin, char path[PATH_MAX]);

/* Read mem-model.conf, then apply the line's keys. site->arguments is valid until the next call. */
int mm_plugstack_apply(const struct mm_plugstack *stack, struct mm_site *site,
		       struct mm_error *error);

/*
 * Read slurm.conf, whose path may be "" or missing, and the settings as the plugin would under it.
 * `conf` is filled in even on failure.
 */
int mm_plugstack_read_site(const char *path, struct mm_slurm_conf *conf, struct mm_site *site,
			   struct mm_error *error);

#endif
