#include "core/advice.h"

#include "core/spec.h"
#include "core/units.h"

/* Room for the program's own code, which is page cache, and for run-to-run noise. */
#define LEAST_HEADROOM_BYTES (32 * MM_MIB)
#define HEADROOM_PERCENT 15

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
	uint64_t wanted = peak + mm_max(peak / 100 * HEADROOM_PERCENT, LEAST_HEADROOM_BYTES);

	if (evidence->ran_out)
		wanted = mm_max(wanted,
				mm_max(peak, mm_known_or(evidence->request_bytes, 0)) / 2 * 3);
	wanted = wanted <= MM_FLOOR_BYTES ? MM_FLOOR_BYTES : round_up(wanted);
	if (!evidence->partial || evidence->ran_out)
		return wanted;
	/* It may have failed for lack of memory, on a node that we have not heard from. */
	return evidence->failed ? MM_UNKNOWN : mm_max(wanted, evidence->request_bytes);
}
