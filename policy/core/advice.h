/* The --mem to ask for next time. */
#ifndef MM_CORE_ADVICE_H
#define MM_CORE_ADVICE_H

#include "core/units.h"

#include <stdbool.h>

/* Room for the program's own code, which is page cache, and for run-to-run noise. */
#define MM_LEAST_HEADROOM_BYTES (32 * MM_MIB)

struct mm_evidence {
	uint64_t peak_bytes;
	uint64_t request_bytes; /* or MM_UNKNOWN */
	bool ran_out; /* so the peak is only where it was stopped */
	bool partial; /* some of the job went unseen */
	bool failed;
	bool keep_request; /* it may need all of it: the node ran out, or its cache may be short */
	uint64_t files_bytes; /* if it was starved of cache, the file data that it uses; else 0 */
};

/* Whole MiB; or MM_UNKNOWN where a partial view leaves nothing to go by. */
uint64_t mm_advise_bytes(const struct mm_evidence *evidence);

#endif
