/* Sizes as people type and read them. */
#ifndef MM_CORE_SIZE_H
#define MM_CORE_SIZE_H

#include "core/error.h"

#include <stdint.h>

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

#endif
