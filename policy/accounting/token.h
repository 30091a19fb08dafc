/* The token in a job's comment: mem-model:v=1,peak=BYTES,request=BYTES,oom=N,nodes=REPORTED/ALL. */
#ifndef MM_ACCOUNTING_TOKEN_H
#define MM_ACCOUNTING_TOKEN_H

#include "core/own-comment.h"
#include "record/job.h"

struct mm_token {
	char text[192];
};

/* A key whose value is not known is left out. */
struct mm_token mm_token_of(const struct mm_job_record *job);

#endif
