#include "host/held-files.h"

#include "cgroup/members.h"
#include "core/mappings.h"
#include "core/text.h"
#include "core/units.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Ignore smaller files: the programs and libraries of a script's short-lived commands. */
#define MIN_FILE_BYTES (8 * MM_MIB)
#define MAX_FILES 1024

struct files {
	size_t count;
	struct file {
		uint64_t inode;
		uint64_t bytes;
		uint64_t birth_ns; /* or 0; a new file often gets the inode of a deleted one */
	} list[MAX_FILES];
};

static void add_file(struct files *files, uint64_t inode, uint64_t bytes, uint64_t birth_ns)
{
	size_t i = 0;

	if (bytes < MIN_FILE_BYTES)
		return;
	while (i < files->count && files->list[i].inode != inode)
		i++;
	if (i == MAX_FILES)
		return;
	files->count = mm_max(files->count, i + 1);
	files->list[i] = (struct file){ inode, mm_max(files->list[i].bytes, bytes),
					mm_max(files->list[i].birth_ns, birth_ns) };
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
		    S_ISREG(status.stx_mode))
			add_file(files, status.stx_ino, status.stx_size, birth_ns_of(&status));
	closedir(folder);
}

static void add_process_files(uint64_t pid, void *files)
{
	struct mm_file_mapping mapping;
	char *line = NULL;
	size_t size = 0;
	char path[64];
	FILE *maps;

	add_open_files(files, pid);
	MM_FORMAT(path, "/proc/%" PRIu64 "/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0)
		if (mm_file_mapping_parse(line, &mapping))
			add_file(files, mapping.inode, mapping.bytes, 0);
	free(line);
	fclose(maps);
}

struct mm_held_files mm_held_files_find(const char *cgroup)
{
	struct mm_held_files held = { 0 };
	struct files files = { 0 };

	mm_cgroup_each_process(cgroup, add_process_files, &files);
	for (size_t i = 0; files.count < MAX_FILES && i < files.count; i++) {
		held.signature +=
			files.list[i].inode * files.list[i].inode + files.list[i].birth_ns;
		held.bytes += mm_min(files.list[i].bytes, MM_KIB * MM_TIB);
	}
	return held;
}
