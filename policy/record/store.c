#include "record/store.h"

#include "core/text.h"
#include "record/format.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define JOBS_PER_BUCKET 10000

struct acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[5];
};

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t permissions, uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(permissions), htole32(id) };
}

/* The owner may read but not write, which mode bits alone cannot say of a folder. */
static int open_to_reader(const char *path, uint64_t uid)
{
	const uint16_t read = ACL_READ | ACL_EXECUTE;
	const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
	const struct acl acl = {
		{ htole32(POSIX_ACL_XATTR_VERSION) },
		{ acl_entry(ACL_USER_OBJ, read | ACL_WRITE, nobody),
		  acl_entry(ACL_USER, read, (uint32_t)uid), acl_entry(ACL_GROUP_OBJ, 0, nobody),
		  acl_entry(ACL_MASK, read, nobody), acl_entry(ACL_OTHER, 0, nobody) },
	};
	struct stat status;

	/* An ACL's mask shows as the group bits. Leave one alone: the site may have added to it. */
	if (stat(path, &status) == 0 && (status.st_mode & S_IRWXG))
		return 0;
	return setxattr(path, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

/* The mode is the last folder's; any that are missing above it are open to all. */
static int make_folders(char *path, mode_t mode, struct mm_error *error)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0755) < 0 && errno != EEXIST)
			return mm_fail(error, "cannot create %s: %m", path);
		*slash = '/';
	}
	if (mkdir(path, mode) < 0 && errno != EEXIST)
		return mm_fail(error, "cannot create %s: %m", path);
	return 0;
}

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

static bool is_file_name(const char *name)
{
	return *name && *name != '.' && !strchr(name, '/');
}

static void name_user_folder(const char *store, const struct mm_job_facts *job,
			     char folder[PATH_MAX])
{
	mm_format(folder, PATH_MAX, "%s/%s/%" PRIu64, store, job->cluster, job->uid);
}

int mm_store_make_folder(const char *store, const struct mm_node_record *record,
			 char folder[PATH_MAX], struct mm_error *error)
{
	const struct mm_job_facts *job = &record->job;

	if (!is_file_name(job->cluster) || !is_file_name(record->name))
		return mm_fail(error, "cannot name a record after cluster '%s' and node '%s'",
			       job->cluster, record->name);
	name_user_folder(store, job, folder);
	if (make_folders(folder, 0700, error) < 0)
		return -1;
	mm_append(folder, PATH_MAX, "/%" PRIu64 "/%" PRIu64, job->job_id / JOBS_PER_BUCKET,
		  job->job_id);
	return make_folders(folder, 0755, error);
}

int mm_store_save(const char *store, const struct mm_node_record *record, struct mm_error *error)
{
	char folder[PATH_MAX];
	char path[PATH_MAX];
	char draft[PATH_MAX];

	if (mm_store_make_folder(store, record, folder, error) < 0)
		return -1;
	MM_FORMAT(path, "%s/%s.%" PRIu64 ".%" PRIu64 ".json", folder, record->name,
		  record->start_time, record->cgroup_id);
	MM_FORMAT(draft, "%s.new", path);
	if (write_durably(draft, record) < 0 || rename(draft, path) < 0) {
		mm_fail(error, "cannot write the record in %s: %m", folder);
		unlink(draft);
		return -1;
	}
	name_user_folder(store, &record->job, folder);
	if (open_to_reader(folder, record->job.uid) == 0)
		return 0;
	mm_fail(error, "only root can read the record, since %s takes no POSIX ACL: %m", folder);
	return 1;
}

static char *read_text(const char *path, struct mm_error *error)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	char *text = NULL;

	if (fd < 0) {
		mm_fail(error, "%m");
		return NULL;
	}
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size > MM_RECORD_MAX_BYTES) {
		mm_fail(error, "not a regular file of at most 1 MiB");
	} else {
		text = calloc(1, (size_t)status.st_size + 1);
		if (!text || read(fd, text, (size_t)status.st_size) < 0) {
			mm_fail(error, "%m");
			free(text);
			text = NULL;
		}
	}
	close(fd);
	return text;
}

static int read_file(const char *path, bool with_traces, struct mm_node_record *record,
		     struct mm_error *error)
{
	char *text = read_text(path, error);
	int result;

	if (!text)
		return -1;
	if (!with_traces)
		mm_node_record_drop_traces(text);
	result = mm_node_record_read(text, record, error);
	if (result == 0)
		record->source = strdup(path);
	free(text);
	return result;
}

void mm_store_load_traces(struct mm_job_record *job)
{
	for (size_t i = 0; i < mm_min(job->node_count, MM_NODES_WITH_TRACES); i++) {
		struct mm_node_record *node = &job->nodes[i];
		struct mm_node_record whole;
		struct mm_error ignored;

		if (node->trace_count > 0 || !node->source ||
		    read_file(node->source, true, &whole, &ignored) < 0)
			continue;
		free(node->traces);
		node->traces = whole.traces;
		node->trace_count = whole.trace_count;
		whole.traces = NULL;
		mm_node_record_release(&whole);
	}
}

int mm_store_load(const char *store, uint64_t job_id, const struct mm_job_facts *like,
		  struct mm_attempts *attempts, FILE *complaints, struct mm_error *error)
{
	char owner[2 * MM_NAME_SIZE] = "*/*";
	char pattern[PATH_MAX];
	glob_t found;
	int damaged = 0;

	if (access(store, R_OK | X_OK) < 0 && errno != ENOENT)
		return mm_fail(error, "cannot read %s: %m", store);
	if (like)
		MM_FORMAT(owner, "%s/%" PRIu64, like->cluster, like->uid);
	MM_FORMAT(pattern, "%s/%s/%" PRIu64 "/%" PRIu64 "/*.json", store, owner,
		  job_id / JOBS_PER_BUCKET, job_id);
	if (glob(pattern, GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE)
		damaged = mm_fail(error, "out of memory");
	for (size_t i = 0; damaged >= 0 && i < found.gl_pathc; i++) {
		struct mm_node_record record;

		if (read_file(found.gl_pathv[i], false, &record, error) < 0) {
			mm_line(complaints, "skipped %s: %s", found.gl_pathv[i], error->text);
			damaged++;
		} else if (mm_attempts_add(attempts, &record) < 0) {
			damaged = mm_fail(error, "out of memory");
		}
	}
	globfree(&found);
	return damaged;
}
