#ifndef MM_SPANK_PRINT_H
#define MM_SPANK_PRINT_H

/* Print each line, scrubbed and after "mem-model: ", on the user's stderr. */
void mm_print_to_user(const char *lines);

#endif
