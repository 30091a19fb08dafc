#include "core/sizing.h"

#include "core/units.h"

struct mm_sizing mm_sizing_from(const struct mm_sizing_run *runs, size_t count,
				struct mm_shape shape)
{
	struct mm_sizing sizing = { .bytes = MM_UNKNOWN };
	uint64_t peak_bytes = 0;

	for (size_t i = 0; i < count; i++) {
		if (runs[i].run.kind != MM_RUN_COMPLETE || runs[i].shape.cpus != shape.cpus)
			continue;
		peak_bytes = mm_max(peak_bytes, runs[i].run.peak_bytes);
		sizing.run_count++;
		sizing.bytes = mm_max(peak_bytes / 4 * 5, 64 * MM_MIB);
		sizing.warn_bytes = sizing.bytes / 10 * 9;
	}
	return sizing;
}

uint64_t mm_sizing_after_kill_bytes(uint64_t bytes, uint64_t typed_bytes, uint64_t retry)
{
	return mm_max(2 * bytes, retry > 1 ? typed_bytes : 0);
}
