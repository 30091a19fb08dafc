/* A hash of texts. Stored files hold its results, so it never changes. */
#ifndef MM_CORE_HASH_H
#define MM_CORE_HASH_H

#include <stdint.h>

#define MM_EMPTY_HASH UINT64_C(0xcbf29ce484222325)

/* FNV-1a. It covers the final NUL, so that "ab", "c" differs from "a", "bc". */
static inline uint64_t mm_hash_add(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return hash;
}

static inline uint32_t mm_hash_fold(uint64_t hash)
{
	return (uint32_t)(hash ^ hash >> 32);
}

#endif
