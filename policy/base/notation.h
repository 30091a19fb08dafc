/* Slurm's notation for lists of nodes and jobs. */
#ifndef MM_BASE_NOTATION_H
#define MM_BASE_NOTATION_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Visit each node of a list such as "n[01-03,7],rack[1-2]-gpu[0-1]". False if the list is malformed
 * or too long; some nodes may have been visited by then.
 */
bool mm_hostlist_each(const char *list, void (*visit)(const char *name, void *data), void *data);

#define MM_JOB_ID_SIZE 4096

/* 123, 123_4, 123_[1-3,7], 123_*, 123+1, and any of these with a step: 123.0. */
struct mm_job_ref {
	enum { MM_REF_RAW, MM_REF_MEMBER, MM_REF_COMPONENT } kind;
	uint64_t id;
	uint64_t part; /* array task or het component; MM_UNKNOWN for several array tasks */
	char tasks[MM_JOB_ID_SIZE]; /* what was in brackets; empty if there were none */
	char step[16]; /* empty for the whole job */
};

bool mm_job_ref_parse(const char *text, struct mm_job_ref *ref);

/* The lowest array task that it names, from `task` on; or MM_UNKNOWN. A bare id names all. */
uint64_t mm_job_ref_next_task(const struct mm_job_ref *ref, uint64_t task);
bool mm_job_ref_has_task(const struct mm_job_ref *ref, uint64_t task);

#endif
