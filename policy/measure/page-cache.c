#include "measure/page-cache.h"

#include "base/units.h"

/* Below one cache hit per this many misses, losing all hits adds under 20% more I/O. */
#define MISSES_PER_HIT 5
/* Up to this much re-read data may be just libraries, which cannot explain many hits. */
#define LIBRARY_BYTES (32 * MM_MIB)
/* The kernel pauses a writer once a fifth of its cgroup's free memory is waiting for the disk. */
#define WRITE_BUFFER_BYTES (96 * MM_MIB)
#define WRITTEN_PER_BUFFERED 6
#define BUFFERED_MS 400

#define MIN_REREAD_BYTES (32 * MM_MIB)
/* Roughly how many refaults the kernel can fail to count within a few seconds. */
#define MISSED_BYTES (32 * MM_MIB)
#define MIN_REREADING_MS 3000
#define MIN_BYTES_PER_MS (10 * MM_KIB)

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
		/* What went on into a file was read once, perhaps from /dev/zero or the like. */
		.unexplained_bytes =
			read_again < LIBRARY_BYTES ? mm_sub_sat(hits, totals->dirtied_bytes) : 0,
	};
}

bool mm_starvation_is_possible(const struct mm_sample *sample)
{
	return sample->refaulted_bytes >= MIN_REREAD_BYTES && sample->limit_hits > 0;
}

static bool slows_the_job(const struct mm_starvation *starvation, uint64_t job_age_ms)
{
	if (starvation->rereading_ms < MIN_REREADING_MS)
		return false;
	if (starvation->stalled_ms == MM_UNKNOWN)
		return starvation->rereading_ms >= job_age_ms / 4 &&
		       starvation->reread_bytes / starvation->rereading_ms >= MIN_BYTES_PER_MS;
	return starvation->stalled_ms >= mm_max(starvation->rereading_ms / 25, job_age_ms / 50);
}

void mm_starvation_note_sample(struct mm_starvation *starvation, const struct mm_sample *sample)
{
	starvation->others_bytes =
		mm_max(starvation->others_bytes,
		       mm_sub_sat(sample->refaulted_bytes, sample->reclaimed_bytes));
}

/*
 * The kernel also counts a refault when an earlier job had cached the page. So a single pass over a
 * file can look like re-reading, unless we saw the first pass. The kernel also misses some
 * refaults, which then look like a small first pass.
 */
static bool saw_first_pass(const struct mm_starvation *starvation, const struct mm_sample *sample,
			   uint64_t first_read_bytes)
{
	return first_read_bytes >= MISSED_BYTES &&
	       first_read_bytes > sample->cache_bytes + sample->cache_bytes / 10 +
					  3 * starvation->others_bytes &&
	       sample->refaulted_bytes >= 4 * first_read_bytes;
}

/* The first pass may have been over one file, and the refaults are one pass over another. */
static bool may_be_one_pass(const struct mm_starvation *starvation, const struct mm_sample *sample)
{
	return !starvation->has_scanned_files ||
	       sample->refaulted_bytes < starvation->held.bytes / 2 * 3;
}

static void update_verdict(struct mm_starvation *starvation, const struct mm_sample *sample,
			   uint64_t job_age_ms)
{
	/* Everything read is either reclaimed or still cached. */
	uint64_t first_read_bytes =
		mm_sub_sat(sample->reclaimed_bytes + sample->cache_bytes, sample->refaulted_bytes);
	bool is_sure = saw_first_pass(starvation, sample, first_read_bytes) &&
		       !may_be_one_pass(starvation, sample);
	enum mm_starvation_verdict verdict = is_sure ? MM_STARVED : MM_MAYBE_STARVED;

	starvation->files_bytes = mm_max(first_read_bytes, sample->cache_bytes);
	if (starvation->held.bytes <= starvation->files_bytes + MISSED_BYTES)
		starvation->files_bytes = mm_max(starvation->files_bytes, starvation->held.bytes);
	starvation->cache_bytes = sample->cache_bytes;
	starvation->reread_bytes = sample->refaulted_bytes;
	starvation->is_slowed = slows_the_job(starvation, job_age_ms);
	/* Require twice the size: writing a file and reading it back is not starvation. */
	if (sample->refaulted_bytes >= 2 * starvation->files_bytes && starvation->is_slowed &&
	    verdict > starvation->verdict)
		starvation->verdict = verdict;
}

void mm_starvation_add(struct mm_starvation *starvation, const struct mm_sample *sample,
		       uint64_t stalled_ms, uint64_t job_age_ms)
{
	const struct mm_sample *last = &starvation->last;

	if (last->time_ms != 0 && sample->refaulted_bytes > last->refaulted_bytes &&
	    sample->limit_hits > last->limit_hits) {
		starvation->rereading_ms += sample->time_ms - last->time_ms;
		if (stalled_ms == MM_UNKNOWN || starvation->stalled_ms == MM_UNKNOWN)
			starvation->stalled_ms = MM_UNKNOWN;
		else
			starvation->stalled_ms +=
				mm_sub_sat(stalled_ms, starvation->last_stalled_ms);
		update_verdict(starvation, sample, job_age_ms);
	}
	starvation->last = *sample;
	starvation->last_stalled_ms = stalled_ms;
}

void mm_starvation_note_files(struct mm_starvation *starvation, struct mm_held_files held)
{
	uint64_t refaulted_bytes = starvation->last.refaulted_bytes;

	starvation->has_scanned_files = true;
	/* A file that has shrunk is being written anew. */
	if (held.signature != starvation->held.signature ||
	    held.bytes < starvation->last_held_bytes) {
		starvation->held = held;
		starvation->refaulted_before_held_bytes = refaulted_bytes;
	} else if (held.bytes > starvation->cache_bytes &&
		   refaulted_bytes >= starvation->refaulted_before_held_bytes + 2 * held.bytes) {
		starvation->verdict = MM_STARVED;
		starvation->files_bytes = held.bytes;
	}
	starvation->last_held_bytes = held.bytes;
}
