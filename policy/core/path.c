#include "core/path.h"

#include "core/text.h"

#include <string.h>

void mm_path_resolve(const char *directory, const char *path, char resolved[PATH_MAX])
{
	char joined[2 * PATH_MAX];
	char *rest = joined;

	MM_FORMAT(joined, "%s/%s", *path == '/' ? "" : directory, path);
	*resolved = '\0';
	while (rest) {
		const char *name = strsep(&rest, "/");
		char *slash = strrchr(resolved, '/');

		if (strcmp(name, "..") == 0)
			*(slash ? slash : resolved) = '\0';
		else if (*name && strcmp(name, ".") != 0)
			mm_append(resolved, PATH_MAX, "/%s", name);
	}
	if (!*resolved)
		mm_append(resolved, PATH_MAX, "/");
	mm_scrub(resolved);
}
