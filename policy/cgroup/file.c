#include "cgroup/file.h"

#include "cgroup/tree.h"
#include "core/text.h"
#include "core/units.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NUMBER_SIZE 32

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
	char path[PATH_MAX];

	MM_FORMAT(path, MM_CGROUP_MOUNT "%s/%s", cgroup, name);
	return mm_file_read_at(AT_FDCWD, path, text, size);
}

int mm_file_write_in(const char *cgroup, const char *name, const char *text)
{
	char path[PATH_MAX];
	ssize_t written;
	int fd;

	MM_FORMAT(path, MM_CGROUP_MOUNT "%s/%s", cgroup, name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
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
