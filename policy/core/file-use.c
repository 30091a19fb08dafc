#include "core/file-use.h"

#include "core/units.h"

/* Below one cache hit per this many misses, losing all hits adds under 20% more I/O. */
#define MISSES_PER_HIT 5
/* Up to this much re-read data may be just libraries, which cannot explain many hits. */
#define LIBRARY_BYTES (32 * MM_MIB)
/* The kernel pauses a writer once a fifth of its cgroup's free memory is waiting for the disk. */
#define WRITE_BUFFER_BYTES (96 * MM_MIB)
#define WRITTEN_PER_BUFFERED 6
#define BUFFERED_MS 400

void mm_file_use_add_sample(struct mm_file_use *use, const struct mm_sample *sample,
			    uint64_t job_age_ms)
{
	use->age_ms = job_age_ms;
	use->cached_bytes = mm_max(use->cached_bytes, sample->file_cache_bytes);
	use->filled_bytes =
		mm_max(use->filled_bytes, sample->file_cache_bytes + sample->reclaimed_bytes);
	use->mapped_bytes = mm_max(use->mapped_bytes, sample->mapped_bytes);
	use->locked_bytes = mm_max(use->locked_bytes, sample->locked_file_bytes);
}

void mm_file_use_add_step(struct mm_file_use *use, const struct mm_process_totals *totals)
{
	struct mm_process_totals *sum = &use->totals;

	sum->read_bytes += totals->read_bytes;
	sum->written_bytes += totals->written_bytes;
	sum->fetched_bytes += totals->fetched_bytes;
	sum->dirtied_bytes += totals->dirtied_bytes;
	sum->discarded_bytes += totals->discarded_bytes;
	sum->largest_resident_bytes =
		mm_max(sum->largest_resident_bytes, totals->largest_resident_bytes);
}

/*
 * Bytes read from the page cache. Writes that dirtied no file are assumed to go into pipes, so as
 * many bytes are subtracted from the reads. The exception is when far less was read than written,
 * as with output to /dev/null.
 */
static uint64_t hit_bytes(const struct mm_process_totals *totals, uint64_t missed_bytes)
{
	uint64_t unfetched = mm_sub_sat(totals->read_bytes, missed_bytes);
	uint64_t piped = mm_sub_sat(totals->written_bytes, totals->dirtied_bytes);

	return piped > unfetched + missed_bytes / 2 ? unfetched : mm_sub_sat(unfetched, piped);
}

/*
 * Bytes that read() had to fetch. FUSE does not count its reads as I/O, but whatever is in the
 * job's cache and was not written by it has been fetched.
 */
static uint64_t miss_bytes(const struct mm_file_use *use)
{
	const struct mm_process_totals *totals = &use->totals;

	return mm_max(mm_sub_sat(totals->fetched_bytes, use->mapped_bytes + use->locked_bytes),
		      mm_sub_sat(use->filled_bytes, totals->dirtied_bytes + use->mapped_bytes));
}

/*
 * Estimated from I/O totals, because with the multi-generational LRU, read() does not put pages on
 * the active list.
 */
struct mm_file_need mm_file_need_of(const struct mm_file_use *use, uint64_t peak_bytes)
{
	const struct mm_process_totals *totals = &use->totals;
	uint64_t missed = miss_bytes(use);
	uint64_t hits = hit_bytes(totals, missed);
	uint64_t inputs = hits >= missed / MISSES_PER_HIT ? missed : 0;
	/* Reading an output file back once looks the same as reading a cached input. */
	uint64_t outputs = mm_sub_sat(hits, inputs) >= totals->dirtied_bytes / 2 * 3 ?
				   totals->dirtied_bytes :
				   mm_min(totals->discarded_bytes, hits);
	uint64_t read_again =
		mm_min(inputs + outputs, mm_sub_sat(use->cached_bytes, use->mapped_bytes));
	uint64_t buffered = mm_min(totals->dirtied_bytes /
					   mm_max(WRITTEN_PER_BUFFERED, use->age_ms / BUFFERED_MS),
				   WRITE_BUFFER_BYTES);
	uint64_t mapped = mm_max(mm_sub_sat(use->resident_bytes, use->locked_bytes),
				 mm_sub_sat(totals->largest_resident_bytes, peak_bytes));

	return (struct mm_file_need){
		.reused_bytes = read_again + mm_sub_sat(buffered, outputs) +
				mm_max(mapped, use->mapped_bytes),
		/* What went on into a file was read once, perhaps from a device such as /dev/zero.
		 */
		.unexplained_bytes =
			read_again < LIBRARY_BYTES ? mm_sub_sat(hits, totals->dirtied_bytes) : 0,
	};
}
