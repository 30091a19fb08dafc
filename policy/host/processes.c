#include "host/processes.h"

#include "cgroup/members.h"
#include "clock.h"
#include "core/list.h"
#include "core/log.h"
#include "core/shares.h"
#include "core/text.h"
#include "core/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

/* The kernel holds the process's mmap lock while it walks each mapping. */
#define MAPPINGS_LIMIT_MS 2000
#define COMMAND_LINE_SIZE 16384
/* From the kernel's include/linux/sched.h. */
#define PF_FORKNOEXEC 0x40

/* Of /proc/PID/stat, numbered as in proc(5). */
enum column { STATE = 3, PARENT, FLAGS = 9, START_TIME = 22, START_CODE = 26, START_STACK = 28 };

/* In status, up to 65,536 groups come before the sizes. Only the pages in use take memory. */
static char text[MM_MIB];

struct path {
	char text[64];
};

static struct path path_of(uint64_t pid, const char *name)
{
	struct path path;

	MM_FORMAT(path.text, "/proc/%" PRIu64 "/%s", pid, name);
	return path;
}

/* A process may end at any time, which is not worth a line. */
static void log_unreadable(const char *path)
{
	if (errno != ENOENT && errno != ESRCH)
		mm_log(MM_LOG_DEBUG, "cannot read %s: %m", path);
}

/* Into the first `size` bytes of `text`. Returns the length, which is 0 on failure. */
static size_t read_text(const char *path, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	if (length < 0)
		log_unreadable(path);
	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0 ? (size_t)length : 0;
}

/* The key begins with a newline, which the kernel escapes in a process's name. */
static uint64_t field(const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static uint64_t kib_field(const char *key)
{
	return mm_min(field(key), MM_TIB) * MM_KIB;
}

bool mm_process_read_sizes(struct mm_process_info *process)
{
	const char *name = text + strlen("Name:\t");

	if (!read_text(path_of(process->pid, "status").text, sizeof(text)) ||
	    !strstr(text, "\nRssAnon:"))
		return false;
	MM_FORMAT(process->comm, "%.*s", (int)strcspn(name, "\n"), name);
	mm_scrub(process->comm);
	process->resident_bytes = kib_field("\nVmRSS:");
	process->top_resident_bytes = kib_field("\nVmHWM:");
	process->virtual_bytes = kib_field("\nVmSize:");
	process->top_virtual_bytes = kib_field("\nVmPeak:");
	process->private_bytes = kib_field("\nRssAnon:") + kib_field("\nVmSwap:");
	process->shared_bytes = kib_field("\nRssShmem:");
	process->file_bytes = kib_field("\nRssFile:");
	process->huge_bytes = kib_field("\nHugetlbPages:");
	process->pinned_bytes = kib_field("\nVmPin:");
	process->table_bytes = kib_field("\nVmPTE:");
	process->mark_bytes = mm_sub_sat(process->top_resident_bytes,
					 process->file_bytes + process->shared_bytes);
	return true;
}

static uint64_t age_ms(uint64_t start_ticks)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return mm_sub_sat((uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000,
			  start_ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* False for a zombie too. */
static bool read_stat(struct mm_process_info *process)
{
	uint64_t columns[START_STACK + 1] = { 0 };
	char *at;

	read_text(path_of(process->pid, "stat").text, sizeof(text));
	at = strrchr(text, ')');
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

static struct mm_command_name read_name(const struct mm_process_info *process,
					const char *batch_script)
{
	size_t length = read_text(path_of(process->pid, "cmdline").text, COMMAND_LINE_SIZE);
	char executable[PATH_MAX] = "";
	char *deleted;

	(void)!readlink(path_of(process->pid, "exe").text, executable, sizeof(executable) - 1);
	/* The program may have been rebuilt since it started. */
	deleted = strstr(executable, " (deleted)");
	if (deleted)
		*deleted = '\0';
	return mm_command_name_of(
		&(struct mm_command_line){ process->comm, executable, text, length, batch_script });
}

struct reading {
	enum mm_process_detail detail;
	struct mm_processes found;
};

static void add_process(uint64_t pid, void *data)
{
	struct reading *reading = data;
	struct mm_process_info process = { .pid = pid };
	struct mm_process_info *slot = NULL;

	if (reading->detail >= MM_READ_COMMANDS && !read_stat(&process))
		return;
	if (reading->detail < MM_READ_SIZES || mm_process_read_sizes(&process))
		slot = MM_PUSH(reading->found.list, reading->found.count);
	if (slot)
		*slot = process;
	else
		reading->found.is_incomplete = true;
}

static int by_pid(const void *left, const void *right)
{
	return mm_compare(((const struct mm_process_info *)left)->pid,
			  ((const struct mm_process_info *)right)->pid);
}

struct mm_processes mm_processes_read(const char *cgroup, enum mm_process_detail detail,
				      const char *batch_script)
{
	struct reading reading = { .detail = detail };
	struct mm_processes *found = &reading.found;

	mm_cgroup_each_process(cgroup, add_process, &reading);
	if (found->count > 0)
		qsort(found->list, found->count, sizeof(*found->list), by_pid);
	/* Names come last: cmdline may wait for a lock, and the sizes should be of one moment. */
	for (size_t i = 0; detail >= MM_READ_COMMANDS && i < found->count; i++) {
		struct mm_process_info *process = &found->list[i];
		const struct mm_process_info *parent =
			mm_process_parent(found->list, found->count, process);

		/* A fork gets its parent's name. Parents mostly come first. */
		if (mm_process_is_fork_of(process, parent) && parent < process)
			process->name = parent->name;
		else
			process->name = read_name(process, batch_script);
	}
	return *found;
}

uint64_t mm_process_read_proportional_bytes(uint64_t pid)
{
	if (!read_text(path_of(pid, "smaps_rollup").text, sizeof(text)))
		return MM_UNKNOWN;
	return kib_field("\nPss_Anon:") + kib_field("\nSwapPss:");
}

struct mm_proc_file mm_proc_open(uint64_t pid, const char *name, char separator)
{
	const struct path path = path_of(pid, name);
	FILE *file = fopen(path.text, "re");

	if (!file)
		log_unreadable(path.text);
	return (struct mm_proc_file){ .file = file, .separator = separator };
}

bool mm_proc_next(struct mm_proc_file *file)
{
	return file->file && getdelim(&file->item, &file->size, file->separator, file->file) > 0;
}

void mm_proc_close(struct mm_proc_file *file)
{
	if (file->file)
		fclose(file->file);
	free(file->item);
}

int mm_process_read_mappings(uint64_t pid, struct mm_mappings *mappings)
{
	uint64_t deadline_ms = mm_now_ms() + MAPPINGS_LIMIT_MS;
	struct mm_proc_file smaps = mm_proc_open(pid, "smaps", '\n');
	int result = -1;

	*mappings = (struct mm_mappings){ 0 };
	while (result < 1 && mm_proc_next(&smaps)) {
		mm_mappings_read(mappings, smaps.item);
		result = strncmp(smaps.item, "VmFlags:", 8) == 0 && mm_now_ms() > deadline_ms;
	}
	mm_proc_close(&smaps);
	return result;
}

/* All pools, minus the default pool's free pages. */
uint64_t mm_node_hugetlb_bytes(void)
{
	if (!read_text("/proc/meminfo", sizeof(text)) || !strstr(text, "\nHugetlb:"))
		return MM_UNKNOWN;
	return mm_sub_sat(kib_field("\nHugetlb:"),
			  field("\nHugePages_Free:") * kib_field("\nHugepagesize:"));
}
