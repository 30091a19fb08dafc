#include "cgroup/file.h"

#include "base/text.h"
#include "base/units.h"
#include "cgroup/tree.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NUMBER_SIZE 32

enum { CURRENT, MAX, STAT, FILE_COUNT };

static const char *const gauge_files[] = {
	[CURRENT] = "memory.current",
	[MAX] = "memory.max",
	[STAT] = "memory.stat",
};

struct mm_free_memory {
	int fds[FILE_COUNT];
	char text[4096];
};

struct mm_file_path mm_file_path(const char *cgroup, const char *name)
{
	struct mm_file_path path;

	MM_FORMAT(path.text, MM_CGROUP_MOUNT "%s%s%s", cgroup, *name ? "/" : "", name);
	return path;
}

int mm_file_read(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size - 1, 0);

	if (length < 0)
		return -1;
	text[length] = '\0';
	return 0;
}

int mm_file_read_at(int directory_fd, const char *name, char *text, size_t size)
{
	int fd = openat(directory_fd, name, O_RDONLY | O_CLOEXEC);
	int result;

	if (fd < 0)
		return -1;
	result = mm_file_read(fd, text, size);
	close(fd);
	return result;
}

int mm_file_read_in(const char *cgroup, const char *name, char *text, size_t size)
{
	return mm_file_read_at(AT_FDCWD, mm_file_path(cgroup, name).text, text, size);
}

int mm_file_write_in(const char *cgroup, const char *name, const char *text)
{
	int fd = open(mm_file_path(cgroup, name).text, O_WRONLY | O_CLOEXEC);
	ssize_t written;

	if (fd < 0)
		return -1;
	written = write(fd, text, strlen(text));
	close(fd);
	return written < 0 ? -1 : 0;
}

static uint64_t number_in(const char *text)
{
	return strncmp(text, "max", 3) == 0 ? MM_UNLIMITED : strtoull(text, NULL, 10);
}

int mm_file_number(int fd, uint64_t *number)
{
	char text[NUMBER_SIZE];

	if (mm_file_read(fd, text, sizeof(text)) < 0)
		return -1;
	*number = number_in(text);
	return 0;
}

int mm_file_number_at(int directory_fd, const char *name, uint64_t *number)
{
	char text[NUMBER_SIZE];

	if (mm_file_read_at(directory_fd, name, text, sizeof(text)) < 0)
		return -1;
	*number = number_in(text);
	return 0;
}

uint64_t mm_file_key(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = strstr(text, key); at; at = strstr(at + length, key))
		if ((at == text || at[-1] == '\n') && at[length] == ' ')
			return number_in(at + length + 1);
	return 0;
}

struct mm_free_memory *mm_free_memory_create(const char *mount, const char *path)
{
	struct mm_free_memory *memory = calloc(1, sizeof(*memory));
	bool is_readable = true;

	if (!memory)
		return NULL;
	for (size_t i = 0; i < FILE_COUNT; i++) {
		char file[PATH_MAX];

		MM_FORMAT(file, "%s%s/%s", mount, path, gauge_files[i]);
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
