/* The request that `auto` gives a job, from its earlier runs. mem-model(1) has the rule. */
#ifndef MM_CORE_SIZING_H
#define MM_CORE_SIZING_H

#include "core/history.h"

/* What a job asks for on one node. Any of these may be MM_UNKNOWN. */
struct mm_shape {
	uint64_t typed_bytes; /* the request before `auto` changed it */
	uint64_t cpus;
	uint64_t tasks;
};

struct mm_sizing_run {
	struct mm_run run; /* its floor_bytes is a hard floor, and never a guess after a kill */
	struct mm_shape shape;
	uint64_t seconds;
};

struct mm_sizing {
	uint64_t bytes; /* MM_UNKNOWN if the history gives no reason to leave the typed request */
	/*
	 * Under `bytes`, and above the peak of a usual run. If `bytes` is MM_UNKNOWN, this is for
	 * the typed request, or MM_UNKNOWN too.
	 */
	uint64_t warn_bytes;
	size_t run_count; /* how many complete runs it rests on */
};

/* `runs` is newest first, and may be empty or of any length. */
struct mm_sizing mm_sizing_from(const struct mm_sizing_run *runs, size_t count,
				struct mm_shape shape);

/* The request after a kill at `bytes`, before any cap. `retry` counts from 1. */
uint64_t mm_sizing_after_kill_bytes(uint64_t bytes, uint64_t typed_bytes, uint64_t retry);

#endif
