#include "limits/advice.h"

#include "limits/spec.h"
#include "measure/peak.h"

#define HEADROOM_PERCENT 15
/* The kernel needs room to tell hot pages from cold ones. */
#define FILE_HEADROOM_PERCENT 10
#define MIN_FILE_HEADROOM_BYTES (16 * MM_MIB)
/* Caps the increase after starvation: a job's files may be far larger than any node. */
#define MAX_STARVATION_FACTOR 4
/* A JVM's classes, compiled code and stacks. The headroom covers what grows with the heap. */
#define JAVA_OVERHEAD_BYTES (64 * MM_MIB)

static uint64_t with_headroom(uint64_t bytes)
{
	return bytes + mm_max(bytes / 100 * HEADROOM_PERCENT, MM_MIN_HEADROOM_BYTES);
}

/* Up to two significant digits of MiB or, from 10 GiB, to whole GiB. */
static uint64_t round_up(uint64_t bytes)
{
	uint64_t step = 10 * MM_MIB;

	if (bytes > 10000 * MM_MIB)
		step = MM_GIB;
	else if (bytes > 1000 * MM_MIB)
		step = 100 * MM_MIB;
	return (bytes + step - 1) / step * step;
}

static uint64_t round_for_option(uint64_t bytes)
{
	return bytes <= MM_FLOOR_BYTES ? MM_FLOOR_BYTES : round_up(bytes);
}

uint64_t mm_advise_for_peak_bytes(uint64_t peak_bytes)
{
	return round_for_option(with_headroom(peak_bytes));
}

/* One array must fit in the old generation, which is two thirds of the heap. */
uint64_t mm_advise_java_heap_bytes(uint64_t peak_bytes)
{
	return round_for_option(peak_bytes / 2 * 3);
}

uint64_t mm_java_most_bytes(uint64_t heap_bytes)
{
	return heap_bytes + JAVA_OVERHEAD_BYTES;
}

uint64_t mm_advise_for_files_bytes(uint64_t peak_bytes, uint64_t file_bytes, uint64_t request_bytes)
{
	uint64_t bytes = peak_bytes + file_bytes;

	bytes += mm_max(bytes / 100 * FILE_HEADROOM_PERCENT, MIN_FILE_HEADROOM_BYTES);
	return mm_min(round_for_option(bytes), request_bytes);
}

uint64_t mm_advise_after_kill_bytes(uint64_t limit_bytes)
{
	return round_for_option(limit_bytes / 2 * 3);
}

/*
 * Use the limit unless the peak is clearly above it. The kill message is printed before the final
 * peak is known, and must give the same advice as the summary.
 */
static uint64_t peak_or_limit(uint64_t peak_bytes, uint64_t limit_bytes)
{
	return peak_bytes > limit_bytes + mm_peak_tolerance_bytes(limit_bytes) ? peak_bytes :
										 limit_bytes;
}

static uint64_t after_kill(const struct mm_evidence *evidence)
{
	uint64_t request = mm_known_or(evidence->request_bytes, 0);
	uint64_t limit = evidence->limit_bytes;
	uint64_t units = mm_max(evidence->units, 1);
	uint64_t previous_bytes;

	/* A step's limit or max= was hit, below the request: base the advice on that limit. */
	if (limit > 0 && limit < request)
		return mm_advise_for_peak_bytes(peak_or_limit(evidence->peak_bytes, limit) +
						limit / 2);
	previous_bytes = peak_or_limit(evidence->peak_bytes, mm_max(limit, request));
	/* Round per CPU or GPU, so that nodes of any size give the same advice. */
	return mm_max(round_up(previous_bytes / units / 2 * 3) * units, MM_FLOOR_BYTES);
}

static uint64_t after_starvation(const struct mm_evidence *evidence)
{
	uint64_t previous_bytes =
		mm_max(evidence->peak_bytes, mm_known_or(evidence->request_bytes, 0));
	uint64_t wanted = with_headroom(evidence->peak_bytes + evidence->starved_file_bytes);

	return round_for_option(mm_max(mm_min(wanted, MAX_STARVATION_FACTOR * previous_bytes),
				       previous_bytes / 2 * 3));
}

static void raise_to(struct mm_advice *advice, uint64_t bytes, enum mm_basis basis)
{
	if (bytes > advice->bytes)
		*advice = (struct mm_advice){ bytes, basis };
}

struct mm_advice mm_advise(const struct mm_evidence *evidence)
{
	struct mm_advice advice = { 0, MM_BY_PEAK };
	bool had_too_little = evidence->ran_out || evidence->starved_file_bytes > 0;

	if (evidence->ran_out)
		raise_to(&advice, after_kill(evidence), MM_BY_KILL);
	else
		raise_to(&advice, mm_advise_for_peak_bytes(evidence->peak_bytes), MM_BY_PEAK);
	if (evidence->starved_file_bytes > 0)
		raise_to(&advice, after_starvation(evidence), MM_BY_STARVATION);
	if (evidence->reused_file_bytes > 0 && !evidence->ran_out)
		raise_to(&advice,
			 mm_advise_for_files_bytes(evidence->peak_bytes,
						   evidence->reused_file_bytes,
						   evidence->request_bytes),
			 MM_BY_FILES);
	raise_to(&advice, mm_min(round_for_option(evidence->floor_bytes), evidence->request_bytes),
		 MM_BY_FLOOR);
	if (had_too_little)
		raise_to(&advice, mm_known_or(evidence->request_bytes, 0), MM_BY_REQUEST);
	else if (evidence->keep_request)
		raise_to(&advice, evidence->request_bytes, MM_BY_REQUEST);
	return advice;
}
