/* Heap profiles in words: a line for a summary, and lists for `report` and `watch`. */
#ifndef MM_REPORT_PROFILES_H
#define MM_REPORT_PROFILES_H

#include "record/job.h"

#include <stdio.h>

/* "rank 0: Open MPI 41 GiB and growing, solver (build_mesh) 12 GiB". `step` may be NULL. */
void mm_report_main_profile(const struct mm_job_record *job, const char *step, FILE *out);

/* Each library and function of the `most` largest processes. `step` may be NULL. */
void mm_report_profiles(const struct mm_job_record *job, const char *step, size_t most, FILE *out);

/* The same for the largest processes of a running job's node. */
void mm_report_current_profiles(const struct mm_job_record *job, FILE *out);

/* One line on the largest process now; empty if there is none. */
struct mm_profile_line {
	char text[1024];
};

struct mm_profile_line mm_profile_current_line(const struct mm_job_record *job);

#endif
