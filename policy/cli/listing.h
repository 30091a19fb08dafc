/* mem-model report, with a row for each attempt. */
#ifndef MM_CLI_LISTING_H
#define MM_CLI_LISTING_H

#include "cli/ordering.h"

/* Returns an exit status. */
int mm_list_jobs(const struct mm_selection *selection, struct mm_ordering ordering, bool as_csv);

#endif
