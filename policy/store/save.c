#include "store/save.h"

#include "core/log.h"
#include "core/text.h"
#include "record/format.h"
#include "store/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Always a new file: a killed writer's last write may still reach the old one. */
static int write_file(int folder_fd, const char *name, const struct mm_node_record *record,
		      bool syncs, struct stat *status)
{
	FILE *out;
	bool failed;
	int fd;

	unlinkat(folder_fd, name, 0);
	fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out) {
		if (fd >= 0)
			close(fd);
		return -1;
	}
	mm_node_record_write(record, out);
	failed = fflush(out) != 0 || ferror(out) || (syncs && fsync(fd) < 0) ||
		 fstat(fd, status) < 0;
	return fclose(out) != 0 || failed ? -1 : 0;
}

static void link_member(const struct mm_store *store, const struct mm_job_facts *facts)
{
	struct mm_job_key array = { facts->cluster, facts->uid, facts->array_job_id };
	char name[48];
	char id[24];
	int fd;

	if (facts->array_task_id == MM_UNKNOWN)
		return;
	fd = mm_store_open_job(store, array, MM_TO_WRITE, MM_LOG_ONLY);
	if (fd < 0)
		return;
	/* The links must not be pruned before the members are. */
	if (futimens(fd, NULL) < 0)
		mm_fail(MM_LOG_ONLY, "cannot touch the array's folder: %m");
	MM_FORMAT(name, MM_MEMBER_LINK "%" PRIu64, facts->array_task_id);
	MM_FORMAT(id, "%" PRIu64, facts->job_id);
	if (symlinkat(id, fd, name) < 0 && errno != EEXIST)
		mm_log(MM_LOG_WARNING, "its array's report may lack it: cannot create %s: %m",
		       name);
	close(fd);
}

static int save(const struct mm_store *store, const struct mm_node_record *record, bool syncs,
		struct mm_error *error)
{
	const struct mm_job_key key = mm_job_key_of(&record->job);
	char folder[PATH_MAX];
	char name[NAME_MAX];
	char temp_name[NAME_MAX];
	struct stat status;
	int fd;

	if (!*record->name || *record->name == '.' || strchr(record->name, '/'))
		return mm_fail(error, "cannot name a record after node '%s'", record->name);
	mm_store_name_folder(store, key, folder);
	MM_FORMAT(name, "%s.%" PRIu64 ".%" PRIu64 ".json", record->name, record->start_time,
		  record->cgroup_id);
	MM_FORMAT(temp_name, "%s" MM_TEMP_SUFFIX, name);
	fd = mm_store_open_job(store, key, MM_TO_WRITE, error);
	if (fd < 0)
		return -1;
	if (write_file(fd, temp_name, record, syncs, &status) < 0 ||
	    renameat(fd, temp_name, fd, name) < 0) {
		mm_fail(error, "cannot write the record in %s: %m", folder);
		unlinkat(fd, temp_name, 0);
		close(fd);
		return -1;
	}
	close(fd);
	link_member(store, &record->job);
	return mm_store_grant_read(store, key, status.st_uid, error) < 0;
}

int mm_store_save(const struct mm_store *store, const struct mm_node_record *record,
		  struct mm_error *error)
{
	return save(store, record, true, error);
}

int mm_store_save_unsynced(const struct mm_store *store, const struct mm_node_record *record,
			   struct mm_error *error)
{
	return save(store, record, false, error);
}
