#include "core/advice.h"

#include "core/spec.h"
#include "core/units.h"

#define HEADROOM_PERCENT 15
/* A job's files may be far larger than any node. */
#define MOST_TIMES_MORE 4

static uint64_t with_headroom(uint64_t bytes)
{
	return bytes + mm_max(bytes / 100 * HEADROOM_PERCENT, MM_LEAST_HEADROOM_BYTES);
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

uint64_t mm_advise_bytes(const struct mm_evidence *evidence)
{
	uint64_t peak = evidence->peak_bytes;
	uint64_t had = mm_max(peak, mm_known_or(evidence->request_bytes, 0));
	uint64_t wanted = with_headroom(peak);
	bool too_little = evidence->ran_out || evidence->files_bytes > 0;

	if (evidence->files_bytes > 0)
		wanted = mm_min(with_headroom(peak + evidence->files_bytes), MOST_TIMES_MORE * had);
	if (too_little)
		wanted = mm_max(wanted, had / 2 * 3);
	wanted = wanted <= MM_FLOOR_BYTES ? MM_FLOOR_BYTES : round_up(wanted);
	if (evidence->keep_request)
		wanted = mm_max(wanted, mm_known_or(evidence->request_bytes, 0));
	if (!evidence->partial || too_little)
		return wanted;
	/* It may have failed for lack of memory, on a node that we have not heard from. */
	return evidence->failed ? MM_UNKNOWN : mm_max(wanted, evidence->request_bytes);
}
