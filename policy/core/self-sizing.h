/*
 * Detects a program that takes a share of whatever it is given, such as a JVM whose heap is set
 * from the request. Sizing it by its peak would shrink it further on every run.
 */
#ifndef MM_CORE_SELF_SIZING_H
#define MM_CORE_SELF_SIZING_H

#include "core/sizing.h"

/*
 * Whether the peak fell with the request in the runs that had less than the typed request.
 * Only complete runs of exactly this shape count. `runs` is newest first.
 */
bool mm_is_self_sizing(const struct mm_sizing_run *runs, size_t count, struct mm_shape shape);

#endif
