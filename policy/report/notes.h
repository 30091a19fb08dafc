/*
 * Notes: the lines between a short summary's first line and its advice. A healthy job prints three
 * lines in all, and one in trouble six, counting its warnings and kills. Notes take what is left of
 * that, the most useful first.
 */
#ifndef MM_REPORT_NOTES_H
#define MM_REPORT_NOTES_H

#include "record/job.h"
#include "report/phrases.h"

#include <stdio.h>

/* These say what a peak leaves out. Each is empty if it does not apply. */
struct mm_phrase mm_phrase_out_of_memory(uint64_t kills, bool outgrew);
struct mm_phrase mm_phrase_missing_nodes(const struct mm_job_record *job);
struct mm_phrase mm_phrase_peak_range(const struct mm_peak *peak);
struct mm_phrase mm_phrase_huge_pages(const struct mm_node_record *node);

/* Indented; nothing if it is empty. */
void mm_report_caution(struct mm_phrase caution, FILE *out);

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
