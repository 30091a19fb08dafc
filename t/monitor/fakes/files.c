/*
 * The monitor's files. An absolute path outside the test's folder leads into the node's folder.
 * If the monitor comes to pass such a path to another of libc's functions, wrap that one here too.
 */
#include "turns.h"
#include "wrap.h"

#include "base/text.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

WRAP(access);
WRAP(fanotify_init);
WRAP(fanotify_mark);
WRAP(fopen);
WRAP(fstatat);
WRAP(fsync);
WRAP(fts_open);
WRAP(glob);
WRAP(mkdir);
WRAP(nftw);
WRAP(open);
WRAP(openat);
WRAP(opendir);
WRAP(pread);
WRAP(read);
WRAP(setmntent);
WRAP(statfs);
WRAP(unlink);

struct path {
	char text[PATH_MAX];
};

static struct {
	const struct process *reader;
	int fd;
} kernel_log;

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static struct path redirect(const char *path)
{
	struct path moved;

	if (*path != '/' || starts_with(path, shared->folder)) {
		MM_COPY(moved.text, path);
		return moved;
	}
	if (shared->logs_reads)
		shared_log(this_process->node, "%s %s",
			   getppid() == shared->test_pid ? "open" : "child opens", path);
	MM_FORMAT(moved.text, "%s/n%zu%s", shared->folder, this_process->node + 1, path);
	return moved;
}

static struct path path_of(int fd)
{
	struct path file = { "" };
	char link[32];

	MM_FORMAT(link, "/proc/self/fd/%d", fd);
	(void)!readlink(link, file.text, sizeof(file.text) - 1);
	return file;
}

static bool is_in_store(int folder_fd)
{
	return strstr(path_of(folder_fd).text, "/store") != NULL;
}

/* In every test: these need real-time priority, and a walk must not have it. */
static void check_priority(const char *path)
{
	const int flags = FNM_EXTMATCH | FNM_PATHNAME;

	if (fnmatch("/proc/+([0-9])/@(stat|status|cmdline|environ|maps)", path, flags) == 0)
		assert(this_process->is_realtime || shared->denies_realtime);
	else if (fnmatch("/proc/*/smaps*", path, flags) == 0)
		assert(!this_process->is_realtime);
}

static int open_at(int folder_fd, const char *path, int flags, va_list rest)
{
	mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	int fd;

	check_priority(path);
	if (starts_with(path, shared->folder) && strstr(path, "/store"))
		wait_while(&shared->store_hangs);
	if (starts_with(path, "/proc/") && getppid() != shared->test_pid)
		wait_while(&shared->proc_hangs);
	if (shared->store_delay_ms > 0 &&
	    (folder_fd != AT_FDCWD ? is_in_store(folder_fd) : strstr(path, "/store") != NULL))
		poll(NULL, 0, (int)shared->store_delay_ms);
	fd = real_openat(folder_fd, redirect(path).text, flags, mode);
	if (strcmp(path, "/dev/kmsg") == 0) {
		kernel_log.reader = this_process;
		kernel_log.fd = fd;
	}
	return fd;
}

int fake_open(const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_at(AT_FDCWD, path, flags, rest);
	va_end(rest);
	return fd;
}

int fake_openat(int folder_fd, const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_at(folder_fd, path, flags, rest);
	va_end(rest);
	return fd;
}

/* The kernel's log gives one record to each read. */
ssize_t fake_read(int fd, void *buffer, size_t size)
{
	ssize_t length = real_read(fd, buffer, size);
	const char *end;

	if (this_process != kernel_log.reader || fd != kernel_log.fd || length < 0)
		return length;
	end = memchr(buffer, '\n', (size_t)length);
	if (!end) {
		errno = EAGAIN;
		return -1;
	}
	lseek(fd, end + 1 - (char *)buffer - length, SEEK_CUR);
	return end + 1 - (char *)buffer;
}

ssize_t fake_pread(int fd, void *buffer, size_t size, off_t offset)
{
	if (shared->logs_reads)
		shared_log(this_process->node, "read %s", path_of(fd).text);
	return real_pread(fd, buffer, size, offset);
}

/* Only a record is synced. */
int fake_fsync(int fd)
{
	(void)fd;
	shared_log(this_process->node, shared->store_is_full ? "failed save" : "save");
	errno = ENOSPC;
	return shared->store_is_full ? -1 : 0;
}

/* As before Linux 6.12, memory.peak cannot be reset. */
int fake_fstatat(int folder_fd, const char *path, struct stat *status, int flags)
{
	int result = real_fstatat(folder_fd, redirect(path).text, status, flags);

	if (result == 0 && strcmp(path, "memory.peak") == 0)
		status->st_mode &= ~(mode_t)S_IWUSR;
	return result;
}

int fake_statfs(const char *path, struct statfs *status)
{
	int result = real_statfs(redirect(path).text, status);

	status->f_type = strcmp(path, "/dev/shm") == 0 ? TMPFS_MAGIC : EXT4_SUPER_MAGIC;
	return result;
}

FTS *fake_fts_open(char *const *paths, int options,
		   int (*compare)(const FTSENT **, const FTSENT **))
{
	struct path top = redirect(paths[0]);

	return real_fts_open((char *[]){ top.text, NULL }, options, compare);
}

/* The monitor takes the results for absolute paths, so they lose the node's folder again. */
int fake_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
	const struct path moved = redirect(pattern);
	size_t added = strlen(moved.text) - strlen(pattern);
	int result = real_glob(moved.text, flags, on_error, found);

	for (char **path = found->gl_pathv; result == 0 && *path; path++)
		memmove(*path, *path + added, strlen(*path + added) + 1);
	return result;
}

int fake_nftw(const char *path, int (*visit)(const char *, const struct stat *, int, struct FTW *),
	      int descriptors, int flags)
{
	return real_nftw(redirect(path).text, visit, descriptors, flags);
}

int fake_access(const char *path, int mode)
{
	return real_access(redirect(path).text, mode);
}

/* A test that makes this file adds the events to it. */
int fake_fanotify_init(unsigned flags, unsigned file_flags)
{
	(void)flags;
	return real_open(redirect("/dev/fanotify").text, (int)file_flags);
}

int fake_fanotify_mark(int fd, unsigned flags, uint64_t mask, int folder_fd, const char *path)
{
	(void)fd;
	(void)mask;
	(void)folder_fd;
	shared_log(this_process->node, "%s %s", flags & FAN_MARK_ADD ? "watch" : "unwatch", path);
	return 0;
}

FILE *fake_fopen(const char *path, const char *mode)
{
	return real_fopen(redirect(path).text, mode);
}

int fake_mkdir(const char *path, mode_t mode)
{
	return real_mkdir(redirect(path).text, mode);
}

int fake_unlink(const char *path)
{
	return real_unlink(redirect(path).text);
}

DIR *fake_opendir(const char *path)
{
	return real_opendir(redirect(path).text);
}

FILE *fake_setmntent(const char *path, const char *mode)
{
	return real_setmntent(redirect(path).text, mode);
}
