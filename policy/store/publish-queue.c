#include "store/publish-queue.h"

#include "core/text.h"
#include "store/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LINK_TARGET "ended"
#define LOCK_FILE "lock"

static int open_queue(const struct mm_store *store, const char *cluster, enum mm_access access)
{
	char name[NAME_MAX];

	if (strchr(cluster, '/'))
		return -1;
	MM_FORMAT(name, ".ended.%s", cluster);
	return mm_store_descend(mm_store_open_top(store, access, MM_LOG_ONLY), name, access, 0700);
}

void mm_publish_queue_add(const struct mm_store *store, struct mm_job_key key)
{
	int fd = open_queue(store, key.cluster, MM_TO_WRITE);
	char name[NAME_MAX];

	if (fd < 0)
		return;
	MM_FORMAT(name, "%" PRIu64 ".%" PRIu64, key.job_id, key.uid);
	(void)!symlinkat(LINK_TARGET, fd, name);
	close(fd);
}

int mm_publish_queue_lock(const struct mm_store *store, const char *cluster)
{
	int folder_fd = open_queue(store, cluster, MM_TO_DELETE);
	int fd;

	if (folder_fd < 0)
		return -1;
	fd = openat(folder_fd, LOCK_FILE, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
		    0600);
	close(folder_fd);
	/* Without flock support, monitors share the queue: each job goes to whoever unlinks it. */
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool take(int folder_fd, const char *name, struct mm_job_key *key)
{
	char target[sizeof(LINK_TARGET) + 1] = "";
	char words[NAME_MAX + 1];
	char *rest = words;

	MM_COPY(words, name);
	return mm_parse_number(strsep(&rest, "."), &key->job_id) && rest &&
	       mm_parse_number(rest, &key->uid) &&
	       readlinkat(folder_fd, name, target, sizeof(target) - 1) > 0 &&
	       strcmp(target, LINK_TARGET) == 0 && unlinkat(folder_fd, name, 0) == 0;
}

size_t mm_publish_queue_drain(const struct mm_store *store, const char *cluster,
			      bool (*visit)(struct mm_job_key key, void *data), void *data)
{
	DIR *folder = mm_store_list(open_queue(store, cluster, MM_TO_DELETE));
	const struct dirent *entry;
	bool keep_going = true;
	size_t count = 0;

	if (!folder)
		return 0;
	while (keep_going && (entry = readdir(folder))) {
		struct mm_job_key key = { .cluster = cluster };

		if (take(dirfd(folder), entry->d_name, &key)) {
			count++;
			keep_going = visit(key, data);
		}
	}
	closedir(folder);
	return count;
}
