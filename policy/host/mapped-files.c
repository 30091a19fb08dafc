#include "host/mapped-files.h"

#include "core/mappings.h"
#include "core/text.h"
#include "core/units.h"

#include <inttypes.h>
#include <stdlib.h>

/* More than a shell or srun has of its libraries. */
#define MIN_BYTES (16 * MM_MIB)
#define MAX_FILES 1024

/* The part of each data file that some process maps. */
struct spans {
	size_t count;
	struct span {
		uint64_t inode;
		uint64_t start;
		uint64_t end;
	} list[MAX_FILES];
};

void mm_mappers_add(struct mm_mappers *mappers, uint64_t pid, uint64_t resident_bytes)
{
	mappers->largest_bytes = mm_max(mappers->largest_bytes, resident_bytes);
	if (resident_bytes < MIN_BYTES)
		return;
	mappers->summed_bytes += resident_bytes;
	if (mappers->count < MM_MAX_MAPPERS)
		mappers->first[mappers->count] = (struct mm_mapper){ pid, resident_bytes };
	mappers->count++;
}

static void widen(struct spans *spans, const struct mm_file_mapping *mapping)
{
	struct span *span = spans->list;

	while (span < spans->list + spans->count && span->inode != mapping->inode)
		span++;
	if (span == spans->list + MAX_FILES)
		return;
	if (span == spans->list + spans->count)
		spans->list[spans->count++] = (struct span){ mapping->inode, mapping->offset, 0 };
	span->start = mm_min(span->start, mapping->offset);
	span->end = mm_max(span->end, mapping->offset + mapping->bytes);
}

enum kind { DATA_FILES, UNNAMED_SHARED };

/* Adds its mappings of that kind. Returns the size of its code. */
static uint64_t read_maps(uint64_t pid, enum kind kind, struct spans *spans)
{
	struct mm_file_mapping mapping;
	uint64_t code_bytes = 0;
	char *line = NULL;
	size_t size = 0;
	char path[64];
	FILE *maps;

	MM_FORMAT(path, "/proc/%" PRIu64 "/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return 0;
	while (getline(&line, &size, maps) > 0) {
		bool is_cached = mm_file_mapping_parse(line, &mapping);

		if (is_cached && mapping.is_code)
			code_bytes += mapping.bytes;
		else if (kind == DATA_FILES ? is_cached : mapping.is_unnamed_shared)
			widen(spans, &mapping);
	}
	free(line);
	fclose(maps);
	return code_bytes;
}

/* Assumes that the processes share their code, but may each use different data. */
uint64_t mm_mappers_distinct_bytes(const struct mm_mappers *mappers)
{
	struct spans spans = { 0 };
	uint64_t bytes = 0;

	if (mappers->count < 2)
		return mappers->largest_bytes;
	for (size_t i = 0; i < mm_min(mappers->count, MM_MAX_MAPPERS); i++)
		bytes = mm_max(bytes, mm_min(read_maps(mappers->first[i].pid, DATA_FILES, &spans),
					     mappers->first[i].resident_bytes));
	for (size_t i = 0; i < spans.count; i++)
		bytes += mm_min(mm_sub_sat(spans.list[i].end, spans.list[i].start),
				mappers->summed_bytes);
	return mm_max(mm_min(bytes, mappers->summed_bytes), mappers->largest_bytes);
}

static uint64_t total_bytes(const struct spans *spans)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < spans->count; i++)
		bytes += mm_sub_sat(spans->list[i].end, spans->list[i].start);
	return bytes;
}

uint64_t mm_mappers_unnamed_bytes(const struct mm_mappers *mappers)
{
	size_t count = mm_min(mappers->count, MM_MAX_MAPPERS);
	struct spans spans = { 0 };
	uint64_t half_bytes = 0;

	for (size_t i = 0; i < count; i++) {
		if (i == MM_MAX_MAPPERS / 2)
			half_bytes = total_bytes(&spans);
		read_maps(mappers->first[i].pid, UNNAMED_SHARED, &spans);
	}
	/* Each process that is not read is taken to add as much as one of the second half. */
	return total_bytes(&spans) + mm_scale_down(total_bytes(&spans) - half_bytes,
						   mappers->count - count, MM_MAX_MAPPERS / 2);
}
