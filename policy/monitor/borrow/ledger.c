#include "monitor/borrow/ledger.h"

#include "base/list.h"
#include "base/text.h"
#include "cgroup/file.h"
#include "clock.h"
#include "ipc/address.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define TEXT_SIZE 512

static struct mm_file_path path_of(const char *name)
{
	struct mm_file_path path;

	MM_FORMAT(path.text, MM_RUN_DIR "/%s/" MM_LOAN_NAME, name);
	return path;
}

/* One write, so that a reader sees all of the text or none. */
static int append(const char *name, int flags, const char *text, struct mm_error *error)
{
	const struct mm_file_path path = path_of(name);
	int fd = open(path.text, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600);
	int result = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text) ?
			     0 :
			     mm_fail(error, "cannot write %s: %m", path.text);

	if (fd >= 0)
		close(fd);
	return result;
}

/* Monitors of different releases read each other's files, so these keys never change. */
int mm_ledger_add(const struct mm_ledger_entry *entry, struct mm_error *error)
{
	char text[TEXT_SIZE];

	MM_FORMAT(text,
		  "job %" PRIu64 "\ncgroup %" PRIu64 "\nrequest %" PRIu64 "\nbegan %" PRIu64
		  "\nnodes %" PRIu64 "\n",
		  entry->job_id, entry->cgroup_id, entry->request_bytes, entry->began_ms,
		  entry->nodes);
	return append(entry->name, O_CREAT | O_TRUNC, text, error);
}

int mm_ledger_mark(const char *name, enum mm_take_back reason, uint64_t need_bytes,
		   struct mm_error *error)
{
	char text[TEXT_SIZE];

	MM_FORMAT(text, "taken-back %d\nstopped %" PRIu64 "\nneed %" PRIu64 "\n", reason,
		  mm_now_ms(), need_bytes);
	return append(name, 0, text, error);
}

bool mm_ledger_read(const char *name, struct mm_ledger_entry *entry)
{
	char text[TEXT_SIZE];

	if (mm_file_read_at(AT_FDCWD, path_of(name).text, text, sizeof(text)) < 0)
		return false;
	*entry = (struct mm_ledger_entry){ .job_id = mm_file_key(text, "job"),
					   .cgroup_id = mm_file_key(text, "cgroup"),
					   .request_bytes = mm_file_key(text, "request"),
					   .began_ms = mm_file_key(text, "began"),
					   .nodes = mm_file_key(text, "nodes"),
					   .taken_back = mm_file_key(text, "taken-back"),
					   .stopped_ms = mm_file_key(text, "stopped"),
					   .stopped_bytes = mm_file_key(text, "need") };
	return MM_COPY(entry->name, name) && entry->cgroup_id > 0;
}

struct mm_ledger_entry *mm_ledger_list(size_t *count)
{
	struct mm_ledger_entry *entries = NULL;
	struct mm_ledger_entry entry;
	DIR *folder = opendir(MM_RUN_DIR);
	const struct dirent *child;

	*count = 0;
	if (!folder)
		return NULL;
	while ((child = readdir(folder)))
		if (*child->d_name != '.' && mm_ledger_read(child->d_name, &entry) &&
		    MM_PUSH(entries, *count))
			entries[*count - 1] = entry;
	closedir(folder);
	return entries;
}
