#include "store/locks.h"

#include "base/text.h"
#include "host/subprocess.h"
#include "store/folders.h"
#include "store/own-files.h"
#include "store/pending.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TURN_SECONDS 5

static bool has_other_nodes_record(const char *folder, const char *node)
{
	char pattern[PATH_MAX];
	char own[PATH_MAX];
	glob_t found = { 0 };
	bool found_other = false;

	MM_FORMAT(pattern, "%s/*.json", folder);
	MM_FORMAT(own, "%s/%s.", folder, node);
	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		found_other |= strncmp(found.gl_pathv[i], own, strlen(own)) != 0;
	globfree(&found);
	return found_other;
}

/* A lock is a symlink to the holder's node name: creating one is atomic, even on NFS. */
static enum mm_lock_result take_free_lock(int folder_fd, const char *node, const char *topic,
					  unsigned locks)
{
	for (unsigned lock = 0; lock < locks; lock++) {
		char holder[MM_NAME_SIZE] = "";
		char name[NAME_MAX];

		MM_FORMAT(name, MM_LOCK_LINK "%s.%u", topic, lock);
		if ((symlinkat(node, folder_fd, name) < 0 && errno != EEXIST) ||
		    readlinkat(folder_fd, name, holder, sizeof(holder) - 1) < 0) {
			mm_fail(MM_LOG_ONLY, "cannot take the lock %s: %m", name);
			return MM_LOCK_UNKNOWN;
		}
		if (strcmp(holder, node) == 0)
			return MM_LOCK_ACQUIRED;
	}
	return MM_LOCK_BUSY;
}

enum mm_lock_result mm_lock_take(const struct mm_store *store, const struct mm_node_record *record,
				 const char *topic, unsigned locks)
{
	const struct mm_job_key key = mm_job_key_of(&record->job);
	char folder[PATH_MAX];
	enum mm_lock_result lock;
	int fd = mm_store_enter(store, MM_LOG_ONLY) < 0 ?
			 -1 :
			 mm_store_open_job(store, key, MM_TO_WRITE, MM_LOG_ONLY);

	if (fd < 0)
		return MM_LOCK_UNKNOWN;
	lock = take_free_lock(fd, record->name, topic, locks);
	close(fd);
	mm_store_name_folder(store, key, folder);
	return lock == MM_LOCK_ACQUIRED && !has_other_nodes_record(folder, record->name) ?
		       MM_LOCK_UNKNOWN :
		       lock;
}

int mm_lock_reply(const void *request)
{
	const struct mm_lock_request *r = request;
	enum mm_lock_result lock = mm_lock_take(r->store, r->record, r->topic, r->locks);

	return mm_subprocess_reply(&lock, sizeof(lock));
}

enum mm_lock_result mm_lock_take_within(uint64_t limit_ms, const struct mm_store *store,
					const struct mm_node_record *record, const char *topic)
{
	const struct mm_lock_request request = { store, record, topic, 1 };
	enum mm_lock_result lock = MM_LOCK_UNKNOWN;

	mm_subprocess_call(limit_ms, mm_lock_reply, &request, &lock, sizeof(lock));
	return lock;
}

/* Open with MM_TO_WRITE, as when they were created: the path may include a symlink of root's. */
void mm_locks_clear(const struct mm_store *store, const struct mm_node_record *record)
{
	const struct mm_job_key key = mm_job_key_of(&record->job);
	int fd = mm_store_open_job(store, key, MM_TO_WRITE, MM_LOG_ONLY);
	const struct mm_job_folder folder = { mm_store_list(fd), key, mm_pending_owner(store) };

	if (folder.entries) {
		mm_own_files_delete_locks(&folder);
		closedir(folder.entries);
	}
}

int mm_array_request(const struct mm_store *store, struct mm_job_key array, uint64_t own_bytes,
		     uint64_t *bytes, struct mm_error *error)
{
	int fd = mm_store_open_job(store, array, MM_TO_WRITE, error);
	char first[24] = "";
	char own[24];
	int result = 0;

	if (fd < 0)
		return -1;
	MM_FORMAT(own, "%" PRIu64, own_bytes);
	if ((symlinkat(own, fd, MM_REQUEST_LINK) < 0 && errno != EEXIST) ||
	    readlinkat(fd, MM_REQUEST_LINK, first, sizeof(first) - 1) < 0)
		result = mm_fail(error, "cannot use the array's link " MM_REQUEST_LINK ": %m");
	else if (!mm_parse_number(first, bytes))
		result = mm_fail(error, "the array's link " MM_REQUEST_LINK " is damaged");
	close(fd);
	return result;
}

/* Returns 1 for the first member to claim that number. A turn's is far above any topic's. */
static int claim(const struct mm_store *store, struct mm_job_key array, uint64_t number,
		 struct mm_error *error)
{
	int fd = mm_store_open_job(store, array, MM_TO_WRITE, error);
	char name[48];
	int result = 1;

	if (fd < 0)
		return -1;
	MM_FORMAT(name, MM_TURN_LINK "%" PRIu64, number);
	if (symlinkat("yes", fd, name) < 0)
		result = errno == EEXIST ?
				 0 :
				 mm_fail(error, "cannot make the array's link %s: %m", name);
	close(fd);
	return result;
}

/* A turn starts only at the start of its interval, so that two are never close together. */
int mm_array_await_turn(const struct mm_store *store, struct mm_job_key array,
			struct mm_error *error)
{
	uint64_t now = (uint64_t)time(NULL);
	int result = claim(store, array, now / TURN_SECONDS + 1, error);

	if (result > 0)
		poll(NULL, 0, (int)(TURN_SECONDS - now % TURN_SECONDS) * 1000);
	return result;
}

bool mm_array_is_news(const struct mm_store *store, struct mm_job_key array, uint16_t topic)
{
	return claim(store, array, topic, MM_LOG_ONLY) != 0;
}
