/* A job id as Slurm writes it: 123, 123_4, 123_*, 123+1, and any of these with a step: 123.0. */
#ifndef MM_CORE_JOB_REF_H
#define MM_CORE_JOB_REF_H

#include <stdbool.h>
#include <stdint.h>

struct mm_job_ref {
	enum { MM_REF_RAW, MM_REF_MEMBER, MM_REF_COMPONENT } kind;
	uint64_t id;
	uint64_t part; /* array task or het component; MM_UNKNOWN for all array tasks */
	char step[16]; /* empty for the whole job */
};

bool mm_job_ref_parse(const char *text, struct mm_job_ref *ref);

#endif
