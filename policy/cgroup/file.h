/* Reading and writing cgroup interface files. For this folder, and for /proc files of that form. */
#ifndef MM_CGROUP_FILE_H
#define MM_CGROUP_FILE_H

#include <stddef.h>
#include <stdint.h>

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

#endif
