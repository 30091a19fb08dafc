/* Reads the files of /proc/PID at real-time priority. host/realtime.h says why. */
#ifndef MM_HOST_PROC_FILE_H
#define MM_HOST_PROC_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct mm_proc_path {
	char text[64];
};

struct mm_proc_path mm_proc_path_of(uint64_t pid, const char *name);

/* Reads at most size - 1 bytes and adds a NUL. Returns the length, which is 0 on failure. */
size_t mm_proc_read_text(uint64_t pid, const char *name, char *text, size_t size);

/* The same for comm, which holds no memory, and for smaps_rollup: see mm_proc_open_walk. */
size_t mm_proc_read_at_usual_priority(uint64_t pid, const char *name, char *text, size_t size);

/* Returns a descriptor, or -1. */
int mm_proc_open_pagemap(uint64_t pid);

/* A file that is read in items: lines, or the words of cmdline and environ. */
struct mm_proc_file {
	FILE *file;
	char separator;
	bool is_walk;
	char *item;
	size_t size;
};

/* The priority lasts until it is closed. One that cannot be opened has no items; close it too. */
struct mm_proc_file mm_proc_open(uint64_t pid, const char *name, char separator);

/*
 * The lines of smaps. Reading it or smaps_rollup walks page tables, which takes too long for
 * real-time priority. So open them only while the job is far from its limit.
 */
struct mm_proc_file mm_proc_open_walk(uint64_t pid, const char *name);

bool mm_proc_next(struct mm_proc_file *file);
void mm_proc_close(struct mm_proc_file *file);

#endif
