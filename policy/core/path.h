/* Path manipulation that does not access the file system. */
#ifndef MM_CORE_PATH_H
#define MM_CORE_PATH_H

#include <limits.h>

/* Resolve `path` against `directory`, and remove ".", ".." and doubled slashes. */
void mm_path_resolve(const char *directory, const char *path, char resolved[PATH_MAX]);

#endif
