/* A fixed set of keywords. Look-up ignores case and treats _ as -; errors list the choices. */
#ifndef MM_BASE_VOCABULARY_H
#define MM_BASE_VOCABULARY_H

#include "base/log.h"

#include <stddef.h>

struct mm_vocabulary {
	const char *noun; /* what one of the words is: "model" */
	const char *const *words;
	size_t count;
};

struct mm_word_list {
	char text[256];
};

/* The index of the word; or -1, with the choices and a suggestion for a near miss. */
int mm_vocabulary_find(const struct mm_vocabulary *vocabulary, const char *word,
		       struct mm_error *error);

/* "shared, observe or off" */
struct mm_word_list mm_vocabulary_list(const struct mm_vocabulary *vocabulary);

#endif
