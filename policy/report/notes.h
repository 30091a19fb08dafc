/*
 * The lines between a short summary's first line and its advice. A healthy job prints three lines
 * in all, and one in trouble six, counting its warnings and kills. Notes take what is left of that,
 * the most useful first.
 */
#ifndef MM_REPORT_NOTES_H
#define MM_REPORT_NOTES_H

#include "record/job.h"

#include <stdio.h>

/* What is summed up: a job, or one step of it. */
struct mm_note_subject {
	const struct mm_job_record *job;
	const char *step; /* NULL for the whole job */
	const struct mm_peak *peak;
	uint64_t oom_kills;
	bool ran_out;
	bool outgrew;
	bool has_step_line; /* in the output already */
};

/* Returns how many more lines there is room for. With `out` NULL, it only counts. */
uint64_t mm_report_notes(const struct mm_note_subject *subject, FILE *out);

#endif
