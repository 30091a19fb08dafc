#include "cgroup/file.h"

#include "core/units.h"

#include <fcntl.h>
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
