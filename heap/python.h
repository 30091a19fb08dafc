/* The function of the user's Python code that this thread is in. The native stack lacks it. */
#ifndef MM_HEAP_PYTHON_H
#define MM_HEAP_PYTHON_H

#include <stddef.h>
#include <stdint.h>

/* From the constructor, which runs in the main thread. */
void mm_python_prepare(void);

/* `name` starts as zeros, and stays so outside CPython 3.8 to 3.14, or in a script's top level. */
void mm_python_function(char *name, size_t size);

/* That range is about to be unmapped. */
void mm_python_forget(uint64_t start, uint64_t bytes);

#endif
