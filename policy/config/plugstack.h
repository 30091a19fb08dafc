/* The plugin's line in plugstack.conf, for programs that Slurm does not load. */
#ifndef MM_CONFIG_PLUGSTACK_H
#define MM_CONFIG_PLUGSTACK_H

#include "config/site.h"

/* mem-model.conf with that line's keys over it, as the plugin would have them on this host. */
int mm_plugstack_read_site(struct mm_site *site, struct mm_error *error);

#endif
