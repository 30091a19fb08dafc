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
	} list[MAX_FILES];
};

static void add_file(struct files *files, uint64_t inode, uint64_t bytes)
{
	size_t i = 0;

	if (bytes < MIN_FILE_BYTES)
		return;
	while (i < files->count && files->list[i].inode != inode)
		i++;
	if (i == MAX_FILES)
		return;
	files->count = mm_max(files->count, i + 1);
	files->list[i] = (struct file){ inode, mm_max(files->list[i].bytes, bytes) };
}

static void add_open_files(struct files *files, uint64_t pid)
{
	const struct dirent *entry;
	struct stat status;
	char path[64];
	DIR *folder;

	MM_FORMAT(path, "/proc/%" PRIu64 "/fd", pid);
	folder = opendir(path);
	if (!folder)
		return;
	while ((entry = readdir(folder)))
		if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
		    S_ISREG(status.st_mode))
			add_file(files, status.st_ino, (uint64_t)status.st_size);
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
			add_file(files, mapping.inode, mapping.bytes);
	free(line);
	fclose(maps);
}

struct mm_held_files mm_held_files_find(const char *cgroup)
{
	struct mm_held_files held = { 0 };
	struct files files = { 0 };

	mm_cgroup_each_process(cgroup, add_process_files, &files);
	for (size_t i = 0; files.count < MAX_FILES && i < files.count; i++) {
		held.signature += files.list[i].inode * files.list[i].inode;
		held.bytes += mm_min(files.list[i].bytes, MM_KIB * MM_TIB);
	}
	return held;
}
