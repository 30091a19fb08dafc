/* Reading and writing cgroup interface files, and a gauge of a cgroup's free memory. */
#ifndef MM_CGROUP_FILE_H
#define MM_CGROUP_FILE_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

struct mm_file_path {
	char text[PATH_MAX];
};

/* Where a cgroup's file is in the file system; with "" as the name, the cgroup's folder. */
struct mm_file_path mm_file_path(const char *cgroup, const char *name);

/* Read a whole file from its start, as a string. */
int mm_file_read(int fd, char *text, size_t size);
int mm_file_read_at(int directory_fd, const char *name, char *text, size_t size);

/* Read a file that holds one number, or "max" for MM_UNLIMITED. */
int mm_file_number(int fd, uint64_t *number);
int mm_file_number_at(int directory_fd, const char *name, uint64_t *number);

/* The same by the cgroup's path. */
int mm_file_read_in(const char *cgroup, const char *name, char *text, size_t size);
int mm_file_write_in(const char *cgroup, const char *name, const char *text);

/* The value of a key in lines of "key value"; 0 if this kernel lacks the key. */
uint64_t mm_file_key(const char *text, const char *key);

/* How much a cgroup can still allocate. For a process inside it: a reading allocates nothing. */
struct mm_free_memory;

/* NULL if the cgroup has no memory controller. */
struct mm_free_memory *mm_free_memory_create(const char *mount, const char *path);
void mm_free_memory_destroy(struct mm_free_memory *memory);

/* What is left under memory.max, plus the caches. MM_UNLIMITED if it cannot be read. */
uint64_t mm_free_memory_bytes(struct mm_free_memory *memory);

#endif
