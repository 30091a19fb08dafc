/* The values of the filters: times, and lists of names as Slurm's commands take them (a,b). */
#ifndef MM_CLI_FILTERS_H
#define MM_CLI_FILTERS_H

#include "base/log.h"
#include "record/node.h"

#include <stdbool.h>
#include <stdint.h>

/* Slurm's commands allow quotes round a list too. */
#define MM_NAME_SEPARATORS ", \t\r\n\"'"

/* Copies the next name and returns true, unless the list has ended. */
bool mm_next_name(const char **list, char name[MM_NAME_SIZE]);

/* Letter case does not matter. */
bool mm_names_include(const char *list, const char *wanted);

/* Job names are exact, and may hold spaces; one with a comma is found if it is the whole list. */
bool mm_job_names_include(const char *list, const char *wanted);

/* For a repeated option. `list` may be NULL. The result lasts as long as the process. */
const char *mm_names_join(const char *list, const char *more);

#define MM_TIMESTAMP_FORMS "2026-03-01, 2026-03-01T14:30, today, yesterday, or 7d for a week ago"

/* For --since and --until, in local time. A day means its start or, with `day_end`, its end. */
int mm_timestamp_parse(const char *text, bool day_end, uint64_t *timestamp, struct mm_error *error);

#endif
