/* A command that takes a share of whatever its job is given, such as a JVM with no fixed heap. */
#ifndef MM_CORE_SELF_SIZING_H
#define MM_CORE_SELF_SIZING_H

#include "core/command-name.h"
#include "core/units.h"

#include <stdbool.h>

/* Values of `source`. */
#define MM_SIZED_BY_JAVA "java" /* a JVM with no fixed heap */
#define MM_SIZED_BY_LIMIT "limit" /* a process read the cgroup's limit */
#define MM_SIZED_BY_REQUEST "request" /* a script uses the request */

/* A command that was seen to size itself. Both are empty for none. */
struct mm_sizer {
	char source[16];
	char command[MM_COMMAND_NAME_SIZE];
};

/* Java has a remedy, which is of no use if anything else sizes itself. True if it changed. */
bool mm_sizer_add(struct mm_sizer *sizer, const char *source, const char *command);

/* Whether no other command can change it. */
bool mm_sizer_is_final(const struct mm_sizer *sizer);

#endif
