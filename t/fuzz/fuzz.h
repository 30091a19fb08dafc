/* What the fuzz targets share. Each defines try_text. */
#ifndef MM_FUZZ_H
#define MM_FUZZ_H

#include "base/text.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* The input, with a NUL after it. */
static void try_text(char *text, size_t length);

static inline bool is_scrubbed(const char *text)
{
	char *copy = strdup(text);
	bool is_same;

	mm_scrub(copy);
	is_same = strcmp(copy, text) == 0;
	free(copy);
	return is_same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
	char *text = calloc(length + 1, 1);

	memcpy(text, data, length);
	try_text(text, length);
	free(text);
	return 0;
}

#endif
