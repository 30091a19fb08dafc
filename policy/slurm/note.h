/* Keeping a job's note in AdminComment if we may use that, and otherwise at the end of Comment. */
#ifndef MM_SLURM_NOTE_H
#define MM_SLURM_NOTE_H

#include "config/site.h"
#include "slurm/call.h"

/* All zeros, and false, if it has none. */
bool mm_note_find(const struct mm_answer *job, struct mm_note *note);

/* Write it for `target`, whose comments are those of `job`. With NULL, remove it. Waits. */
int mm_note_write(const struct mm_site *site, const char *target, const struct mm_answer *job,
		  const struct mm_note *note, struct mm_error *error);

#endif
