#include "host/proc-file.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define REALTIME_PRIORITY 1
/* The user can set a process of theirs to any priority that it may take, so bound what that costs.
 */
#define REALTIME_LIMIT_US 5000000

void mm_realtime_keep_permission(void)
{
	if (setrlimit(RLIMIT_RTTIME, &(struct rlimit){ REALTIME_LIMIT_US, REALTIME_LIMIT_US }) == 0)
		setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ REALTIME_PRIORITY, REALTIME_PRIORITY });
}

bool mm_realtime_begin(void)
{
	return sched_getscheduler(0) == SCHED_OTHER &&
	       sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ REALTIME_PRIORITY }) == 0;
}

void mm_realtime_end(bool has_begun)
{
	if (has_begun)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
}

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

static ssize_t read_realtime(int fd, char *buffer, size_t size)
{
	bool has_begun = mm_realtime_begin();
	ssize_t length = read(fd, buffer, size);

	mm_realtime_end(has_begun);
	return length;
}

size_t mm_proc_read_text(uint64_t pid, const char *name, char *text, size_t size)
{
	int fd = open_file(pid, name);
	ssize_t length = fd < 0 ? 0 : read_realtime(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0 ? (size_t)length : 0;
}

static FILE *open_stream(uint64_t pid, const char *name)
{
	int fd = open_file(pid, name);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");

	if (fd >= 0 && !stream)
		close(fd);
	return stream;
}

static ssize_t read_stream(void *stream, char *buffer, size_t size)
{
	return read_realtime(fileno(stream), buffer, size);
}

static int close_stream(void *stream)
{
	return fclose(stream);
}

struct mm_proc_file mm_proc_open(uint64_t pid, const char *name, char separator)
{
	static const cookie_io_functions_t realtime = { .read = read_stream,
							.close = close_stream };
	FILE *stream = open_stream(pid, name);
	FILE *file = stream ? fopencookie(stream, "r", realtime) : NULL;

	if (stream && !file)
		fclose(stream);
	return (struct mm_proc_file){ .file = file, .separator = separator };
}

struct mm_proc_file mm_proc_open_walk(uint64_t pid, const char *name)
{
	return (struct mm_proc_file){ .file = open_stream(pid, name), .separator = '\n' };
}

bool mm_proc_next(struct mm_proc_file *file)
{
	return file->file && getdelim(&file->item, &file->size, file->separator, file->file) > 0;
}

void mm_proc_close(struct mm_proc_file *file)
{
	if (file->file)
		fclose(file->file);
	free(file->item);
}
