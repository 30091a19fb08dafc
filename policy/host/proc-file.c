#include "host/proc-file.h"

#include "base/log.h"
#include "base/text.h"
#include "host/realtime.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct mm_proc_path mm_proc_path_of(uint64_t pid, const char *name)
{
	struct mm_proc_path path;

	MM_FORMAT(path.text, "/proc/%" PRIu64 "/%s", pid, name);
	return path;
}

static int open_file(uint64_t pid, const char *name)
{
	const struct mm_proc_path path = mm_proc_path_of(pid, name);
	int fd = open(path.text, O_RDONLY | O_CLOEXEC);

	/* A process may end at any time, which is not worth a line. */
	if (fd < 0 && errno != ENOENT && errno != ESRCH)
		mm_log(MM_LOG_DEBUG, "cannot read %s: %m", path.text);
	return fd;
}

int mm_proc_open_pagemap(uint64_t pid)
{
	int fd;

	mm_realtime_begin();
	fd = open_file(pid, "pagemap");
	mm_realtime_end();
	return fd;
}

size_t mm_proc_read_at_usual_priority(uint64_t pid, const char *name, char *text, size_t size)
{
	int fd = open_file(pid, name);
	ssize_t length = 0;

	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	text[length > 0 ? length : 0] = '\0';
	return length > 0 ? (size_t)length : 0;
}

size_t mm_proc_read_text(uint64_t pid, const char *name, char *text, size_t size)
{
	size_t length;

	mm_realtime_begin();
	length = mm_proc_read_at_usual_priority(pid, name, text, size);
	mm_realtime_end();
	return length;
}

static FILE *open_stream(uint64_t pid, const char *name)
{
	int fd = open_file(pid, name);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");

	if (fd >= 0 && !stream)
		close(fd);
	return stream;
}

struct mm_proc_file mm_proc_open(uint64_t pid, const char *name, char separator)
{
	mm_realtime_begin();
	return (struct mm_proc_file){ .file = open_stream(pid, name), .separator = separator };
}

struct mm_proc_file mm_proc_open_walk(uint64_t pid, const char *name)
{
	return (struct mm_proc_file){ open_stream(pid, name), '\n', .is_walk = true };
}

bool mm_proc_next(struct mm_proc_file *file)
{
	if (!file->is_walk)
		mm_realtime_rest();
	return file->file && getdelim(&file->item, &file->size, file->separator, file->file) > 0;
}

void mm_proc_close(struct mm_proc_file *file)
{
	if (file->file)
		fclose(file->file);
	free(file->item);
	if (!file->is_walk)
		mm_realtime_end();
}
