#include "publish/queue.h"

#include "base/text.h"
#include "publish/token.h"
#include "store/pending.h"
#include "store/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Three times Slurm's default MinJobAge. */
#define WAIT_SECONDS 900
/* The waits for late nodes double up to this, and so add up to more than a day. */
#define MAX_WAIT_SECONDS (UINT64_C(64) * WAIT_SECONDS)

struct entry {
	uint64_t wait_seconds;
	uint64_t nodes; /* MM_UNKNOWN unless it waits for more of them */
};

static const struct entry at_once = { 0, MM_UNKNOWN };
static const struct entry check = { WAIT_SECONDS, MM_UNKNOWN };

static struct mm_job_links queue_of(const struct mm_store *store)
{
	return (struct mm_job_links){ store, ".queue", "" };
}

static struct mm_job_links link_of(const struct mm_store *store, struct entry entry)
{
	struct mm_job_links link = queue_of(store);

	MM_FORMAT(link.label, "%" PRIu64, entry.wait_seconds);
	if (entry.nodes != MM_UNKNOWN)
		MM_APPEND(link.label, "+%" PRIu64, entry.nodes);
	return link;
}

static bool parse_label(struct mm_job_links link, struct entry *entry)
{
	char *rest = link.label;

	entry->nodes = MM_UNKNOWN;
	return mm_parse_number(strsep(&rest, "+"), &entry->wait_seconds) &&
	       (!rest || mm_parse_number(rest, &entry->nodes));
}

static int add_later(const struct mm_store *store, struct mm_job_key key, struct entry entry)
{
	struct mm_error error;

	if (mm_job_links_add(link_of(store, entry), key, &error) < 0) {
		mm_token_log(MM_LOG_WARNING, key, "cannot be checked later: %s", error.text);
		return -1;
	}
	mm_token_log(MM_LOG_DEBUG, key, "will be checked in %" PRIu64 " minutes, in case %s",
		     entry.wait_seconds / 60,
		     entry.nodes == MM_UNKNOWN ? "slurmctld overwrites it" : "more nodes report");
	return 0;
}

int mm_queue_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error)
{
	if (mm_pending_add(store, key, error) < 0)
		return -1;
	return mm_job_links_add(link_of(store, at_once), key, error);
}

int mm_queue_add_check(const struct mm_store *store, struct mm_job_key key)
{
	return add_later(store, key, check);
}

void mm_queue_add_partial(const struct mm_store *store, struct mm_job_key key, uint64_t nodes)
{
	add_later(store, key, (struct entry){ WAIT_SECONDS, nodes });
}

int mm_queue_lock(const struct mm_store *store, const char *cluster)
{
	int folder_fd = mm_job_links_open(queue_of(store), MM_TO_DELETE);
	char name[NAME_MAX];
	int fd;

	if (folder_fd < 0)
		return -1;
	MM_FORMAT(name, "lock.%s", cluster);
	fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
		    0600);
	if (fd < 0)
		mm_fail(MM_LOG_ONLY, "cannot open the queue's %s in %s: %m", name, store->path);
	close(folder_fd);
	/* Without flock support, monitors share the queue: each job goes to whoever unlinks it. */
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		close(fd);
		return -1;
	}
	return fd;
}

struct taking {
	const char *cluster;
	void (*visit)(struct mm_job_key key, void *data);
	void *data;
	size_t count;
};

static bool take(struct mm_job_links link, struct mm_job_key key, void *data)
{
	struct taking *taking = data;
	struct entry entry;

	if (!parse_label(link, &entry) || entry.wait_seconds > 0 ||
	    strcmp(key.cluster, taking->cluster) != 0 || !mm_job_links_remove(link, key))
		return true;
	taking->count++;
	/* A monitor queues its job again until it sees it published. */
	if (mm_is_pending(link.store, key))
		taking->visit(key, taking->data);
	return true;
}

size_t mm_queue_take(const struct mm_store *store, const char *cluster,
		     void (*visit)(struct mm_job_key key, void *data), void *data)
{
	struct taking taking = { cluster, visit, data, 0 };

	mm_job_links_each(queue_of(store), take, &taking, MM_LOG_ONLY);
	return taking.count;
}

static bool make_pending(const struct mm_store *store, struct mm_job_key key, const char *reason)
{
	mm_token_log(MM_LOG_DEBUG, key, "is pending again: %s", reason);
	return mm_pending_add(store, key, MM_LOG_ONLY) == 0;
}

/* Returns whether the entry has served. This reads only the store, so waiting costs no call. */
static bool look_for_late_nodes(const struct mm_store *store, struct mm_job_key key,
				struct entry entry, bool is_due)
{
	struct mm_attempts all = { 0 };
	struct stat status;
	uint64_t nodes;
	bool is_read;

	/* The check covers late nodes too, and one call then does for both. */
	if (mm_job_links_stat(link_of(store, check), key, &status) == 0)
		return true;
	is_read = mm_store_load(store, key, MM_TOTALS, &all, NULL, MM_LOG_ONLY) >= 0;
	nodes = all.count > 0 ? all.attempts[all.count - 1].reported_nodes : MM_UNKNOWN;
	mm_attempts_release(&all);
	if (!is_read || nodes == MM_UNKNOWN)
		return is_read && is_due;
	if (nodes != entry.nodes)
		return make_pending(store, key, "another node has reported");
	if (!is_due)
		return false;
	if (entry.wait_seconds < MAX_WAIT_SECONDS)
		return add_later(store, key, (struct entry){ 2 * entry.wait_seconds, nodes }) == 0;
	mm_token_log(MM_LOG_DEBUG, key, "is final: no other node has reported for a day");
	return true;
}

struct reopening {
	bool early;
	uint64_t now_time;
};

static bool reopen(struct mm_job_links link, struct mm_job_key key, void *data)
{
	const struct reopening *pass = data;
	struct stat status;
	struct entry entry;
	bool has_served;
	bool is_due;

	if (!parse_label(link, &entry) || mm_job_links_stat(link, key, &status) < 0)
		return true;
	is_due = mm_sub_sat(pass->now_time, (uint64_t)status.st_mtime) >= entry.wait_seconds;
	if (!is_due && !pass->early)
		return true;
	if (entry.wait_seconds == 0)
		has_served = !mm_is_pending(link.store, key);
	else if (entry.nodes != MM_UNKNOWN)
		has_served = look_for_late_nodes(link.store, key, entry, is_due);
	else /* An early check is not the last: slurmctld may yet restart. */
		has_served = make_pending(link.store, key, "it may be overwritten") && is_due;
	if (has_served)
		mm_job_links_remove(link, key);
	return true;
}

int mm_queue_reopen(const struct mm_store *store, bool early, struct mm_error *error)
{
	struct reopening pass = { early, mm_store_time(store) };

	return mm_job_links_each(queue_of(store), reopen, &pass, error);
}
