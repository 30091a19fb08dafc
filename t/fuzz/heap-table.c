/*
 * The input changes a valid table, and the ELF file that it names: each five bytes are a place and
 * a value. Whatever they hold, the profile has plain names and fits in its process.
 */
#include "fuzz.h"

#include "measure/heap-table.h"
#include "profiler/owners.h"
#include "profiler/symbols.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define ELF_BYTES 65536
#define PROCESS_BYTES (100 * MM_MIB)

static struct mm_heap_table *table;
static int table_fd;
static int elf_fd;
static char *elf;
static char original[ELF_BYTES];

static void *map_new_file(size_t size, int *fd)
{
	*fd = memfd_create("fuzz", 0);
	assert(ftruncate(*fd, (off_t)size) == 0);
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
}

static void reset(void)
{
	if (!table) {
		const char *path = getenv("MM_FUZZ_ELF");

		table = map_new_file(sizeof(*table), &table_fd);
		elf = map_new_file(ELF_BYTES, &elf_fd);
		assert(path && read(open(path, O_RDONLY), original, ELF_BYTES) > 0);
	}
	memcpy(elf, original, ELF_BYTES);
	table->header = (struct mm_heap_header){ MM_HEAP_LAYOUT, 4, 4, 4, 1 };
	for (uint32_t i = 0; i < 4; i++) {
		table->blocks[i] = table->mappings[i] =
			(struct mm_heap_sample){ (uintptr_t)elf,
						 { .bytes = MM_MIB << 3 * i >> 8, .site = i } };
		table->sites[i] = (struct mm_heap_site){ .stack = { .depth = MM_HEAP_DEPTH } };
		for (uint32_t k = 0; k < MM_HEAP_DEPTH; k++)
			table->sites[i].stack.frames[k].offset = 0x1040 + 0x60 * i + 4 * k;
	}
	table->modules[0] = (struct mm_heap_module){ .key = 1 };
}

static void change(const uint8_t *edit)
{
	/* Not the path, which would open any file. */
	const struct {
		void *start;
		size_t size;
	} parts[] = { { table, sizeof(table->header) + 4 * sizeof(*table->blocks) },
		      { table->mappings, 4 * sizeof(*table->mappings) },
		      { table->sites, 4 * sizeof(*table->sites) },
		      { elf, ELF_BYTES } };
	size_t part = edit[0] % MM_COUNT(parts);

	memcpy((char *)parts[part].start + (edit[1] | edit[2] << 8) % (parts[part].size - 1),
	       edit + 3, 2);
}

static void check(const struct mm_profile *profile)
{
	uint64_t bytes = profile->unexplained_bytes;

	assert(profile->count <= MM_MAX_ALLOCATIONS);
	for (size_t i = 0; i < profile->count; i++) {
		assert(is_scrubbed(profile->allocations[i].library));
		assert(is_scrubbed(profile->allocations[i].function));
		bytes += profile->allocations[i].bytes;
	}
	assert(bytes <= PROCESS_BYTES);
}

static void try_text(char *text, size_t length)
{
	static struct mm_residency sizes[MM_MAX_OWNERS];
	static int pagemap_fd;
	struct mm_owners owners = { 0 };
	struct mm_samples samples;

	pagemap_fd = pagemap_fd ? pagemap_fd : open("/proc/self/pagemap", O_RDONLY);
	reset();
	for (size_t at = 0; at + 5 <= length; at += 5)
		change((const uint8_t *)text + at);
	MM_FORMAT(table->modules[0].path, "/proc/self/fd/%d", elf_fd);
	table->modules[0].fingerprint = mm_heap_fingerprint((const uint64_t *)elf);
	assert(is_scrubbed(mm_function_of(text).text) && is_scrubbed(mm_library_of(text).name));
	for (int i = 0; i < 2 && mm_samples_read(table_fd, 0, &samples); i++) {
		struct mm_profile profile = { .bytes = PROCESS_BYTES };
		const struct mm_heap_reading reading = {
			samples.owners, sizes, samples.owner_count,
			mm_residency_measure(&samples, i ? -1 : pagemap_fd, MM_TIB, true, sizes),
			false
		};

		mm_owners_update(&owners, &reading, &profile);
		check(&profile);
	}
	mm_owners_release(&owners);
	mm_symbols_forget();
}
