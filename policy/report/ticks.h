/* Round numbers for the axes of a chart. */
#ifndef MM_REPORT_TICKS_H
#define MM_REPORT_TICKS_H

#include "core/size.h"

/* The smallest round step of which `count` reach the value. */
uint64_t mm_tick_step_bytes(uint64_t bytes, uint64_t count);
uint64_t mm_tick_step_ms(uint64_t time_ms, uint64_t count);

/* A multiple of the step, exactly and in the step's unit: "90 s", "1.5 GiB". */
struct mm_size_text mm_tick_label_bytes(uint64_t bytes, uint64_t step_bytes);
struct mm_size_text mm_tick_label_ms(uint64_t time_ms, uint64_t step_ms);

#endif
