/* mem-model report --waste: who asked for memory that they did not need. */
#ifndef MM_CLI_WASTE_H
#define MM_CLI_WASTE_H

#include "cli/selection.h"
#include "record/job.h"

enum mm_waste_by {
	MM_WASTE_BY_USER,
	MM_WASTE_BY_NAME,
	MM_WASTE_BY_ACCOUNT,
	MM_WASTE_BY_PARTITION,
	MM_WASTE_KINDS,
};

extern const char *const mm_waste_words[MM_WASTE_KINDS];

/* Returns an exit status. */
int mm_list_waste(const struct mm_selection *selection, enum mm_waste_by by, bool as_csv,
		  bool as_json);

#endif
