/* The memory to request next time, on one node, from what one run showed. */
#ifndef MM_LIMITS_ADVICE_H
#define MM_LIMITS_ADVICE_H

#include "base/units.h"

#include <stdbool.h>

/* Room for the program's own code, which is page cache, and for run-to-run noise. */
#define MM_MIN_HEADROOM_BYTES (32 * MM_MIB)

/* What one run showed. Zero-initialize, then set request_bytes. */
struct mm_evidence {
	uint64_t peak_bytes;
	uint64_t request_bytes; /* or MM_UNKNOWN */
	uint64_t units; /* the CPU or GPU count, for --mem-per-cpu or --mem-per-gpu */
	bool ran_out; /* if so, the peak is only a lower bound */
	uint64_t limit_bytes; /* the limit that it hit; 0 if that was a share of the request */
	bool keep_request; /* advise no less than the request, as for an unfinished run */
	uint64_t reused_file_bytes; /* file data that it mapped or re-read */
	uint64_t starved_file_bytes; /* if it was short of cache, the file data that it uses */
	uint64_t floor_bytes; /* the smallest request that the job can run with unchanged */
};

/* Which rule decided the advice. */
enum mm_basis {
	MM_BY_PEAK,
	MM_BY_FILES,
	MM_BY_FLOOR,
	MM_BY_REQUEST,
	MM_BY_STARVATION,
	MM_BY_KILL,
	MM_BY_EARLIER_ATTEMPT,
	MM_BY_SELF_SIZING,
	MM_BY_SETBACK,
};

/* A failure with less than a run that worked. Zeros for none. */
struct mm_setback {
	uint64_t failed_bytes;
	uint64_t worked_bytes; /* the last request that worked, which is higher */
};

struct mm_advice {
	uint64_t bytes; /* MM_UNKNOWN if keep_request is set and there was no request */
	enum mm_basis basis;
};

struct mm_advice mm_advise(const struct mm_evidence *evidence);

/* Enough for the peak, with the margin of a single run. */
uint64_t mm_advise_for_peak_bytes(uint64_t peak_bytes);

/* A heap that holds what a JVM with this peak kept, and the most that a JVM with it may use. */
uint64_t mm_advise_java_heap_bytes(uint64_t peak_bytes);
uint64_t mm_java_most_bytes(uint64_t heap_bytes);

/* Enough for the peak plus the file data, capped at the request. */
uint64_t mm_advise_for_files_bytes(uint64_t peak_bytes, uint64_t file_bytes,
				   uint64_t request_bytes);

/* The new value for a limit that caused an OOM kill. */
uint64_t mm_advise_after_kill_bytes(uint64_t limit_bytes);

#endif
