/* What retry and `auto` did to a job. */
#ifndef MM_REPORT_RETRY_H
#define MM_REPORT_RETRY_H

#include "limits/retry-state.h"
#include "record/job.h"
#include "report/phrases.h"

#include <stdio.h>

/* The first line of an attempt that has `bytes`; empty if there is nothing to explain. */
struct mm_phrase mm_phrase_rerun(const struct mm_retry_state *state, uint64_t attempt,
				 uint64_t bytes, enum mm_form form);

/* " (resized from 16 GiB)", for a job whose request we changed; otherwise empty. */
struct mm_phrase mm_phrase_typed(const struct mm_job_record *job);

/* A line of the summary, or for a job that has none. */
struct mm_phrase mm_phrase_not_retried(const char *reason);

/* "stopped, since ...", for an attempt whose loan was taken back. */
struct mm_phrase mm_phrase_take_back(const struct mm_job_record *job);

/* Say that the attempt is being run again, or why not. Returns true for the first. */
bool mm_report_retry(const struct mm_job_record *job, FILE *out);

/* For a job that we have rerun: say so, and what may have gone wrong with that. */
void mm_report_restarts(const struct mm_job_record *job, FILE *out);

/* One line of that, which even a job with no summary gets: that it seems to have skipped work. */
void mm_report_skipping(const struct mm_job_record *job, FILE *out);

/* Compare what was reserved with the typed request. Prints nothing if they are equal. */
void mm_report_saving(struct mm_memory_time time, FILE *out);

#endif
