#include "host/processes.h"

#include "base/list.h"
#include "base/text.h"
#include "base/units.h"
#include "cgroup/file.h"
#include "cgroup/members.h"
#include "clock.h"
#include "host/proc-file.h"
#include "host/realtime.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The kernel holds the process's mmap lock while it walks each mapping. */
#define MAPPINGS_LIMIT_MS 2000
#define COMMAND_LINE_SIZE 16384
/* From the kernel's include/linux/sched.h. */
#define PF_FORKNOEXEC 0x40

#define MAX_FILES 1024
/* The processes whose maps are read for an estimate. */
#define MAX_MAPPERS 32
/* More than a shell or srun has of its libraries. */
#define MIN_RESIDENT_BYTES (16 * MM_MIB)
/* Smaller files are the programs and libraries of a script's short-lived commands. */
#define MIN_HELD_BYTES (8 * MM_MIB)

/* Of /proc/PID/stat, numbered as in proc(5). */
enum column { STATE = 3, PARENT, FLAGS = 9, START_TIME = 22, START_CODE = 26, START_STACK = 28 };

/* In status, up to 65,536 groups come before the sizes. Only the pages in use take memory. */
static char text[MM_MIB];

static size_t read_text(uint64_t pid, const char *name)
{
	return mm_proc_read_text(pid, name, text, sizeof(text));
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

static bool read_status(struct mm_process_info *process)
{
	const char *name = text + strlen("Name:\t");
	size_t length = 0;

	if (!read_text(process->pid, "status"))
		return false;
	/* Undo the escapes of a newline and a backslash, to match the name in the log of a kill. */
	for (; *name && *name != '\n' && length < sizeof(process->comm) - 1; name++) {
		bool is_escaped = *name == '\\' && name[1];

		name += is_escaped;
		process->comm[length++] = (char)(is_escaped && *name == 'n' ? '\n' : *name);
	}
	process->comm[length] = '\0';
	mm_scrub(process->comm);
	return true;
}

/* A mask that is not shown counts as full. */
static uint64_t mask_field(const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoull(found + strlen(key), NULL, 16) : UINT64_MAX;
}

bool mm_process_read_signals(struct mm_process_info *process, uint64_t *handled)
{
	if (!read_status(process))
		return false;
	*handled = mask_field("\nSigBlk:") | mask_field("\nSigIgn:") | mask_field("\nSigCgt:");
	return true;
}

bool mm_process_read_sizes(struct mm_process_info *process)
{
	if (!read_status(process) || !strstr(text, "\nRssAnon:"))
		return false;
	process->resident_bytes = kib_field("\nVmRSS:");
	process->top_resident_bytes = kib_field("\nVmHWM:");
	process->virtual_bytes = kib_field("\nVmSize:");
	process->top_virtual_bytes = kib_field("\nVmPeak:");
	process->private_bytes = kib_field("\nRssAnon:") + kib_field("\nVmSwap:");
	process->untouched_bytes =
		mm_sub_sat(kib_field("\nVmData:") + kib_field("\nVmStk:"), process->private_bytes);
	process->shared_bytes = kib_field("\nRssShmem:");
	process->file_bytes = kib_field("\nRssFile:");
	process->huge_bytes = kib_field("\nHugetlbPages:");
	process->pinned_bytes = kib_field("\nVmPin:");
	process->table_bytes = kib_field("\nVmPTE:");
	process->mark_bytes = mm_sub_sat(process->top_resident_bytes,
					 process->file_bytes + process->shared_bytes);
	return true;
}

bool mm_process_is_exiting(uint64_t pid)
{
	char first;

	if (readlink(mm_proc_path_of(pid, "exe").text, &first, 1) >= 0)
		return false;
	/* The link of a process that is not dumpable is closed to its owner. */
	return errno == ENOENT || !mm_process_read_sizes(&(struct mm_process_info){ .pid = pid });
}

bool mm_process_read_comm(struct mm_process_info *process)
{
	if (!mm_proc_read_at_usual_priority(process->pid, "comm", text, sizeof(text)))
		return false;
	MM_FORMAT(process->comm, "%.*s", (int)strcspn(text, "\n"), text);
	mm_scrub(process->comm);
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

	read_text(process->pid, "stat");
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
	size_t length = mm_proc_read_text(process->pid, "cmdline", text, COMMAND_LINE_SIZE);
	char executable[PATH_MAX] = "";
	char *deleted;

	(void)!readlink(mm_proc_path_of(process->pid, "exe").text, executable,
			sizeof(executable) - 1);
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

	mm_realtime_begin();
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
	mm_realtime_end();
	return *found;
}

uint64_t mm_process_read_proportional_bytes(uint64_t pid)
{
	if (!mm_proc_read_at_usual_priority(pid, "smaps_rollup", text, sizeof(text)))
		return MM_UNKNOWN;
	return kib_field("\nPss_Anon:") + kib_field("\nSwapPss:");
}

int mm_process_read_mappings(uint64_t pid, struct mm_mappings *mappings)
{
	uint64_t deadline_ms = mm_now_ms() + MAPPINGS_LIMIT_MS;
	struct mm_proc_file smaps = mm_proc_open_walk(pid, "smaps");
	int result = -1;

	*mappings = (struct mm_mappings){ 0 };
	while (result < 1 && mm_proc_next(&smaps)) {
		mm_mappings_read(mappings, smaps.item);
		result = mm_skip_prefix(smaps.item, "VmFlags:") && mm_now_ms() > deadline_ms;
	}
	mm_proc_close(&smaps);
	return result;
}

/* All pools, minus the default pool's free pages. */
uint64_t mm_node_hugetlb_bytes(void)
{
	if (mm_file_read_at(AT_FDCWD, "/proc/meminfo", text, sizeof(text)) < 0 ||
	    !strstr(text, "\nHugetlb:"))
		return MM_UNKNOWN;
	return mm_sub_sat(kib_field("\nHugetlb:"),
			  field("\nHugePages_Free:") * kib_field("\nHugepagesize:"));
}

/* The part of each file that some process uses. */
struct files {
	size_t count;
	struct file {
		uint64_t inode;
		uint64_t start;
		uint64_t end;
		uint64_t birth_ns; /* or 0; a new file often gets the inode of a deleted one */
	} list[MAX_FILES];
};

static void add_file(struct files *files, struct file part)
{
	struct file *file = files->list;

	while (file < files->list + files->count && file->inode != part.inode)
		file++;
	if (file == files->list + MAX_FILES)
		return;
	if (file == files->list + files->count)
		files->list[files->count++] = part;
	file->start = mm_min(file->start, part.start);
	file->end = mm_max(file->end, part.end);
	file->birth_ns = mm_max(file->birth_ns, part.birth_ns);
}

static uint64_t total_bytes(const struct files *files)
{
	uint64_t bytes = 0;

	for (const struct file *file = files->list; file < files->list + files->count; file++)
		bytes += mm_min(mm_sub_sat(file->end, file->start), MM_KIB * MM_TIB);
	return bytes;
}

enum kind { DATA_FILES, UNNAMED_SHARED, LARGE_FILES };

/* Adds its mappings of that kind. Returns the size of its code. */
static uint64_t add_mappings(struct files *files, uint64_t pid, enum kind kind)
{
	struct mm_proc_file maps = mm_proc_open(pid, "maps", '\n');
	uint64_t code_bytes = 0;

	while (mm_proc_next(&maps)) {
		struct mm_file_mapping mapping;
		bool is_cached = mm_file_mapping_parse(maps.item, &mapping);
		const bool is_of_kind[] = {
			[DATA_FILES] = is_cached && !mapping.is_code,
			[UNNAMED_SHARED] = mapping.is_unnamed_shared,
			[LARGE_FILES] = is_cached && mapping.bytes >= MIN_HELD_BYTES,
		};
		/* A window that moves through a file holds only its own size. */
		uint64_t start = kind == LARGE_FILES ? 0 : mapping.offset;

		if (is_cached && mapping.is_code)
			code_bytes += mapping.bytes;
		if (is_of_kind[kind])
			add_file(files,
				 (struct file){ mapping.inode, start, start + mapping.bytes, 0 });
	}
	mm_proc_close(&maps);
	return code_bytes;
}

/* Assumes that the processes share their code, but may each use different data. */
uint64_t mm_mapped_resident_bytes(const struct mm_process_info *processes, size_t count)
{
	struct files files = { 0 };
	uint64_t largest_bytes = 0;
	uint64_t summed_bytes = 0;
	uint64_t code_bytes = 0;

	for (size_t i = 0; i < count; i++) {
		largest_bytes = mm_max(largest_bytes, processes[i].file_bytes);
		if (processes[i].file_bytes >= MIN_RESIDENT_BYTES)
			summed_bytes += processes[i].file_bytes;
	}
	/* With one such process, nothing is counted twice. */
	if (summed_bytes <= largest_bytes)
		return largest_bytes;
	mm_realtime_begin();
	for (size_t i = 0, mappers = 0; i < count && mappers < MAX_MAPPERS; i++) {
		if (processes[i].file_bytes < MIN_RESIDENT_BYTES)
			continue;
		mappers++;
		code_bytes = mm_max(code_bytes,
				    mm_min(add_mappings(&files, processes[i].pid, DATA_FILES),
					   processes[i].file_bytes));
	}
	mm_realtime_end();
	return mm_max(mm_min(code_bytes + total_bytes(&files), summed_bytes), largest_bytes);
}

uint64_t mm_mapped_unnamed_bytes(const struct mm_process_info *processes, size_t count)
{
	struct files files = { 0 };
	uint64_t half_bytes = 0;
	size_t mappers = 0;

	mm_realtime_begin();
	for (size_t i = 0; i < count; i++) {
		if (processes[i].shared_bytes == 0)
			continue;
		if (mappers == MAX_MAPPERS / 2)
			half_bytes = total_bytes(&files);
		if (mappers++ < MAX_MAPPERS)
			add_mappings(&files, processes[i].pid, UNNAMED_SHARED);
	}
	mm_realtime_end();
	/* Each process that is not read is taken to add as much as one of the second half. */
	return total_bytes(&files) + mm_scale_down(total_bytes(&files) - half_bytes,
						   mm_sub_sat(mappers, MAX_MAPPERS),
						   MAX_MAPPERS / 2);
}

static uint64_t birth_ns_of(const struct statx *status)
{
	if (!(status->stx_mask & STATX_BTIME))
		return 0;
	return (uint64_t)status->stx_btime.tv_sec * 1000000000 + status->stx_btime.tv_nsec;
}

static void add_open_files(struct files *files, uint64_t pid)
{
	DIR *folder = opendir(mm_proc_path_of(pid, "fd").text);
	const struct dirent *entry;
	struct statx status;

	if (!folder)
		return;
	while ((entry = readdir(folder)))
		if (statx(dirfd(folder), entry->d_name, 0, STATX_BASIC_STATS | STATX_BTIME,
			  &status) == 0 &&
		    S_ISREG(status.stx_mode) && status.stx_size >= MIN_HELD_BYTES)
			add_file(files, (struct file){ status.stx_ino, 0, status.stx_size,
						       birth_ns_of(&status) });
	closedir(folder);
}

struct mm_held_files mm_held_files_find(const struct mm_process_info *processes, size_t count)
{
	struct mm_held_files held = { 0 };
	struct files files = { 0 };

	for (size_t i = 0; i < count; i++)
		add_open_files(&files, processes[i].pid);
	mm_realtime_begin();
	for (size_t i = 0; i < count; i++)
		add_mappings(&files, processes[i].pid, LARGE_FILES);
	mm_realtime_end();
	if (files.count == MAX_FILES)
		return held;
	for (const struct file *file = files.list; file < files.list + files.count; file++)
		held.signature += file->inode * file->inode + file->birth_ns;
	held.bytes = total_bytes(&files);
	return held;
}
