/* The value of the site's retry-max. Private to this folder. */
#ifndef MM_CONFIG_RETRY_CAPS_H
#define MM_CONFIG_RETRY_CAPS_H

#include "core/room.h"

/* Parse a list of SIZE and PARTITION:SIZE. Changes its text. */
int mm_retry_caps_parse(char *list, struct mm_retry_caps *caps, struct mm_error *error);

#endif
