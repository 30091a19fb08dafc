/* Searching a user's script. Call it only as that user. */
#ifndef MM_HOST_SCRIPT_TEXT_H
#define MM_HOST_SCRIPT_TEXT_H

#include <stdbool.h>

/* Whether the start of the file uses the job's request. False unless it is a regular file. */
bool mm_script_reads_request(const char *path);

#endif
