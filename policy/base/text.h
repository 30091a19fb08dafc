/* Cleaning, formatting, parsing and hashing text. */
#ifndef MM_BASE_TEXT_H
#define MM_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Replace terminal control characters, line breaks and invalid UTF-8 with '?'. */
void mm_scrub(char *text);

/* Print one scrubbed line. */
void mm_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Cut white space from both ends, in place. */
char *mm_trim(char *text);

/* The text after the prefix; NULL if it does not begin with that. */
const char *mm_skip_prefix(const char *text, const char *prefix);

/* snprintf that says whether all of it fitted. */
bool mm_format(char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define MM_FORMAT(array, ...) mm_format((array), sizeof(array), __VA_ARGS__)
#define MM_COPY(array, text) MM_FORMAT((array), "%s", (text))

/* Add to the string in the buffer, as much as fits. */
void mm_append(char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define MM_APPEND(array, ...) mm_append((array), sizeof(array), __VA_ARGS__)

/* Read decimal digits and nothing else. */
bool mm_parse_number(const char *text, uint64_t *number);

#define MM_EMPTY_HASH UINT64_C(0xcbf29ce484222325)

/*
 * FNV-1a. Stored files hold its results, so it never changes. It covers the final NUL, so that
 * "ab", "c" differs from "a", "bc".
 */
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
