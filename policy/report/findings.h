/* Printing findings, when they happen or in a list. The batch script is called by its name. */
#ifndef MM_REPORT_FINDINGS_H
#define MM_REPORT_FINDINGS_H

#include "record/job.h"
#include "record/wording.h"

#include <stdio.h>

/* A job's own output has some findings already, and must stay short. */
enum mm_audience { MM_FOR_OUTPUT, MM_FOR_FULL_OUTPUT, MM_FOR_READER };

/* These two print a finding as it happens. `submission` may be NULL. */
void mm_report_finding_text(const struct mm_finding *finding,
			    const struct mm_submission *submission, FILE *out);
/* Those with one of these `roles`, after the first `skipped` bytes of its details. */
void mm_report_finding_details(const struct mm_finding *finding, size_t skipped, unsigned roles,
			       const struct mm_submission *submission, FILE *out);

/* Its text alone, as a line of the job's summary. */
void mm_report_finding_line(const struct mm_job_record *job, const struct mm_finding *finding,
			    FILE *out);

/* A `leftover-shm` with its files, as one line of the job's summary. */
void mm_report_leftovers(const struct mm_finding *finding, const char *lead_in, FILE *out);

/*
 * With all their details: those of one step, or all if `step` is NULL. A job's output leaves out
 * those that it has already, and remedies, which end its summary. It lists ten at most, kills
 * first.
 */
void mm_report_findings(const struct mm_job_record *job, const char *step,
			enum mm_audience audience, FILE *out);

#endif
