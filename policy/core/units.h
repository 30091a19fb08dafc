/* Units, and the two values that stand for "no number". */
#ifndef MM_CORE_UNITS_H
#define MM_CORE_UNITS_H

#include <stdint.h>

#define MM_KIB UINT64_C(1024)
#define MM_MIB (1024 * MM_KIB)
#define MM_GIB (1024 * MM_MIB)
#define MM_TIB (1024 * MM_GIB)

/* Both are null in JSON. */
#define MM_UNKNOWN UINT64_MAX
#define MM_UNLIMITED UINT64_MAX

#define MM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t mm_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t mm_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* For qsort. */
static inline int mm_compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* a - b, or 0 if b is the larger. Kernel counters are read one by one and need not add up. */
static inline uint64_t mm_sub_sat(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t mm_divide_up(uint64_t a, uint64_t b)
{
	return a / b + (a % b > 0);
}

/* value * part / whole, rounded down so that scaled values never add up to more than `part`. */
static inline uint64_t mm_scale_down(uint64_t value, uint64_t part, uint64_t whole)
{
	return (uint64_t)((unsigned __int128)value * part / whole);
}

static inline uint64_t mm_known_or(uint64_t value, uint64_t otherwise)
{
	return value == MM_UNKNOWN ? otherwise : value;
}

static inline uint64_t mm_higher_known(uint64_t a, uint64_t b)
{
	return a == MM_UNKNOWN ? b : mm_max(a, mm_known_or(b, 0));
}

#endif
