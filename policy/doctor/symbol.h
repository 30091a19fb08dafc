/* Reading a shared object without loading it: outside Slurm, a plugin may not load at all. */
#ifndef MM_DOCTOR_SYMBOL_H
#define MM_DOCTOR_SYMBOL_H

#include <stdbool.h>
#include <stdint.h>

/* The value of a 32-bit constant that the file exports. */
bool mm_symbol_read(int fd, const char *name, uint32_t *value);

#endif
