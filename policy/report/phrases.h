/* Pieces of sentences that several reports share. */
#ifndef MM_REPORT_PHRASES_H
#define MM_REPORT_PHRASES_H

#include "measure/command-name.h"
#include "measure/timeline.h"
#include "record/finding.h"

/* "'python3'", "the batch script" */
struct mm_phrase mm_phrase_process(const char *name);

/* "18 s", "15 min", "3.5 h" */
struct mm_phrase mm_phrase_duration(uint64_t ms);

/* The same for whole seconds, so "3 s" and not "3.0 s". */
struct mm_phrase mm_phrase_seconds(uint64_t seconds);

/* "20 MiB/s", "3.0 GiB/h" */
struct mm_phrase mm_phrase_rate(double bytes_per_second);

/* "private 1.1 GiB, shared memory 400 MiB, kernel and sockets 12 MiB" */
struct mm_phrase mm_phrase_level(struct mm_level level);

#endif
