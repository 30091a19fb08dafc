/* Lists of names, as Slurm's commands take them: a,b. */
#ifndef MM_CLI_NAMES_H
#define MM_CLI_NAMES_H

#include "record/node.h"

/* Slurm's commands allow quotes round a list too. */
#define MM_NAME_SEPARATORS ", \t\r\n\"'"

/* Copies the next name and returns true, unless the list has ended. */
bool mm_next_name(const char **list, char name[MM_NAME_SIZE]);

/* Letter case does not matter. */
bool mm_names_include(const char *list, const char *wanted);

/* Job names are exact, and may hold spaces; one with a comma is found if it is the whole list. */
bool mm_job_names_include(const char *list, const char *wanted);

/* For an option that is given again. `list` may be NULL. The result lasts as long as the process.
 */
const char *mm_names_join(const char *list, const char *more);

#endif
