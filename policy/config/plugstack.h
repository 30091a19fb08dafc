/* The plugin's line in plugstack.conf, for programs that Slurm does not load. */
#ifndef MM_CONFIG_PLUGSTACK_H
#define MM_CONFIG_PLUGSTACK_H

#include "config/site.h"
#include "config/slurm-conf.h"

/* Slurm reads no more of a line. */
#define MM_PLUGSTACK_LINE_SIZE 4096

struct mm_plugstack_location {
	char file[PATH_MAX];
	int line; /* 0 for none */
};

struct mm_plugstack {
	char path[PATH_MAX];
	struct mm_plugstack_location first, second; /* the lines that load the plugin */
	struct mm_plugstack_location ignored; /* one that names it, but that Slurm skips */
	/* The rest is of the first. */
	bool is_required;
	char plugin[PATH_MAX]; /* as written */
	char arguments[MM_PLUGSTACK_LINE_SIZE];
};

/* No file is no fault. One that cannot be read fails with its errno, and ends the search. */
int mm_plugstack_read(const struct mm_slurm_conf *conf, struct mm_plugstack *stack,
		      struct mm_error *error);

/* Where Slurm looks for a plugin that has no absolute path, with colons; false if unknown. */
bool mm_plugstack_folders(const struct mm_slurm_conf *conf, char folders[PATH_MAX]);

/* The first of those folders that holds the plugin gives its path. */
bool mm_plugstack_search(const char *folders, const char *plugin, char path[PATH_MAX]);

/* mem-model.conf with the line's keys over it. The site's arguments last until the next call. */
int mm_plugstack_apply(const struct mm_plugstack *stack, struct mm_site *site,
		       struct mm_error *error);

/* mem-model.conf with that line's keys over it, as the plugin would have them on this host. */
int mm_plugstack_read_site(struct mm_site *site, struct mm_error *error);

#endif
