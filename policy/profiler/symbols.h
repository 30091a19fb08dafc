/* The functions of a program or library, from its ELF file. That is the user's: be the user. */
#ifndef MM_PROFILER_SYMBOLS_H
#define MM_PROFILER_SYMBOLS_H

#include "measure/heap-table.h"
#include "profiler/libraries.h"

struct mm_symbols;

/* Shared by all processes that have the same file. NULL without memory. */
struct mm_symbols *mm_symbols_find(const struct mm_heap_module *module);

const struct mm_library *mm_symbols_library(const struct mm_symbols *symbols);

/*
 * The function at that address of the file. With debug information, it is the innermost inlined one
 * that is not generic. Empty if the file has no name for it, or is not the one that was loaded.
 * The first call reads the file, as process `pid` sees it if that still runs.
 */
const char *mm_symbols_function(struct mm_symbols *symbols, uint64_t pid, uint32_t offset);

/* Free all files, so that the limits on their number and size start again. */
void mm_symbols_forget(void);

#endif
