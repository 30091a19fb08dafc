#include "host/process-uses.h"

#include "cgroup/file.h"
#include "cgroup/members.h"
#include "core/text.h"
#include "core/units.h"
#include "host/mapped-files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* From the kernel's include/linux/sched.h. */
#define PF_FORKNOEXEC 0x40

/* Of /proc/PID/stat, numbered as in proc(5). */
enum column { STATE = 3, PARENT, FLAGS = 9, START_TIME = 22, START_CODE = 26, START_STACK = 28 };

static char text[16384];

/* Into `text`. Returns the length, which is 0 on failure. */
static size_t read_proc(uint64_t pid, const char *name)
{
	char path[64];
	ssize_t length = 0;
	int fd;

	MM_FORMAT(path, "/proc/%" PRIu64 "/%s", pid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, text, sizeof(text) - 1);
		close(fd);
	}
	text[length > 0 ? length : 0] = '\0';
	return length > 0 ? (size_t)length : 0;
}

/* The key begins with a newline, which the kernel escapes in a process's name. */
static uint64_t kib_field(const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoull(found + strlen(key), NULL, 10) * MM_KIB : 0;
}

static uint64_t age_ms(uint64_t start_ticks)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return mm_sub_sat((uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000,
			  start_ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* False for a zombie too. */
static bool read_stat(struct mm_process_use *process)
{
	uint64_t columns[START_STACK + 1] = { 0 };
	char *at = read_proc(process->pid, "stat") ? strrchr(text, ')') : NULL;

	if (!at || strlen(at) < strlen(") S ") || at[2] == 'Z')
		return false;
	at += strlen(") S");
	for (int i = PARENT; i <= START_STACK; i++)
		columns[i] = strtoull(at, &at, 10);
	process->parent_pid = columns[PARENT];
	process->is_forked = columns[FLAGS] & PF_FORKNOEXEC;
	process->age_ms = age_ms(columns[START_TIME]);
	process->image = columns[START_CODE] ^ columns[START_STACK];
	return true;
}

bool mm_process_use_read(struct mm_process_use *process)
{
	const char *name = text + strlen("Name:\t");

	if (!read_proc(process->pid, "status") || !strstr(text, "\nRssAnon:"))
		return false;
	MM_FORMAT(process->comm, "%.*s", (int)strcspn(name, "\n"), name);
	process->private_bytes = kib_field("\nRssAnon:") + kib_field("\nVmSwap:");
	process->shared_bytes = kib_field("\nRssShmem:");
	process->table_bytes = kib_field("\nVmPTE:");
	process->huge_bytes = kib_field("\nHugetlbPages:");
	process->mark_bytes =
		mm_sub_sat(kib_field("\nVmHWM:"), kib_field("\nRssFile:") + process->shared_bytes);
	return true;
}

static void add_process(uint64_t pid, void *data)
{
	struct mm_process_uses *uses = data;
	struct mm_process_use process = { .pid = pid };

	if (!read_stat(&process))
		return;
	if (uses->count == uses->capacity) {
		void *grown = reallocarray(uses->list, 2 * uses->capacity + 16, sizeof(process));

		if (grown) {
			uses->list = grown;
			uses->capacity = 2 * uses->capacity + 16;
		}
	}
	if (uses->count < uses->capacity && mm_process_use_read(&process))
		uses->list[uses->count++] = process;
	else
		uses->is_incomplete = true;
}

static void read_name(struct mm_process_use *process, const char *batch_script)
{
	char executable[PATH_MAX] = "";
	const struct mm_command_line line = { process->comm, executable, text,
					      read_proc(process->pid, "cmdline"), batch_script };
	char path[64];
	char *deleted;

	MM_FORMAT(path, "/proc/%" PRIu64 "/exe", process->pid);
	(void)!readlink(path, executable, sizeof(executable) - 1);
	/* The program may have been rebuilt since it started. */
	deleted = strstr(executable, " (deleted)");
	if (deleted)
		*deleted = '\0';
	process->name = mm_command_name_of(&line);
	mm_scrub(process->comm);
}

static int by_pid(const void *left, const void *right)
{
	return mm_compare(((const struct mm_process_use *)left)->pid,
			  ((const struct mm_process_use *)right)->pid);
}

struct mm_process_uses mm_process_uses_read(const char *cgroup, const char *batch_script)
{
	struct mm_process_uses uses = { 0 };

	mm_cgroup_each_process(cgroup, add_process, &uses);
	if (uses.count > 0)
		qsort(uses.list, uses.count, sizeof(*uses.list), by_pid);
	for (size_t i = 0; i < uses.count; i++) {
		struct mm_process_use *process = &uses.list[i];
		const struct mm_process_use *parent =
			mm_process_parent(uses.list, uses.count, process);

		/* A fork gets its parent's name. Parents mostly come first. */
		if (mm_process_is_fork_of(process, parent) && parent < process)
			process->name = parent->name;
		else
			read_name(process, batch_script);
	}
	return uses;
}

uint64_t mm_group_read_private_bytes(const struct mm_process_group *group,
				     const volatile bool *must_stop)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < group->count; i++) {
		if (*must_stop || !read_proc(group->processes[i].pid, "smaps_rollup"))
			return MM_UNKNOWN;
		bytes += kib_field("\nPss_Anon:") + kib_field("\nSwapPss:");
	}
	return bytes;
}

uint64_t mm_group_read_unnamed_bytes(const struct mm_process_group *group)
{
	struct mm_mappers mappers = { 0 };

	for (size_t i = 0; i < group->count; i++)
		if (group->processes[i].shared_bytes > 0 && mappers.count++ < MM_MAX_MAPPERS)
			mappers.first[mappers.count - 1].pid = group->processes[i].pid;
	return mm_mappers_unnamed_bytes(&mappers);
}
