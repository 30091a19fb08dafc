/*
 * json-c and libc hide some failures to allocate, and a total would then silently lack jobs. So
 * this program wraps malloc, for the libraries too.
 */
#ifndef MM_CLI_ALLOCATION_H
#define MM_CLI_ALLOCATION_H

/* From now on, exit with an error if any allocation fails. */
void mm_exit_if_out_of_memory(void);

#endif
