#include "sizing/history.h"

#include "base/text.h"
#include "sizing/setbacks.h"
#include "store/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Some workflow tools give every job a new script. Those jobs must not crowd out the rest. */
#define MANY_SINGLE_RUNS (MM_MAX_ENTRIES / 4)

/* Enough runs to show their spread. */
#define REFERENCE_RUNS 10

#define LINE_SIZE 1024
#define MAX_LINES (2 * MM_MAX_ENTRIES)
#define NONE "-"
/* The first release wrote these. Any later column is 0 where it is missing. */
#define REQUIRED_COLUMNS 22

/* The name is not a number, so the catalogue and pruning skip the folder. */
#define FOLDER "history"
#define FILE_COUNT 256
#define LOCK_TRIES 300
#define LOCK_PAUSE_MS 10
#define ABANDONED_SECONDS 60
#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

static void drop(struct mm_history *history, size_t index)
{
	struct mm_run *entry = &history->entries[index];

	memmove(entry, entry + 1, (--history->count - index) * sizeof(*entry));
}

bool mm_history_is_newer(const struct mm_run *a, const struct mm_run *b)
{
	return a->end_time != b->end_time ? a->end_time > b->end_time : a->job_id > b->job_id;
}

bool mm_history_is_like(const struct mm_run *a, const struct mm_run *b)
{
	return a->form == b->form && a->tasks_per_node == b->tasks_per_node &&
	       a->cpus_per_node == b->cpus_per_node;
}

static size_t count_key(const struct mm_history *history, uint64_t key, size_t end)
{
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += history->entries[i].key == key;
	return count;
}

/*
 * A program that sizes itself is detected by comparing runs that were lowered with runs that were
 * not. So the last few of each kind stay for as long as a recent run is of the other.
 */
static bool is_reference(const struct mm_history *history, size_t index)
{
	const struct mm_run *entry = &history->entries[index];
	size_t age = 0;
	size_t same_kind = 0;
	bool has_other_kind = false;

	for (const struct mm_run *newer = history->entries; newer < entry; newer++) {
		age += newer->key == entry->key;
		if (newer->key != entry->key || newer->kind != MM_RUN_COMPLETE ||
		    newer->typed_bytes != entry->typed_bytes || !mm_history_is_like(newer, entry))
			continue;
		if (mm_run_was_lowered(newer) == mm_run_was_lowered(entry))
			same_kind++;
		else
			has_other_kind |= age <= MM_MAX_RUNS;
	}
	return entry->kind == MM_RUN_COMPLETE && has_other_kind && same_kind < REFERENCE_RUNS;
}

static void trim_key(struct mm_history *history, uint64_t key)
{
	size_t age = count_key(history, key, history->count);

	for (size_t i = history->count; age > MM_MAX_RUNS && i-- > 0;) {
		if (history->entries[i].key != key)
			continue;
		age--;
		if (!is_reference(history, i))
			drop(history, i);
	}
}

static size_t least_useful(const struct mm_history *history)
{
	size_t single_count = 0;
	size_t oldest_single = 0;
	size_t oldest = history->count - 1;

	for (size_t i = 0; i < history->count; i++) {
		if (count_key(history, history->entries[i].key, history->count) == 1) {
			oldest_single = i;
			single_count++;
		}
	}
	while (is_reference(history, oldest))
		oldest--;
	return single_count > MANY_SINGLE_RUNS ? oldest_single : oldest;
}

void mm_history_insert(struct mm_history *history, const struct mm_run *entry)
{
	struct mm_run *entries = history->entries;
	size_t index;

	for (size_t i = history->count; i-- > 0;) {
		if (entries[i].job_id != entry->job_id)
			continue;
		/* A slow node may add an attempt after the next one has ended. */
		if (entries[i].restart_count > entry->restart_count &&
		    mm_history_is_newer(&entries[i], entry))
			return;
		drop(history, i);
	}
	for (index = history->count++; index > 0 && mm_history_is_newer(entry, &entries[index - 1]);
	     index--)
		entries[index] = entries[index - 1];
	entries[index] = *entry;
	trim_key(history, entry->key);
	if (history->count > MM_MAX_ENTRIES)
		drop(history, least_useful(history));
}

/* If a job fails with more memory too, its earlier failure says nothing about memory. */
static bool is_replaced_by(const struct mm_run *entry, const struct mm_run *job)
{
	return entry->job_id == job->job_id &&
	       (entry->restart_count == job->restart_count ||
		(job->failed_bytes > 0 && mm_run_was_lowered(entry)));
}

/* Only its rerun shows whether memory was the cause, so no other run may pass that failure on. */
static bool awaits_rerun(const struct mm_run *entry, const struct mm_run *job)
{
	return entry->job_id != job->job_id && mm_run_was_lowered(entry) &&
	       entry->state != MM_JOB_COMPLETED && entry->failed_bytes > 0;
}

struct mm_past mm_history_past_of(const struct mm_history *history, const struct mm_run *job)
{
	struct mm_run runs[MM_MAX_ENTRIES + 1] = { *job };
	size_t count = 1;

	for (size_t i = 0; i < history->count; i++)
		if (mm_history_is_like(&history->entries[i], job) &&
		    !is_replaced_by(&history->entries[i], job) &&
		    !awaits_rerun(&history->entries[i], job))
			runs[count++] = history->entries[i];
	return (struct mm_past){ mm_setback_of(runs, count, NULL),
				 mm_earlier_kill_bytes(runs, count) };
}

void mm_history_keep_key(struct mm_history *history, uint64_t key)
{
	for (size_t i = history->count; i-- > 0;)
		if (history->entries[i].key != key)
			drop(history, i);
}

void mm_history_keep_array(struct mm_history *history, uint64_t array_job_id)
{
	for (size_t i = history->count; i-- > 0;)
		if (array_job_id == MM_UNKNOWN || history->entries[i].array_job_id != array_job_id)
			drop(history, i);
}

#define COLUMN(member, least, most) \
	{ \
		offsetof(struct mm_run, member), least, most \
	}

/* Releases share these files, so add a column only at the end. */
static const struct column {
	size_t offset;
	uint64_t least;
	uint64_t most;
} columns[] = {
	COLUMN(key, 0, MM_HISTORY_KEYS - 1),
	COLUMN(job_id, 0, UINT32_MAX),
	COLUMN(array_job_id, 0, MM_UNKNOWN),
	COLUMN(array_task_id, 0, MM_UNKNOWN),
	COLUMN(restart_count, 0, UINT32_MAX),
	COLUMN(end_time, 0, INT64_MAX),
	COLUMN(seconds, 0, INT64_MAX),
	COLUMN(state, 0, MM_JOB_STATES - 1),
	COLUMN(kind, 0, MM_RUN_KINDS - 1),
	COLUMN(form, 0, MM_PER_CPU),
	COLUMN(tasks, 0, UINT32_MAX),
	COLUMN(tasks_per_node, 1, MM_MAX_UNITS),
	COLUMN(cpus_per_node, 1, MM_MAX_UNITS),
	COLUMN(least_units, 1, MM_MAX_UNITS),
	COLUMN(most_units, 1, MM_MAX_UNITS),
	COLUMN(placement, 0, UINT32_MAX),
	COLUMN(is_default, 0, 1),
	COLUMN(typed_bytes, 1, MM_MAX_UNIT_BYTES),
	COLUMN(request_bytes, 1, MM_MAX_UNIT_BYTES),
	COLUMN(peak_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(floor_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(file_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(failed_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(sizes_itself, 0, 1),
	COLUMN(follows_limit, 0, 1),
	COLUMN(loan_failed, 0, 1),
};

static bool parse_line(char *line, struct mm_run *entry)
{
	/* A line that was cut short may end in half a number. */
	if (!strchr(line, '\n'))
		return false;
	for (const struct column *column = columns; column < columns + MM_COUNT(columns);
	     column++) {
		const char *word = strsep(&line, " \n");
		uint64_t value = MM_UNKNOWN;

		if (column >= columns + REQUIRED_COLUMNS && (!word || !*word))
			word = "0";
		if (!word || (strcmp(word, NONE) != 0 && !mm_parse_number(word, &value)) ||
		    value < column->least || value > column->most)
			return false;
		*(uint64_t *)((char *)entry + column->offset) = value;
	}
	return true;
}

void mm_history_parse(FILE *in, struct mm_history *history)
{
	struct mm_run entry;
	char line[LINE_SIZE];

	for (int i = 0; i < MAX_LINES && fgets(line, sizeof(line), in); i++)
		if (parse_line(line, &entry))
			mm_history_insert(history, &entry);
		else
			mm_log(MM_LOG_DEBUG, "line %d of the history is damaged, and skipped",
			       i + 1);
}

void mm_history_print(const struct mm_history *history, FILE *out)
{
	for (size_t row = 0; row < history->count; row++) {
		const char *entry = (const char *)&history->entries[row];

		for (size_t i = 0; i < MM_COUNT(columns); i++) {
			uint64_t value = *(const uint64_t *)(entry + columns[i].offset);

			if (value == MM_UNKNOWN)
				fputs(NONE, out);
			else
				fprintf(out, "%" PRIu64, value);
			fputc(i + 1 < MM_COUNT(columns) ? ' ' : '\n', out);
		}
	}
}

static unsigned file_number(uint64_t key)
{
	return mm_hash_fold(key) % FILE_COUNT;
}

static FILE *open_stream(int folder_fd, const char *name, int flags, const char *mode)
{
	int fd = openat(folder_fd, name, flags | OPEN_FLAGS, 0644);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);

	if (!stream && fd >= 0)
		close(fd);
	return stream;
}

/* Fails if the file may have entries that could not be read. */
static int read_file(int folder_fd, const char *name, struct mm_history *history)
{
	FILE *in = open_stream(folder_fd, name, O_RDONLY, "r");
	bool failed;

	history->count = 0;
	if (!in)
		return errno == ENOENT || errno == ELOOP ? 0 : -1;
	mm_history_parse(in, history);
	failed = ferror(in);
	fclose(in);
	return failed ? -1 : 0;
}

static bool is_still_there(int folder_fd, const char *name, const struct stat *seen)
{
	struct stat now;

	return fstatat(folder_fd, name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
	       now.st_ino == seen->st_ino && now.st_mtim.tv_sec == seen->st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == seen->st_mtim.tv_nsec;
}

/* Some file systems date a file by its writer's clock, so an old one must be seen to stay, too. */
static void remove_if_abandoned(const struct mm_store *store, int folder_fd, const char *temp_name,
				const struct stat *seen)
{
	if (llabs((time_t)mm_store_time(store) - seen->st_mtime) > ABANDONED_SECONDS &&
	    is_still_there(folder_fd, temp_name, seen) && unlinkat(folder_fd, temp_name, 0) == 0)
		mm_log(MM_LOG_INFO, "removed the abandoned lock " FOLDER "/%s", temp_name);
}

/* Creating the file is also the lock, since some file systems have no flock across nodes. */
static FILE *create_temp(const struct mm_store *store, int folder_fd, const char *temp_name)
{
	struct stat first = { 0 };

	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		FILE *out = open_stream(folder_fd, temp_name, O_WRONLY | O_CREAT | O_EXCL, "w");

		if (out || errno != EEXIST)
			return out;
		if (tries == 0)
			fstatat(folder_fd, temp_name, &first, AT_SYMLINK_NOFOLLOW);
		if (tries == LOCK_TRIES / 2)
			remove_if_abandoned(store, folder_fd, temp_name, &first);
		poll(NULL, 0, LOCK_PAUSE_MS);
	}
	return NULL;
}

/* Returns 1 if another writer took the lock for abandoned. The file of that name is then theirs. */
static int add_to_file(const struct mm_store *store, int folder_fd, const struct mm_run *run,
		       struct mm_error *error)
{
	struct mm_history history;
	struct stat own;
	char name[16];
	char temp_name[32];
	bool has_lock;
	bool failed;
	FILE *out;

	MM_FORMAT(name, "%03u", file_number(run->key));
	MM_FORMAT(temp_name, "%s" MM_TEMP_SUFFIX, name);
	out = create_temp(store, folder_fd, temp_name);
	if (!out)
		return mm_fail(error, "cannot create " FOLDER "/%s: %m", temp_name);
	failed = read_file(folder_fd, name, &history) < 0;
	mm_history_insert(&history, run);
	mm_history_print(&history, out);
	failed |= fflush(out) != 0 || ferror(out);
	has_lock = fstat(fileno(out), &own) == 0 && is_still_there(folder_fd, temp_name, &own);
	failed |= fclose(out) != 0;
	if (!has_lock)
		return 1;
	if (!failed && renameat(folder_fd, temp_name, folder_fd, name) == 0)
		return 0;
	mm_fail(error, "cannot rewrite " FOLDER "/%s: %m", name);
	unlinkat(folder_fd, temp_name, 0);
	return -1;
}

int mm_history_add(const struct mm_store *store, const struct mm_job_record *job,
		   struct mm_error *error)
{
	struct mm_run run;
	int folder_fd;
	int result;

	if (!job->submission || !mm_run_of(job, &run))
		return 0;
	folder_fd = mm_store_open(store, mm_job_key_of(&job->facts), MM_USER_FOLDER, MM_TO_WRITE,
				  error);
	if (folder_fd < 0)
		return -1;
	folder_fd = mm_store_descend(folder_fd, FOLDER, MM_TO_WRITE, 0755);
	if (folder_fd < 0)
		return mm_fail(error, "cannot open the user's folder " FOLDER ": %m");
	result = add_to_file(store, folder_fd, &run, error);
	if (result > 0)
		result = add_to_file(store, folder_fd, &run, error);
	close(folder_fd);
	return result > 0 ? mm_fail(error, "other writers took its lock twice") : result;
}

void mm_history_read(const struct mm_store *store, const char *cluster, uint64_t uid, uint64_t key,
		     struct mm_history *history)
{
	char path[PATH_MAX];

	MM_FORMAT(path, "%s/%s/%" PRIu64 "/" FOLDER "/%03u", store->path, cluster, uid,
		  file_number(key));
	if (read_file(AT_FDCWD, path, history) < 0) {
		mm_log(MM_LOG_WARNING, "the history counts as empty: cannot read %s: %m", path);
		history->count = 0;
	}
	mm_history_keep_key(history, key);
}
