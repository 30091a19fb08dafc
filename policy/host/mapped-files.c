#include "host/mapped-files.h"

#include "core/text.h"
#include "core/units.h"
#include "host/processes.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

#define MAX_FILES 1024
/* The processes whose maps are read for an estimate. */
#define MAX_MAPPERS 32
/* More than a shell or srun has of its libraries. */
#define MIN_RESIDENT_BYTES (16 * MM_MIB)
/* Smaller files are the programs and libraries of a script's short-lived commands. */
#define MIN_HELD_BYTES (8 * MM_MIB)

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
	for (size_t i = 0, mappers = 0; i < count && mappers < MAX_MAPPERS; i++) {
		if (processes[i].file_bytes < MIN_RESIDENT_BYTES)
			continue;
		mappers++;
		code_bytes = mm_max(code_bytes,
				    mm_min(add_mappings(&files, processes[i].pid, DATA_FILES),
					   processes[i].file_bytes));
	}
	return mm_max(mm_min(code_bytes + total_bytes(&files), summed_bytes), largest_bytes);
}

uint64_t mm_mapped_unnamed_bytes(const struct mm_process_info *processes, size_t count)
{
	struct files files = { 0 };
	uint64_t half_bytes = 0;
	size_t mappers = 0;

	for (size_t i = 0; i < count; i++) {
		if (processes[i].shared_bytes == 0)
			continue;
		if (mappers == MAX_MAPPERS / 2)
			half_bytes = total_bytes(&files);
		if (mappers++ < MAX_MAPPERS)
			add_mappings(&files, processes[i].pid, UNNAMED_SHARED);
	}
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
	const struct dirent *entry;
	struct statx status;
	char path[64];
	DIR *folder;

	MM_FORMAT(path, "/proc/%" PRIu64 "/fd", pid);
	folder = opendir(path);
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

	for (size_t i = 0; i < count; i++) {
		add_open_files(&files, processes[i].pid);
		add_mappings(&files, processes[i].pid, LARGE_FILES);
	}
	if (files.count == MAX_FILES)
		return held;
	for (const struct file *file = files.list; file < files.list + files.count; file++)
		held.signature += file->inode * file->inode + file->birth_ns;
	held.bytes = total_bytes(&files);
	return held;
}
