/* A function that fails returns -1 and leaves one printable line for its caller to show. */
#ifndef MM_CORE_ERROR_H
#define MM_CORE_ERROR_H

struct mm_error {
	char text[768];
};

/* Set the text, without control characters, and return -1. Preserves errno; supports %m. */
int mm_fail(struct mm_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
