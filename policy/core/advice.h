/* The memory to ask for next time, on one node. docs/advice.md has the rules. */
#ifndef MM_CORE_ADVICE_H
#define MM_CORE_ADVICE_H

#include "core/units.h"

#include <stdbool.h>

/* Room for the program's own code, which is page cache, and for run-to-run noise. */
#define MM_LEAST_HEADROOM_BYTES (32 * MM_MIB)

/* Start from zeros, but for the request. */
struct mm_evidence {
	uint64_t peak_bytes;
	uint64_t request_bytes; /* or MM_UNKNOWN */
	uint64_t units; /* the CPUs or GPUs that the request was given for, if it was */
	bool ran_out; /* so the peak is only where it was stopped */
	uint64_t limit_bytes; /* at which it did, unless that was a share of the request */
	bool keep_request; /* it may need all of it: it did not finish, say */
	uint64_t reused_file_bytes; /* that it mapped or read again */
	uint64_t starved_file_bytes; /* if it was short of cache, the file data that it uses */
	uint64_t floor_bytes; /* with less, it would not run as it is written */
};

/* What set the figure. */
enum mm_basis {
	MM_BY_PEAK,
	MM_BY_FILES,
	MM_BY_FLOOR,
	MM_BY_REQUEST,
	MM_BY_STARVATION,
	MM_BY_KILL,
	MM_BY_EARLIER_ATTEMPT,
};

struct mm_advice {
	uint64_t bytes; /* MM_UNKNOWN if it must keep a request, and had none */
	enum mm_basis basis;
};

struct mm_advice mm_advise(const struct mm_evidence *evidence);

/* Room for a peak and its files, within the request. */
uint64_t mm_advise_for_files_bytes(uint64_t peak_bytes, uint64_t file_bytes,
				   uint64_t request_bytes);

/* What to raise a limit to that was too low. */
uint64_t mm_advise_after_kill_bytes(uint64_t limit_bytes);

#endif
