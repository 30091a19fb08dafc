#include "store/records.h"

#include "base/text.h"
#include "store/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODES_WITH_TRACES 16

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

/* After a failure, errno is 0 if the file itself is at fault. */
static char *read_text(int folder_fd, const char *path, struct mm_error *error)
{
	int fd = openat(folder_fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	char *text = NULL;

	if (fd < 0) {
		mm_fail(error, "%s: %m", path);
		return NULL;
	}
	errno = 0;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size > MM_MAX_RECORD_BYTES) {
		mm_fail(error, "%s: not a regular file of at most 1 MiB", path);
	} else {
		text = calloc(1, (size_t)status.st_size + 1);
		if (!text || read(fd, text, (size_t)status.st_size) < 0) {
			mm_fail(error, "%s: %m", path);
			free(text);
			text = NULL;
		}
	}
	close(fd);
	return text;
}

int mm_store_read_record(int folder_fd, const char *path, enum mm_depth depth,
			 struct mm_node_record *record, struct mm_error *error)
{
	char *text = read_text(folder_fd, path, error);
	struct mm_error reason;
	int result;

	if (!text)
		return -1;
	mm_node_record_cut(text, depth);
	result = mm_node_record_read(text, record, &reason);
	if (result < 0)
		mm_fail(error, "%s: %s", path, reason.text);
	else
		record->source = strdup(path);
	free(text);
	errno = 0;
	return result;
}

void mm_store_load_traces(struct mm_job_record *job)
{
	for (size_t i = 0; i < mm_min(job->node_count, NODES_WITH_TRACES); i++) {
		struct mm_node_record *node = &job->nodes[i];
		struct mm_node_record full;

		if (node->trace_count > 0 || !node->source ||
		    mm_store_read_record(AT_FDCWD, node->source, MM_TIMELINES, &full, MM_LOG_ONLY) <
			    0)
			continue;
		free(node->traces);
		node->traces = full.traces;
		node->trace_count = full.trace_count;
		full.traces = NULL;
		mm_node_record_release(&full);
	}
}

/* Escape the store's path for glob(): --store may contain any character. */
static void name_pattern(const struct mm_store *store, struct mm_job_key key,
			 char pattern[PATH_MAX])
{
	char folder[PATH_MAX];

	*pattern = '\0';
	for (const char *at = store->path; *at; at++)
		mm_append(pattern, PATH_MAX, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
	mm_store_name_folder(store, key, folder);
	mm_append(pattern, PATH_MAX, "%s", folder + strlen(store->path));
}

static int stops_search(const char *path, int errnum)
{
	(void)path;
	return !mm_store_is_absent(errnum);
}

static int search(const char *pattern, glob_t *found, struct mm_error *error)
{
	int result = glob(pattern, GLOB_NOSORT, stops_search, found);

	return result == 0 || result == GLOB_NOMATCH ?
		       0 :
		       mm_fail(error, "cannot list %s: %m", pattern);
}

static bool is_among(const struct mm_node_record *record, const struct mm_node_record *others,
		     size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (others[i].cgroup_id == record->cgroup_id &&
		    others[i].start_time == record->start_time &&
		    strcmp(others[i].name, record->name) == 0)
			return true;
	return false;
}

int mm_store_load(const struct mm_store *store, struct mm_job_key key, enum mm_depth depth,
		  struct mm_attempts *attempts, FILE *errors, struct mm_error *error)
{
	char pattern[PATH_MAX];
	size_t given_count = attempts->record_count;
	glob_t found = { 0 };
	int damaged;

	name_pattern(store, key, pattern);
	MM_APPEND(pattern, "/*.json");
	damaged = search(pattern, &found, error);
	for (size_t i = 0; damaged >= 0 && i < found.gl_pathc; i++) {
		struct mm_node_record record;

		if (mm_store_read_record(AT_FDCWD, found.gl_pathv[i], depth, &record, error) < 0) {
			if (errno != 0 && !mm_store_is_absent(errno)) {
				damaged = mm_fail(error, "cannot read %s: %m", found.gl_pathv[i]);
				break;
			}
			if (errors)
				mm_line(errors, "skipped %s", error->text);
			damaged++;
		} else if (is_among(&record, attempts->records, given_count)) {
			mm_node_record_release(&record);
		} else if (mm_attempts_add(attempts, &record) < 0) {
			damaged = mm_fail(error, "out of memory");
		}
	}
	globfree(&found);
	return damaged >= 0 && mm_attempts_merge(attempts) < 0 ? mm_fail(error, "out of memory") :
								 damaged;
}

struct mm_job_record *mm_store_load_own(const struct mm_store *store,
					const struct mm_node_record *own, enum mm_depth depth,
					struct mm_attempts *attempts)
{
	if (mm_store_enter(store, MM_LOG_ONLY) < 0 ||
	    mm_store_load(store, mm_job_key_of(&own->job), depth, attempts, NULL, MM_LOG_ONLY) < 0)
		return NULL;
	return mm_attempt_on(attempts, own->name, own->start_time);
}

static int by_version(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

int mm_store_each_member(const struct mm_store *store, struct mm_job_key array,
			 const struct mm_job_ref *members,
			 void (*visit)(uint64_t job_id, void *data), void *data,
			 struct mm_error *error)
{
	char pattern[PATH_MAX];
	glob_t found = { 0 };
	int result;

	name_pattern(store, array, pattern);
	MM_APPEND(pattern, "/" MM_MEMBER_LINK);
	if (members->part == MM_UNKNOWN)
		MM_APPEND(pattern, "*");
	else
		MM_APPEND(pattern, "%" PRIu64, members->part);
	result = search(pattern, &found, error);
	if (found.gl_pathc > 0)
		qsort(found.gl_pathv, found.gl_pathc, sizeof(*found.gl_pathv), by_version);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char id[24] = "";
		uint64_t job_id;
		uint64_t task;

		if (mm_parse_number(strrchr(found.gl_pathv[i], '.') + 1, &task) &&
		    mm_job_ref_has_task(members, task) &&
		    readlink(found.gl_pathv[i], id, sizeof(id) - 1) > 0 &&
		    mm_parse_number(id, &job_id))
			visit(job_id, data);
	}
	globfree(&found);
	return result;
}
