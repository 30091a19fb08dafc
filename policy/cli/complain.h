/* The command's error messages. */
#ifndef MM_CLI_COMPLAIN_H
#define MM_CLI_COMPLAIN_H

#include "core/error.h"

#include <stdbool.h>

#define MM_EXIT_USAGE 2

/* For what getopt_long refused. Returns MM_EXIT_USAGE. */
int mm_complain_of_option(int option, char **argv);

/* Print "mem-model: " and one scrubbed line on stderr, and return the status. */
int mm_complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Part of the store could not be read. The command fails, whatever it goes on to print. */
int mm_complain_of_reading(const struct mm_error *error);
bool mm_reading_has_failed(void);

#endif
