/* A job's --mem-model, passed from its prolog to its extern step, which Slurm gives no options. */
#ifndef MM_SPANK_PROLOG_NOTE_H
#define MM_SPANK_PROLOG_NOTE_H

#include <stdbool.h>
#include <stdint.h>

/* Longer than any valid value, so that a truncated one is still rejected. */
#define MM_PROLOG_NOTE_SIZE 4000

/* `option` is empty if the job has none. Sets errno. */
int mm_prolog_note_leave(uint64_t job_id, const char *option);

/* False if there is no note. */
bool mm_prolog_note_take(uint64_t job_id, char option[MM_PROLOG_NOTE_SIZE]);

#endif
