/* A function that fails returns -1 and leaves one printable line for its caller to show. */
#ifndef MM_CORE_ERROR_H
#define MM_CORE_ERROR_H

struct mm_error {
	char text[768];
};

/* For a caller that can do nothing about a failure. The text still reaches the debug log. */
#define MM_LOG_ONLY (&(struct mm_error){ "" })

/*
 * Set the text, without control characters, log it at the debug level, and return -1. Preserves
 * errno; supports %m.
 */
int mm_fail(struct mm_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
