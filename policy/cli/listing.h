/* Lists of attempts for mem-model report. Functions print errors, and return an exit status. */
#ifndef MM_CLI_LISTING_H
#define MM_CLI_LISTING_H

#include "cli/selection.h"

struct mm_ordering {
	int key; /* -1 for the order in which jobs are found */
	bool descends;
};

/* The value of --sort: KEY, +KEY or -KEY, as for squeue. */
int mm_ordering_parse(char *text, struct mm_ordering *ordering);

/* mm_select, in that order. It reads each record twice, so that a long list takes little memory. */
int mm_select_in_order(const struct mm_selection *selection, struct mm_ordering ordering,
		       mm_job_visitor *visit, void *data);

/* A row for each attempt. */
int mm_list_jobs(const struct mm_selection *selection, struct mm_ordering ordering, bool as_csv);

#endif
