#include "profiler/residency.h"

#include "host/realtime.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEAST_LARGE_BYTES (8 * MM_KIB)
/* Probe an owner until a probe stands for this part of the process, or the error is about 2.5%. */
#define PROBES_PER_PROCESS 4096
#define HITS_FOR_PRECISION 1600
#define LEAST_HITS 128
#define LEAST_PROBES 8
#define MOST_PROBES 32768
#define MOST_PROBES_IN_ALL (4 * MOST_PROBES)
/* Its multiples, modulo 1, are evenly spread however many are taken. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)
#define PAGE_IS_FILE_OR_SHARED (UINT64_C(1) << 61)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

struct prober {
	int fd;
	bool has_forks;
	uint64_t page_bytes;
	uint64_t bytes_per_probe;
	uint64_t probes;
};

static int by_owner_then_address(const void *left, const void *right)
{
	const struct mm_block *a = left;
	const struct mm_block *b = right;

	return a->owner != b->owner ? mm_compare(a->owner, b->owner) :
				      mm_compare(a->address, b->address);
}

/* Keeps only the large blocks, each with the running total of its owner's weights. */
static void add_up(struct mm_samples *samples, struct mm_residency *owners)
{
	struct mm_block *blocks = samples->blocks;
	size_t count = 0;

	memset(owners, 0, samples->owner_count * sizeof(*owners));
	for (size_t i = 0; i < samples->count; i++) {
		if (blocks[i].bytes < LEAST_LARGE_BYTES)
			owners[blocks[i].owner].small_bytes += blocks[i].weight_bytes;
		else
			blocks[count++] = blocks[i];
	}
	samples->count = count;
	qsort(blocks, count, sizeof(*blocks), by_owner_then_address);
	for (struct mm_block *block = blocks; block < blocks + count; block++)
		block->weight_bytes = owners[block->owner].large_bytes += block->weight_bytes;
}

/* The block at that place in the running total, and the address that corresponds to it. */
static const struct mm_block *locate(const struct mm_block *blocks, size_t count, uint64_t place,
				     uint64_t *address)
{
	size_t low = 0;
	uint64_t before;

	for (size_t high = count - 1; low < high;) {
		size_t middle = (low + high) / 2;

		if (blocks[middle].weight_bytes <= place)
			low = middle + 1;
		else
			high = middle;
	}
	before = low > 0 ? blocks[low - 1].weight_bytes : 0;
	*address = blocks[low].address + mm_scale_down(blocks[low].bytes, place - before,
						       blocks[low].weight_bytes - before);
	return &blocks[low];
}

static bool probe(struct prober *prober, const struct mm_block *blocks, size_t count,
		  struct mm_residency *owner)
{
	uint64_t wanted =
		prober->probes < MOST_PROBES_IN_ALL ?
			mm_min(owner->large_bytes / prober->bytes_per_probe, MOST_PROBES) :
			0;
	uint64_t probes = 0;
	uint64_t hits = 0;
	uint64_t doubts = 0;

	while (probes < mm_max(wanted, LEAST_PROBES) &&
	       (hits < LEAST_HITS || hits * probes < HITS_FOR_PRECISION * (probes - hits))) {
		uint64_t place =
			mm_scale_down(owner->large_bytes, ++probes * GOLDEN_RATIO, UINT64_MAX);
		uint64_t address;
		const struct mm_block *block = locate(blocks, count, place, &address);
		uint64_t page;
		bool is_doubtful;

		mm_realtime_rest();
		if (pread(prober->fd, &page, sizeof(page),
			  (off_t)(address / prober->page_bytes * sizeof(page))) != sizeof(page))
			return false;
		if (!(page & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED)) ||
		    (page & PAGE_IS_FILE_OR_SHARED && !block->is_shared))
			continue;
		is_doubtful =
			page & PAGE_IS_PRESENT && !(page & PAGE_IS_EXCLUSIVE) && !block->is_shared;
		hits += !is_doubtful || prober->has_forks;
		doubts += is_doubtful && prober->has_forks;
	}
	prober->probes += probes;
	owner->resident_bytes = mm_scale_down(owner->large_bytes, hits, probes);
	owner->doubtful_bytes = mm_scale_down(owner->large_bytes, doubts, probes);
	return true;
}

static bool probe_each_owner(struct prober *prober, const struct mm_samples *samples,
			     struct mm_residency *owners)
{
	const struct mm_block *blocks = samples->blocks;
	bool has_probed = true;

	mm_realtime_begin();
	for (size_t first = 0, end = 1; has_probed && end <= samples->count; end++) {
		if (end < samples->count && blocks[end].owner == blocks[first].owner)
			continue;
		has_probed =
			probe(prober, blocks + first, end - first, &owners[blocks[first].owner]);
		first = end;
	}
	mm_realtime_end();
	return has_probed;
}

bool mm_residency_measure(struct mm_samples *samples, int pagemap_fd, uint64_t process_bytes,
			  bool has_forks, struct mm_residency *owners)
{
	struct prober prober = { pagemap_fd, has_forks, (uint64_t)sysconf(_SC_PAGESIZE),
				 mm_max(process_bytes / PROBES_PER_PROCESS, 64 * MM_KIB), 0 };
	bool has_probed;

	add_up(samples, owners);
	has_probed = pagemap_fd >= 0 && probe_each_owner(&prober, samples, owners);
	for (size_t i = 0; !has_probed && i < samples->owner_count; i++)
		owners[i].resident_bytes = owners[i].doubtful_bytes = 0;
	return has_probed;
}
