/* Units, and sizes and durations as people type and read them. */
#ifndef MM_BASE_UNITS_H
#define MM_BASE_UNITS_H

#include "base/log.h"

#include <stdint.h>

#define MM_KIB UINT64_C(1024)
#define MM_MIB (1024 * MM_KIB)
#define MM_GIB (1024 * MM_MIB)
#define MM_TIB (1024 * MM_GIB)

/* Both stand for "no number", and are null in JSON. */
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

#define MM_SIZE_FORMS "4096 (MiB), 512M, 4G, 1.5GiB or 80% (of the request)"

#define MM_FULL_SHARE UINT64_C(1000000)

struct mm_size {
	enum { MM_SIZE_UNSET, MM_SIZE_BYTES, MM_SIZE_SHARE } kind;
	uint64_t amount; /* bytes, or millionths of the request */
};

/* Returned by value, so that it can be used directly as a printf argument. */
struct mm_size_text {
	char text[32];
};

int mm_size_parse(const char *text, struct mm_size *size, struct mm_error *error);

uint64_t mm_size_bytes(struct mm_size size, uint64_t request_bytes);

/* Rounded, for reading: "1.5 GiB", "400 MiB". */
struct mm_size_text mm_size_human(uint64_t bytes);

/* For typing, exact to the KiB: "1800M", "4G". */
struct mm_size_text mm_size_option(uint64_t bytes);

/* As mm_size_option, or "80%". */
struct mm_size_text mm_size_typed(struct mm_size size);

/* "90s", "5 min", "12h", "30 days", "2w", "1y", or a bare 0. */
int mm_duration_parse(const char *text, uint64_t *seconds, struct mm_error *error);

#endif
