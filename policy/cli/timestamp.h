/* The values of --since and --until, in local time. */
#ifndef MM_CLI_TIMESTAMP_H
#define MM_CLI_TIMESTAMP_H

#include "core/error.h"

#include <stdbool.h>
#include <stdint.h>

#define MM_TIMESTAMP_FORMS "2026-03-01, 2026-03-01T14:30, today, yesterday, or 7d for a week ago"

/* A day means its start or, with `day_end`, its end. */
int mm_timestamp_parse(const char *text, bool day_end, uint64_t *timestamp, struct mm_error *error);

#endif
