/* Lengths of time as people type them. */
#ifndef MM_CORE_DURATION_H
#define MM_CORE_DURATION_H

#include "core/error.h"

#include <stdint.h>

/* "90s", "5 min", "12h", "30 days", "2w", "1y", or a bare 0. */
int mm_duration_parse(const char *text, uint64_t *seconds, struct mm_error *error);

#endif
