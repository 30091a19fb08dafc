#include "folder.h"

#include "../../unit/unit.h"
#include "../fakes/shared.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[sizeof(shared->folder)];

void folder_create(void)
{
	/* Not under TMPDIR, which may be too long for a socket's name. */
	MM_COPY(folder, "/tmp/mem-model-test.XXXXXX");
	assert_non_null(mkdtemp(folder));
	shared_open(test_path("shared").text);
	MM_COPY(shared->folder, folder);
}

void folder_remove(void)
{
	shared_close();
	remove_tree(test_path(""));
}

struct path test_path(const char *name)
{
	struct path path;

	MM_FORMAT(path.text, "%s/%s", folder, name);
	return path;
}

struct path node_path(size_t node, const char *format, ...)
{
	struct path path;
	char rest[sizeof(path.text)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(rest, sizeof(rest), format, arguments);
	va_end(arguments);
	MM_FORMAT(path.text, "%s/n%zu%s", folder, node + 1, rest);
	return path;
}

void make_folders_for(struct path path)
{
	for (char *slash = path.text + strlen(folder); (slash = strchr(slash + 1, '/'));
	     *slash = '/') {
		*slash = '\0';
		mkdir(path.text, 0755);
	}
}

static int create(struct path path, int flags)
{
	int fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0644);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	make_folders_for(path);
	return open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0644);
}

/* In place, since the monitor keeps files open; and without O_TRUNC, after which ext4 syncs. */
void write_file(struct path path, const char *format, ...)
{
	int fd = create(path, 0);
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vdprintf(fd, format, arguments);
	va_end(arguments);
	if (length < 0 || (lseek(fd, 0, SEEK_END) > length && ftruncate(fd, length) < 0))
		fail_msg("cannot write %s: %m", path.text);
	close(fd);
}

void append_file(struct path path, const char *format, ...)
{
	int fd = create(path, O_APPEND);
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vdprintf(fd, format, arguments);
	va_end(arguments);
	if (length < 0)
		fail_msg("cannot write %s: %m", path.text);
	close(fd);
}

const char *read_file(struct path path)
{
	static char text[65536];
	int fd = open(path.text, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);

	text[length > 0 ? length : 0] = '\0';
	if (fd >= 0)
		close(fd);
	return text;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	return remove(path);
}

void remove_tree(struct path path)
{
	nftw(path.text, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
