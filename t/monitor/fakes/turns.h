/* A process of the monitor runs only in its turn, which ends when it waits or exits. */
#ifndef MM_TEST_TURNS_H
#define MM_TEST_TURNS_H

#include "shared.h"

extern struct process *this_process;

/* Let the others run until the test clears the flag. */
void wait_while(const bool *flag);

#endif
