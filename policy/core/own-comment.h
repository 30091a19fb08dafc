/* Telling our own text in a job's comment from anyone else's. */
#ifndef MM_CORE_OWN_COMMENT_H
#define MM_CORE_OWN_COMMENT_H

#include <stdbool.h>

#define MM_TOKEN_PREFIX "mem-model:v="

/* Whether it is empty, or a token or a note and nothing else. If so, we may replace it. */
bool mm_comment_is_ours(const char *comment);

#endif
