#include "accounting/token.h"

#include "core/text.h"

#include <inttypes.h>

struct mm_token mm_token_of(const struct mm_job_record *job)
{
	struct mm_token token;

	MM_FORMAT(token.text, MM_TOKEN_PREFIX "1,peak=%" PRIu64, job->peak.bytes);
	if (job->request_bytes != MM_UNKNOWN)
		MM_APPEND(token.text, ",request=%" PRIu64, job->request_bytes);
	MM_APPEND(token.text, ",oom=%" PRIu64, job->oom_kills);
	if (job->facts.node_count != MM_UNKNOWN)
		MM_APPEND(token.text, ",nodes=%" PRIu64 "/%" PRIu64, job->reported_nodes,
			  job->facts.node_count);
	return token;
}
