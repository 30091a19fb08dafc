/* Paths as text. Nothing here looks at a file. */
#ifndef MM_CORE_PATH_H
#define MM_CORE_PATH_H

#include <limits.h>

/* The path from `directory`, unless it is absolute, without ".", ".." or doubled slashes. */
void mm_path_resolve(const char *directory, const char *path, char resolved[PATH_MAX]);

#endif
