#include "publish/token.h"

#include "base/text.h"
#include "base/units.h"
#include "limits/retry-state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define TOKEN_PREFIX "mem-model:v="

static bool is_empty_or_token(const char *comment)
{
	static const char *const keys[] = { TOKEN_PREFIX, ",peak=",  ",request=",
					    ",oom=",	  ",nodes=", "/" };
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

bool mm_comment_is_ours(const char *comment)
{
	struct mm_retry_state retry_state;

	return is_empty_or_token(comment) || (strstr(comment, MM_RETRY_STATE_PREFIX) == comment &&
					      mm_retry_state_parse(comment, &retry_state));
}

struct mm_token mm_token_of(const struct mm_job_record *job)
{
	struct mm_token token;

	MM_FORMAT(token.text, TOKEN_PREFIX "1,peak=%" PRIu64, job->peak.bytes);
	if (job->request_bytes != MM_UNKNOWN)
		MM_APPEND(token.text, ",request=%" PRIu64, job->request_bytes);
	MM_APPEND(token.text, ",oom=%" PRIu64, job->oom_kills);
	if (job->facts.node_count != MM_UNKNOWN)
		MM_APPEND(token.text, ",nodes=%" PRIu64 "/%" PRIu64, job->reported_nodes,
			  job->facts.node_count);
	return token;
}

const char *mm_token_why_none(const struct mm_site *site, const struct mm_job_record *job)
{
	uint64_t last_time = 0;
	bool by_default = true;
	bool of_job = false;

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		last_time = mm_max(last_time, mm_known_or(node->end_time, node->saved_time));
		by_default &= node->by_default;
		of_job |= !node->steps_only;
	}
	if (site->comment_field == MM_NO_COMMENT)
		return "comment-field is none";
	if (!of_job)
		return "only some of the job's steps had --mem-model";
	if (by_default && !job->ran_out &&
	    last_time < job->start_time + site->publish_after_seconds)
		return "the job had no --mem-model, and was shorter than publish-after";
	return NULL;
}

void mm_token_log(enum mm_log_level level, struct mm_job_key key, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	mm_log(level, "the token of job %" PRIu64 " of cluster %s %s", key.job_id, key.cluster,
	       text);
}
