#include "cgroup/free-memory.h"

#include "cgroup/file.h"
#include "core/text.h"
#include "core/units.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { CURRENT, MAX, STAT, FILE_COUNT };

static const char *const names[] = {
	[CURRENT] = "memory.current",
	[MAX] = "memory.max",
	[STAT] = "memory.stat",
};

struct mm_free_memory {
	int fds[FILE_COUNT];
	char text[4096];
};

struct mm_free_memory *mm_free_memory_create(const char *mount, const char *path)
{
	struct mm_free_memory *memory = calloc(1, sizeof(*memory));
	bool is_readable = true;

	if (!memory)
		return NULL;
	for (size_t i = 0; i < FILE_COUNT; i++) {
		char file[PATH_MAX];

		MM_FORMAT(file, "%s%s/%s", mount, path, names[i]);
		memory->fds[i] = open(file, O_RDONLY | O_CLOEXEC);
		/* The kernel allocates a file's buffer at its first read. */
		if (mm_file_read(memory->fds[i], memory->text, sizeof(memory->text)) < 0)
			is_readable = false;
	}
	if (is_readable)
		return memory;
	mm_free_memory_destroy(memory);
	return NULL;
}

void mm_free_memory_destroy(struct mm_free_memory *memory)
{
	for (size_t i = 0; memory && i < FILE_COUNT; i++)
		if (memory->fds[i] >= 0)
			close(memory->fds[i]);
	free(memory);
}

uint64_t mm_free_memory_bytes(struct mm_free_memory *memory)
{
	uint64_t current_bytes;
	uint64_t max_bytes;

	if (mm_file_number(memory->fds[MAX], &max_bytes) < 0 || max_bytes == MM_UNLIMITED ||
	    mm_file_read(memory->fds[STAT], memory->text, sizeof(memory->text)) < 0 ||
	    mm_file_number(memory->fds[CURRENT], &current_bytes) < 0)
		return MM_UNLIMITED;
	return mm_sub_sat(max_bytes, current_bytes) + mm_file_key(memory->text, "active_file") +
	       mm_file_key(memory->text, "inactive_file") +
	       mm_file_key(memory->text, "slab_reclaimable");
}
