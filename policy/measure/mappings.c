#include "measure/mappings.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define FIELDS_BEFORE_NAME 5

const char *const mm_mapping_group_names[MM_MAPPED_GROUPS] = {
	[MM_MAPPED_HEAP] = "heap and anonymous",
	[MM_MAPPED_OPEN_MPI] = "Open MPI segments",
	[MM_MAPPED_UCX] = "UCX segments",
	[MM_MAPPED_PMIX] = "PMIx segments",
	[MM_MAPPED_SYSV] = "SysV segments",
	[MM_MAPPED_OTHER_SHARED] = "other shared memory",
	[MM_MAPPED_FILES] = "files",
};

/* For shared mappings; the first match wins. PMIx keeps its files in Open MPI's folder. */
static const struct {
	const char *pattern;
	enum mm_mapping_group group;
} segments[] = {
	{ "/SYSV*", MM_MAPPED_SYSV },
	{ "*ucx_shm*", MM_MAPPED_UCX },
	{ "*pmix*", MM_MAPPED_PMIX },
	{ "*/vader_segment.*", MM_MAPPED_OPEN_MPI },
	{ "*/sm_segment.*", MM_MAPPED_OPEN_MPI },
	{ "*/osc_sm.*", MM_MAPPED_OPEN_MPI },
	{ "*/osc_rdma.*", MM_MAPPED_OPEN_MPI },
	{ "*/open_mpi.*", MM_MAPPED_OPEN_MPI },
	{ "*/ompi.*", MM_MAPPED_OPEN_MPI },
	{ "/dev/shm/*", MM_MAPPED_OTHER_SHARED },
	{ "/dev/zero*", MM_MAPPED_OTHER_SHARED },
	{ "/memfd:*", MM_MAPPED_OTHER_SHARED },
	{ "\\[anon_shmem:*", MM_MAPPED_OTHER_SHARED },
};

static enum mm_mapping_group group_of(const char *name, bool is_shared)
{
	for (size_t i = 0; is_shared && i < MM_COUNT(segments); i++)
		if (fnmatch(segments[i].pattern, name, 0) == 0)
			return segments[i].group;
	return *name == '/' ? MM_MAPPED_FILES : MM_MAPPED_HEAP;
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE NAME" */
static void begin_mapping(struct mm_mappings *mappings, const char *line)
{
	const char *name = line;
	bool is_shared =
		fnmatch("???s *", line + strcspn(line, " ") + (strchr(line, ' ') != NULL), 0) == 0;

	for (int i = 0; i < FIELDS_BEFORE_NAME; i++) {
		name += strcspn(name, " ");
		name += strspn(name, " ");
	}
	mappings->group = group_of(name, is_shared);
	mappings->mapping_bytes = 0;
	mappings->uses_mpi |= strstr(name, "/libmpi") != NULL;
}

/* The value of a line such as "Rss:  12 kB", if it has that key. */
static bool kib_line(const char *line, const char *key, uint64_t *bytes)
{
	const char *value = mm_skip_prefix(line, key);

	if (!value)
		return false;
	*bytes = mm_min(strtoull(value, NULL, 10), MM_TIB) * MM_KIB;
	return true;
}

void mm_mappings_read(struct mm_mappings *mappings, const char *line)
{
	uint64_t bytes;

	if (!isupper((unsigned char)*line)) {
		begin_mapping(mappings, line);
	} else if (kib_line(line, "Rss:", &mappings->mapping_bytes)) {
		mappings->resident_bytes[mappings->group] += mappings->mapping_bytes;
	} else if (kib_line(line, "Anonymous:", &bytes)) {
		/* Copy-on-write pages of a file mapping are anonymous memory. */
		bytes = mm_min(bytes, mappings->resident_bytes[mappings->group]);
		mappings->resident_bytes[mappings->group] -= bytes;
		mappings->resident_bytes[MM_MAPPED_HEAP] += bytes;
	} else if (kib_line(line, "Locked:", &bytes) && bytes > 0) {
		mappings->locked_bytes += mappings->mapping_bytes;
	}
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE NAME" */
bool mm_file_mapping_parse(char *line, struct mm_file_mapping *mapping)
{
	const char *columns[5];
	char *rest = line;
	char *end;
	uint64_t start;

	*mapping = (struct mm_file_mapping){ 0 };
	for (size_t i = 0; i < MM_COUNT(columns); i++)
		columns[i] = strsep(&rest, " ");
	if (!rest)
		return false;
	rest += strspn(rest, " ");
	start = strtoull(columns[0], &end, 16);
	*mapping = (struct mm_file_mapping){
		.inode = strtoull(columns[4], NULL, 10),
		.offset = strtoull(columns[2], NULL, 16),
		.bytes = *end == '-' ? mm_sub_sat(strtoull(end + 1, NULL, 16), start) : 0,
		.is_code = strchr(columns[1], 'x') || strstr(rest, ".so\n") || strstr(rest, ".so."),
		.is_unnamed_shared =
			strchr(columns[1], 's') && (strstr(rest, " (deleted)") || *rest == '['),
	};
	/* Exclude shared memory, which cannot be dropped like page cache. */
	return mapping->inode != 0 && !mm_skip_prefix(rest, "/dev/") && !strstr(rest, " (deleted)");
}
