/* Reading the site's settings for a verb. */
#ifndef MM_CLI_SETTINGS_H
#define MM_CLI_SETTINGS_H

#include "config/site.h"
#include "config/slurm-install.h"

/* Find Slurm, and read the settings. Prints every error, and returns an exit status. */
int mm_read_settings(struct mm_slurm_install *slurm, struct mm_site *site);

#endif
