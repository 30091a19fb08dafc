/* The line "next time", and why its figure is what it is. */
#ifndef MM_REPORT_NEXT_TIME_H
#define MM_REPORT_NEXT_TIME_H

#include "record/job.h"
#include "report/findings.h"

#include <stdio.h>

void mm_report_next_time(const struct mm_job_record *job, FILE *out);

/* What follows the option after a kill: ", and set max=150M (a guess: ...)". */
struct mm_phrase mm_phrase_after_kill(const struct mm_job_record *job,
				      const struct mm_remedies *remedies, bool outgrew);

/* "it hit its time limit", "step 0 failed with exit status 3". */
struct mm_phrase mm_phrase_ending(const struct mm_ending *ending);

/* Why the advice is more than the peak calls for, where mm_advice_is_held. */
struct mm_phrase mm_phrase_held(const struct mm_job_advice *advice);

#define MM_OWN_OPTION_NOTE \
	"its memory may follow the request or the node, so look for its own option"

#define MM_ADD_FILES_NOTE "add the size of any file that it reads twice"

/* What it read of files that were cached already, if that is more than its advice; else 0. */
uint64_t mm_unexplained_read_bytes(const struct mm_job_record *job);

/* " (with room for 250 MiB of files that it reuses or writes)"; empty for 0. */
struct mm_phrase mm_phrase_room_for_files(uint64_t file_bytes);

/* ", and raise max, …", where a job ran out at a limit that more memory would not raise. */
struct mm_phrase mm_phrase_fixed_limit(const struct mm_job_record *job);

#endif
