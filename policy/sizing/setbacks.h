/*
 * Signs in a history that a peak understates the need. A program that checks its own memory fails
 * without a kill. One that takes a share of its request would shrink further on every run.
 */
#ifndef MM_SIZING_SETBACKS_H
#define MM_SIZING_SETBACKS_H

#include "limits/advice.h"
#include "sizing/run.h"

/* Sets `*worked`, unless that is NULL, to the index of the run that worked. */
struct mm_setback mm_setback_of(const struct mm_run *runs, size_t count, size_t *worked);

/* The request of the run before the newest, if that was less and it was killed; else 0. */
uint64_t mm_earlier_kill_bytes(const struct mm_run *runs, size_t count);

/* A run that was seen to size itself, and that still speaks for the next one; or NULL. */
const struct mm_run *mm_last_sizer(const struct mm_run *runs, size_t count);

/* Whether the peak fell with the request, in the lowered runs that had this typed request. */
bool mm_peak_follows_request(const struct mm_run *runs, size_t count, uint64_t typed_bytes);

#endif
