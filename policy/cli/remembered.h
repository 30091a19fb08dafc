/* What advise takes from the history that `auto` keeps. */
#ifndef MM_CLI_REMEMBERED_H
#define MM_CLI_REMEMBERED_H

#include "cli/gather.h"

/* For a script or label with no records left, gather its runs from the history instead. */
void mm_gather_remembered(const struct mm_selection *selection, const struct mm_script *script,
			  struct mm_gathering *gathering);

#endif
