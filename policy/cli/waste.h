/* mem-model report --waste: who asked for memory that they did not need. */
#ifndef MM_CLI_WASTE_H
#define MM_CLI_WASTE_H

#include "cli/selection.h"
#include "cli/waste-totals.h"

/* Returns an exit status. */
int mm_list_waste(const struct mm_selection *selection, enum mm_waste_by by, bool as_csv,
		  bool as_json);

#endif
