/* Lines that say what a peak leaves out. Each is empty if it does not apply. */
#ifndef MM_REPORT_CAUTIONS_H
#define MM_REPORT_CAUTIONS_H

#include "record/job.h"
#include "report/phrases.h"

#include <stdio.h>

struct mm_phrase mm_phrase_out_of_memory(uint64_t kills, bool outgrew);
struct mm_phrase mm_phrase_missing_nodes(const struct mm_job_record *job);
struct mm_phrase mm_phrase_peak_range(const struct mm_peak *peak);
struct mm_phrase mm_phrase_huge_pages(const struct mm_node_record *node);

/* Indented; nothing if it is empty. */
void mm_report_caution(struct mm_phrase caution, FILE *out);

#endif
