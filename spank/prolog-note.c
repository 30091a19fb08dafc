#include "prolog-note.h"

#include "base/text.h"
#include "ipc/address.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With the node's name, since one host may run several slurmd. */
static void name_note(uint64_t job_id, char path[PATH_MAX])
{
	const char *node = getenv("SLURMD_NODENAME");

	mm_format(path, PATH_MAX, MM_RUN_DIR "/%" PRIu64 ".%s.option", job_id, node ? node : "");
}

int mm_prolog_note_leave(uint64_t job_id, const char *option)
{
	char path[PATH_MAX];
	bool failed;
	int fd;

	name_note(job_id, path);
	if (mkdir(MM_RUN_DIR, 0700) < 0 && errno != EEXIST)
		return -1;
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		return -1;
	failed = write(fd, option, strnlen(option, MM_PROLOG_NOTE_SIZE - 1)) < 0;
	close(fd);
	/* An empty note would mean that the site's default applies. */
	if (failed)
		unlink(path);
	return failed ? -1 : 0;
}

bool mm_prolog_note_take(uint64_t job_id, char option[MM_PROLOG_NOTE_SIZE])
{
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	name_note(job_id, path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	unlink(path);
	length = read(fd, option, MM_PROLOG_NOTE_SIZE - 1);
	close(fd);
	option[length > 0 ? length : 0] = '\0';
	return length >= 0;
}
