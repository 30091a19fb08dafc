#ifndef MM_TEST_HELPER_H
#define MM_TEST_HELPER_H

#include <stdbool.h>

/* Returns the exit status. */
int fake_helper(char *const argv[]);

/* Log the call, and be as slow or as broken as the test wants. */
bool fake_call_reaches_slurm(const char *line);

#endif
