/* Pieces of sentences that several reports share. */
#ifndef MM_REPORT_PHRASES_H
#define MM_REPORT_PHRASES_H

#include "core/command-name.h"
#include "core/timeline.h"

/* Returned by value, so that it can stand in a list of printf arguments. */
struct mm_phrase {
	char text[256];
};

bool mm_starts_with(const char *text, const char *start);

/* "'python3'", "the batch script" */
struct mm_phrase mm_phrase_process(const char *name);

/* "18 s", "15 min", "3.5 h" */
struct mm_phrase mm_phrase_duration(uint64_t ms);

/* The same for whole seconds, so "3 s" and not "3.0 s". */
struct mm_phrase mm_phrase_seconds(uint64_t seconds);

/* "20 MiB/s", "3.0 GiB/h" */
struct mm_phrase mm_phrase_rate(double bytes_per_second);

/* "rank 1 of step 0", "step 0", "the batch script"; with no step, "the job". */
struct mm_phrase mm_phrase_who(const char *step, uint64_t rank);

/* "private 1.1 GiB, shared memory 400 MiB, kernel and sockets 12 MiB" */
struct mm_phrase mm_phrase_level(struct mm_level level);

#endif
