#include "cgroup/enclosure.h"

#include "cgroup/file.h"
#include "core/text.h"
#include "core/units.h"

#include <string.h>
#include <unistd.h>

/* Each is empty, or starts with "max", unless it limits something. */
static const char *const limit_files[] = { "memory.max", "memory.high", "memory.swap.max",
					   "cpu.max",	 "cpuset.cpus", "cpuset.mems",
					   "io.max" };

static void add_limits(const char *path, struct mm_enclosure *enclosure)
{
	struct mm_error ignored;
	int fd = mm_cgroup_open(path, &ignored);
	uint64_t number;
	char text[16];

	if (fd < 0)
		return;
	if (mm_file_number_at(fd, "memory.max", &number) == 0)
		enclosure->max_bytes = mm_min(enclosure->max_bytes, number);
	if (mm_file_number_at(fd, "pids.max", &number) == 0)
		enclosure->most_tasks = mm_min(enclosure->most_tasks, number);
	for (size_t i = 0; !*enclosure->limit && i < MM_COUNT(limit_files); i++)
		if (mm_file_read_at(fd, limit_files[i], text, sizeof(text)) == 0 &&
		    *mm_trim(text) && strncmp(text, "max", 3) != 0)
			MM_FORMAT(enclosure->limit, "%s of %s", limit_files[i], path);
	close(fd);
}

static bool holds(const char *ancestor, const char *path)
{
	size_t length = strlen(ancestor);

	return strncmp(ancestor, path, length) == 0 && (!path[length] || path[length] == '/');
}

struct mm_enclosure mm_enclosure_of(const char *path, const char *kept)
{
	struct mm_enclosure enclosure = { MM_UNLIMITED, MM_UNLIMITED, "" };
	char ancestor[MM_CGROUP_PATH_SIZE];

	MM_COPY(ancestor, path);
	/* The root too, which in a container has limits. */
	while (!kept || !holds(ancestor, kept)) {
		char *slash = strrchr(ancestor, '/');

		add_limits(ancestor, &enclosure);
		if (!slash)
			break;
		*slash = '\0';
	}
	return enclosure;
}
