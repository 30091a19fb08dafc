#include "accounting/token.h"

#include "core/text.h"

#include <inttypes.h>
#include <string.h>

#define PREFIX "mem-model:v="

struct mm_token mm_token_of(const struct mm_job_record *job)
{
	struct mm_token token;

	MM_FORMAT(token.text, PREFIX "1,peak=%" PRIu64, job->peak.bytes);
	if (job->request_bytes != MM_UNKNOWN)
		MM_APPEND(token.text, ",request=%" PRIu64, job->request_bytes);
	MM_APPEND(token.text, ",oom=%" PRIu64, job->oom_kills);
	if (job->facts.node_count != MM_UNKNOWN)
		MM_APPEND(token.text, ",nodes=%" PRIu64 "/%" PRIu64, job->reported_nodes,
			  job->facts.node_count);
	return token;
}

bool mm_token_may_replace(const char *comment)
{
	static const char *const keys[] = {
		PREFIX, ",peak=", ",request=", ",oom=", ",nodes=", "/"
	};
	const char *rest = comment;

	for (size_t i = 0; i < MM_COUNT(keys); i++) {
		if (strncmp(rest, keys[i], strlen(keys[i])) == 0) {
			rest += strlen(keys[i]);
			rest += strspn(rest, "0123456789");
		} else if (i == 0) {
			break;
		}
	}
	return !*rest;
}
