/* The few lines that a user reads when a job or a step ends. */
#ifndef MM_REPORT_SUMMARY_H
#define MM_REPORT_SUMMARY_H

#include "report/findings.h"

#include <stdio.h>

/* A step on one node. */
struct mm_step_view {
	const struct mm_node_record *node;
	const struct mm_step_record *step;
	const struct mm_peak *peak;
	uint64_t node_count;
	uint64_t least_request_bytes; /* as in the node's record, or 0 */
	uint64_t floor_bytes; /* the least request that its own --mem-model sizes allow */
	uint64_t reused_file_bytes;
	struct mm_ending ending;
	bool failed;
	bool outgrew; /* a kill in it was not the node's fault */
};

/* The long form, for MM_FOR_FULL_OUTPUT or MM_FOR_READER. */
void mm_report_job(const struct mm_job_record *job, enum mm_audience audience, FILE *out);

/* The short form, for a job's output. A step may have taken one of its few lines. */
void mm_report_short_job(const struct mm_job_record *job, bool has_step_line, FILE *out);

/* One step of a stored job, over all its nodes. */
void mm_report_stored_step(const struct mm_job_record *job, const char *step, FILE *out);

/* For a step whose job gets a summary too. */
void mm_report_step(const struct mm_step_view *view, enum mm_audience audience, FILE *out);

/* A whole summary, for a step of a job that does not use the option. */
void mm_report_lone_step(const struct mm_step_view *view, enum mm_audience audience, FILE *out);

#endif
