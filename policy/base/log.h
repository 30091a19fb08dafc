/*
 * Errors, and the log for admins. A function that fails returns -1 and leaves one printable line
 * for its caller to show. The log goes to syslog or the journal, under the name mem-model. A
 * process logs nothing until it sets a level, so the command and sbatch stay silent.
 */
#ifndef MM_BASE_LOG_H
#define MM_BASE_LOG_H

#include <stdint.h>

enum mm_log_level {
	MM_LOG_OFF,
	MM_LOG_ERROR, /* the site's set-up is broken */
	MM_LOG_WARNING, /* a job lost something: a record, a limit, a retry */
	MM_LOG_INFO, /* a decision about a job, with its reason */
	MM_LOG_DEBUG, /* routine steps, and every mm_fail */
};

void mm_log_set_level(enum mm_log_level level);

/* Begin each later line with "job 12: ", or "job 12 (array 10): ". `array_id` may be MM_UNKNOWN. */
void mm_log_set_job(uint64_t job_id, uint64_t array_id);

/* One line, without control characters. Preserves errno; supports %m. */
void mm_log(enum mm_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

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
