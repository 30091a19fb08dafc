/* The token in a job's comment: mem-model:v=1,peak=BYTES,request=BYTES,oom=N,nodes=REPORTED/ALL. */
#ifndef MM_PUBLISH_TOKEN_H
#define MM_PUBLISH_TOKEN_H

#include "base/log.h"
#include "record/job.h"
#include "store/layout.h"

struct mm_token {
	char text[192];
};

/* A key whose value is not known is left out. */
struct mm_token mm_token_of(const struct mm_job_record *job);

/* Why the job is to have no token, or NULL if it is to have one. */
const char *mm_token_why_none(const struct mm_site *site, const struct mm_job_record *job);

/* Whether it is empty, or a token or a retry state and nothing else. If so, we may replace it. */
bool mm_comment_is_ours(const char *comment);

/* Log "the token of job 12 of cluster a ", and then the text. */
void mm_token_log(enum mm_log_level level, struct mm_job_key key, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
