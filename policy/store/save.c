#include "store/save.h"

#include "core/text.h"
#include "record/format.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_durably(const char *path, const struct mm_node_record *record)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	bool failed;

	if (!out) {
		if (fd >= 0)
			close(fd);
		return -1;
	}
	mm_node_record_write(record, out);
	failed = fflush(out) != 0 || ferror(out) || fsync(fd) < 0;
	return fclose(out) != 0 || failed ? -1 : 0;
}

static void link_member(const struct mm_store *store, const struct mm_job_facts *facts)
{
	struct mm_job_key array = { facts->cluster, facts->uid, facts->array_job_id };
	struct mm_error ignored;
	char path[PATH_MAX];
	char id[24];

	if (facts->array_task_id == MM_UNKNOWN ||
	    mm_store_make_folder(store, array, path, &ignored) < 0)
		return;
	/* The links must not be pruned before the members are. */
	utimensat(AT_FDCWD, path, NULL, 0);
	MM_APPEND(path, "/" MM_MEMBER_LINK "%" PRIu64, facts->array_task_id);
	MM_FORMAT(id, "%" PRIu64, facts->job_id);
	(void)!symlink(id, path);
}

int mm_store_save(const struct mm_store *store, const struct mm_node_record *record,
		  struct mm_error *error)
{
	char folder[PATH_MAX];
	char path[PATH_MAX];
	char draft[PATH_MAX];

	if (!*record->name || *record->name == '.' || strchr(record->name, '/'))
		return mm_fail(error, "cannot name a record after node '%s'", record->name);
	if (mm_store_make_folder(store, mm_job_key_of(&record->job), folder, error) < 0)
		return -1;
	MM_FORMAT(path, "%s/%s.%" PRIu64 ".%" PRIu64 ".json", folder, record->name,
		  record->start_time, record->cgroup_id);
	MM_FORMAT(draft, "%s.new", path);
	if (write_durably(draft, record) < 0 || rename(draft, path) < 0) {
		mm_fail(error, "cannot write the record in %s: %m", folder);
		unlink(draft);
		return -1;
	}
	link_member(store, &record->job);
	return mm_store_open_folder(store, mm_job_key_of(&record->job), error) < 0;
}
