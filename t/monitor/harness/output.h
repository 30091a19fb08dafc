/* For tests of what a whole job prints. */
#ifndef MM_TEST_OUTPUT_H
#define MM_TEST_OUTPUT_H

#include "harness.h"

extern char output[32768];

/* Ends the job, and collects what all its steps have printed into `output`. */
void collect_output(void);

size_t count_of(const char *part);

/* Collects it. It must have that advice and no other, in few and plain lines. */
void assert_short_output(size_t most_lines, const char *advice);

/* Steady growth past the warning, and then the kill. */
void leak_until_killed(struct cgroup *task, uint64_t near_limit_bytes);

void kill_at_once(struct cgroup *task, struct kill_options options);

#endif
