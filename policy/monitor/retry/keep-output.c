#include "monitor/retry/keep-output.h"

#include "base/log.h"
#include "base/path.h"
#include "host/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIMIT_MS 15000
/* A larger file is renamed, since the job's end waits for this. A copy leaves `tail -f` working. */
#define MAX_COPY_BYTES (64 * MM_MIB)

struct request {
	const struct mm_state *state;
	uint64_t attempt;
	enum mm_keeping what;
};

/* O_NONBLOCK, since the job may have put a FIFO in a file's place. */
static int open_regular(const char *path, int flags, mode_t mode, struct stat *status)
{
	int fd = open(path, flags | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW, mode);

	if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode)))
		return fd;
	close(fd);
	errno = EINVAL;
	return -1;
}

/* Copy what the saved file lacks. */
static int copy_rest(int from_fd, const struct stat *from, const char *saved, int flags)
{
	struct stat to = { 0 };
	int to_fd = open_regular(saved, O_WRONLY | flags, from->st_mode & ACCESSPERMS, &to);
	off_t offset = to.st_size;
	bool failed = to_fd < 0 || lseek(to_fd, offset, SEEK_SET) < 0;

	while (!failed && offset < from->st_size)
		failed = sendfile(to_fd, from_fd, &offset, (size_t)(from->st_size - offset)) <= 0;
	return (to_fd >= 0 && close(to_fd) < 0) || failed ? -1 : 0;
}

/* An older file of that name belongs to an earlier job, whose output this job has replaced. */
static int begin(int fd, const struct stat *status, const char *path, const char *saved)
{
	unlink(saved);
	if ((uint64_t)status->st_size <= MAX_COPY_BYTES &&
	    copy_rest(fd, status, saved, O_CREAT | O_EXCL) == 0)
		return 0;
	return rename(path, saved);
}

static int keep(const char *path, const char *saved, enum mm_keeping what)
{
	struct stat status;
	int fd = open_regular(path, O_RDONLY, 0, &status);
	int result;

	/* It has been renamed, by us or by the job. */
	if (fd < 0 && errno == ENOENT)
		return what == MM_KEEP_UNDO ? rename(saved, path) : 0;
	if (fd < 0)
		return -1;
	if (what == MM_KEEP_BEGIN)
		result = begin(fd, &status, path, saved);
	else
		result = what == MM_KEEP_FINISH ? copy_rest(fd, &status, saved, 0) : unlink(saved);
	close(fd);
	return result;
}

static int keep_all(const void *argument)
{
	const struct request *request = argument;
	const struct mm_state *state = request->state;
	struct mm_error error = { "" };
	char saved[PATH_MAX];

	umask(0);
	if (mm_drop_privileges(state->record.job.uid, state->launch.gid, state->streams.groups) < 0)
		mm_fail(&error, "cannot become the job's owner: %m");
	for (size_t i = 0; i < MM_COUNT(state->streams.paths) && !*error.text; i++) {
		const char *path = state->streams.paths[i];

		errno = ENAMETOOLONG;
		if (*path &&
		    (!mm_filename_of_attempt(path, request->attempt, saved, sizeof(saved)) ||
		     keep(path, saved, request->what) < 0))
			mm_fail(&error, "cannot save its output as %.120s: %m", basename(saved));
	}
	return mm_subprocess_reply(&error, sizeof(error));
}

int mm_keep_output(const struct mm_state *state, uint64_t attempt, enum mm_keeping what,
		   struct mm_error *error)
{
	const struct request request = { state, attempt, what };

	if (!state->launch.has_script)
		return 0;
	if (!state->retry.knows_streams)
		return mm_fail(error, "its output file is not known, so cannot be saved");
	if (mm_subprocess_call(LIMIT_MS, keep_all, &request, error, sizeof(*error)) < 0)
		return mm_fail(error, "its output could not be saved in time");
	if (*error->text && what != MM_KEEP_BEGIN)
		mm_log(MM_LOG_WARNING, "%s", error->text);
	return *error->text ? -1 : 0;
}
