#include "monitor/save/publish.h"

#include "accounting/publish.h"
#include "monitor/act/workers.h"
#include "monitor/state/snapshot.h"
#include "store/load.h"

#include <stdlib.h>

#define LOAD_LIMIT_MS 10000

/* slurmctld cannot set SystemComment, and passes Comment on only at some sites. */
static bool publishes_early(const struct mm_job *job)
{
	return !job->site.is_broken && job->site.comment_field == MM_ADMIN_COMMENT &&
	       job->site.publish_wait_seconds > 0;
}

/* Empty if the job is not to be published. */
static struct mm_token wanted_token(const struct mm_job *job, const struct mm_job_record *record)
{
	return record && record->end_time != MM_UNKNOWN &&
			       mm_publish_is_wanted(&job->site, record) ?
		       mm_token_of(record) :
		       (struct mm_token){ "" };
}

static struct mm_token own_token(const struct mm_job *job)
{
	struct mm_token token = { "" };
	struct mm_node_record own;

	if (mm_snapshot(job->state, &own) == 0) {
		struct mm_job_record alone = mm_job_record_of(&own);

		token = wanted_token(job, &alone);
		mm_node_record_release(&own);
	}
	return token;
}

bool mm_publish_has_token(const struct mm_job *job)
{
	return *own_token(job).text;
}

static int load_token(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_attempts all = { 0 };
	struct mm_token token = wanted_token(
		job, mm_store_load_own(&job->site.store, &job->state->record, MM_TOTALS, &all));

	mm_attempts_release(&all);
	return mm_subprocess_reply(&token, sizeof(token));
}

static void offer(struct mm_publisher *publisher, struct mm_token token)
{
	publisher->offered = token;
	mm_query_finish(publisher->query, *token.text ? token.text : NULL);
}

static void offer_loaded_token(void *publisher, size_t index, const struct mm_subprocess *result)
{
	struct mm_token token = { "" };

	(void)index;
	if (result)
		mm_subprocess_read_reply(result, &token, sizeof(token));
	offer(publisher, token);
}

void mm_publish_work(struct mm_publisher *publisher, struct mm_job_query *job_query,
		     struct mm_job *job, bool is_saved)
{
	static const struct mm_worker_kind loading = { LOAD_LIMIT_MS, load_token,
						       offer_loaded_token, false };
	bool is_alone = mm_node_record_is_whole_job(&job->state->record);
	bool was_updating = job_query->query.phase == MM_QUERY_UPDATING;

	if (mm_query_reap(&job_query->query)) {
		publisher->published = publisher->offered;
		mm_log(MM_LOG_DEBUG, "slurmctld has the token %s", publisher->offered.text);
	} else if (was_updating && job_query->query.phase == MM_QUERY_IDLE) {
		mm_log(MM_LOG_INFO, "slurmctld did not take the token, so it goes to slurmdbd");
	}
	if (publisher->query || job_query->comment != MM_COMMENT_OPEN)
		return;
	if (publishes_early(job) && !is_alone && !is_saved)
		return;
	publisher->query = &job_query->query;
	if (publishes_early(job) && is_alone)
		offer(publisher, own_token(job));
	else if (!publishes_early(job) ||
		 !mm_worker_start(job->workers, &loading, job, publisher, 0))
		mm_query_finish(publisher->query, NULL);
}

bool mm_publish_is_under_way(const struct mm_job_query *job_query, const struct mm_job *job)
{
	enum mm_query_phase phase = job_query->query.phase;

	return publishes_early(job) && job->quick_end.query_ms == 0 &&
	       (phase == MM_QUERY_ANSWERED || phase == MM_QUERY_UPDATING ||
		mm_job_query_is_fresh(job_query));
}
