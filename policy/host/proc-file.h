/*
 * Reads the files of /proc/PID without causing a second OOM kill.
 *
 * The kernel keeps a process's memory for as long as someone is in a read of its stat, status,
 * cmdline, environ or maps. If the reader loses its CPU there and the process is killed, the job
 * stays at its limit, and the kernel next kills whoever notices the death: mostly the batch script.
 * So each read runs at the lowest real-time priority, where that is permitted.
 */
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

/* A file that is read in items: lines, or the words of cmdline and environ. */
struct mm_proc_file {
	FILE *file;
	char separator;
	char *item;
	size_t size;
};

/* A file that cannot be opened has no items, but must be closed too. */
struct mm_proc_file mm_proc_open(uint64_t pid, const char *name, char separator);

/*
 * The lines of smaps or smaps_rollup. Their reads walk page tables, which takes too long for
 * real-time priority. So open them only while the job is far from its limit.
 */
struct mm_proc_file mm_proc_open_walk(uint64_t pid, const char *name);

bool mm_proc_next(struct mm_proc_file *file);
void mm_proc_close(struct mm_proc_file *file);

/* Put these around a batch of reads of another file. Pass the first one's result to the second. */
bool mm_realtime_begin(void);
void mm_realtime_end(bool has_begun);

/* Call before dropping root, to keep the permission. */
void mm_realtime_keep_permission(void);

#endif
