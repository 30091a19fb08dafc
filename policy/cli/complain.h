/* The command's errors, and the start-up checks that report them. */
#ifndef MM_CLI_COMPLAIN_H
#define MM_CLI_COMPLAIN_H

#include "base/log.h"
#include "config/site.h"
#include "config/slurm-conf.h"
#include "config/slurm-install.h"

#include <stdbool.h>

#define MM_EXIT_USAGE 2

/* For what getopt_long refused. Returns MM_EXIT_USAGE. */
int mm_complain_of_option(int option, char **argv);

/* Print "mem-model: " and one scrubbed line on stderr, and return the status. */
int mm_complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Part of the store could not be read. The command fails, whatever it goes on to print. */
int mm_complain_of_reading(const struct mm_error *error);
bool mm_reading_has_failed(void);

/*
 * From now on, exit with an error if any allocation fails. json-c and libc hide some failures, and
 * a total would then silently lack jobs. So this program wraps malloc, for the libraries too.
 */
void mm_exit_if_out_of_memory(void);

/* Find Slurm, and read slurm.conf and our settings. Prints every error, and returns an exit status.
 */
int mm_read_settings(struct mm_slurm_install *slurm, struct mm_slurm_conf *conf,
		     struct mm_site *site);

#endif
