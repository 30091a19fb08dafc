/*
 * Which commands used a job's memory, and the lists of a full report. A list prints at most `most`
 * lines, and counts the rest.
 */
#ifndef MM_REPORT_DETAILS_H
#define MM_REPORT_DETAILS_H

#include "record/job.h"
#include "report/phrases.h"

#include <stdio.h>

/*
 * "peak at 13 min: sort 5.8 GiB, python3 align.py (8 processes) 1.1 GiB", with as many commands as
 * fit the width, but at least one. Empty for a tiny job, or a record without commands.
 */
struct mm_phrase mm_phrase_peak_commands(const struct mm_node_record *node, size_t width);

/* The same list, for the commands that run now; empty if there are none. */
struct mm_phrase mm_phrase_running_commands(const struct mm_node_record *node, size_t width);

/* A line, if one stage alone makes the job large. */
void mm_report_heavy_stage(const struct mm_job_record *job, FILE *out);

/* The commands of the job's highest node, each with its own figures and its workers'. */
void mm_report_commands(const struct mm_job_record *job, size_t most, FILE *out);

/* Each node, its steps and their tasks. */
void mm_report_details(const struct mm_job_record *job, size_t most, FILE *out);

/* The tasks of one step. */
void mm_report_tasks(const struct mm_node_record *node, const char *step, size_t most, FILE *out);

#endif
