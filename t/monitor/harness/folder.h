/* The test's temporary folder. It holds the store, and for each node the monitor's whole "/". */
#ifndef MM_TEST_FOLDER_H
#define MM_TEST_FOLDER_H

#include <stddef.h>

struct path {
	char text[512];
};

/* These two also open and close `shared`. */
void folder_create(void);
void folder_remove(void);

struct path test_path(const char *name);

/* Where the monitor of that node finds the absolute path. */
struct path node_path(size_t node, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Replace the file's text, or add to it. The file and its folders are made if need be. */
void write_file(struct path path, const char *format, ...) __attribute__((format(printf, 2, 3)));
void append_file(struct path path, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Valid until the next call. Empty if there is no such file. */
const char *read_file(struct path path);

void make_folders_for(struct path path);
void remove_tree(struct path path);

#endif
