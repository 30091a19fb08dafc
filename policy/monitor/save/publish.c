#include "monitor/save/publish.h"

#include "base/text.h"
#include "clock.h"
#include "monitor/act/workers.h"
#include "monitor/retry/calls.h"
#include "monitor/retry/retry.h"
#include "monitor/state/facts.h"
#include "monitor/state/snapshot.h"
#include "publish/slurmdbd.h"
#include "store/records.h"

#include <stdlib.h>

/* How long a killed helper may take to exit, before we give up the next try. */
#define EXIT_LIMIT_MS 5000

#define LOAD_LIMIT_MS 10000

/* From the start of one try to the next. slurmctld forgets an ended job after five minutes. */
static const uint64_t retry_pauses_ms[] = { 3000, 15000 };

static void record_ending(struct mm_job *job, const struct mm_description *description,
			  bool holds_job)
{
	struct mm_node_record *record = &job->state->record;
	/* A script may requeue its job, and end before Slurm's signal comes. */
	bool has_requeued_itself =
		job->quick_end.query_ms != 0 && !description->is_cron_job &&
		!mm_description_is_of_attempt(description, record->job.restart_count);
	const char *stopped_by = mm_description_stopped_by(description, record->job.restart_count,
							   holds_job || has_requeued_itself);

	if (!*stopped_by)
		return;
	MM_COPY(record->ending.stopped_by, stopped_by);
	record->failed = true;
	job->needs_save = true;
}

/* Why the token cannot go through slurmctld, or NULL. */
static const char *obstacle(const struct mm_job *job, const struct mm_description *description)
{
	if (job->site.comment_field != MM_ADMIN_COMMENT)
		return "comment-field is not AdminComment";
	if (!mm_description_is_running(description) ||
	    !mm_description_is_of_attempt(description, job->state->record.job.restart_count))
		return "this attempt has ended there";
	if (description->is_cron_job)
		return "it does not change a scrontab job";
	if (mm_retry_needs_comment(job) ||
	    (description->is_preempted &&
	     mm_retry_state_find(description, &(struct mm_retry_state){ 0 })))
		return "the comment holds the state of a retry";
	return NULL;
}

static enum mm_comment_access comment_access(const struct mm_job *job,
					     const struct mm_description *description)
{
	const char *reason = obstacle(job, description);

	if (reason) {
		mm_log(MM_LOG_DEBUG, "slurmctld gets no token, since %s", reason);
		return MM_COMMENT_CLOSED;
	}
	if (mm_comment_is_ours(description->admin_comment))
		return MM_COMMENT_OPEN;
	mm_log(MM_LOG_DEBUG, "slurmctld gets no token, since AdminComment has other text");
	return MM_COMMENT_TAKEN;
}

static void take_description(struct mm_publisher *publisher, struct mm_job *job, bool holds_job)
{
	struct mm_description description;

	if (!mm_query_collect(&publisher->query, &job->state->record.job, &description))
		return;
	publisher->lacks_answer = false;
	if (!job->state->launch.has_description)
		mm_facts_from_description(job, &description);
	if (publisher->is_about_ending)
		record_ending(job, &description, holds_job);
	if (publisher->is_about_ending && job->state->launch.has_final_step)
		publisher->comment = comment_access(job, &description);
	if (publisher->comment != MM_COMMENT_OPEN)
		mm_query_finish(&publisher->query, NULL);
	free(description.text);
}

static bool has_tries_left(const struct mm_publisher *publisher)
{
	return publisher->lacks_answer && publisher->tries <= MM_COUNT(retry_pauses_ms);
}

static void ask(struct mm_publisher *publisher, const struct mm_job *job)
{
	if (publisher->tries < MM_COUNT(retry_pauses_ms))
		publisher->retry_ms = mm_now_ms() + retry_pauses_ms[publisher->tries];
	publisher->tries++;
	publisher->lacks_answer = true;
	mm_query_start(&publisher->query, job->state->record.job.job_id);
}

static void ask_if_due(struct mm_publisher *publisher, struct mm_job *job)
{
	const struct mm_launch *launch = &job->state->launch;
	bool has_ended = job->state->record.end_time != MM_UNKNOWN;
	bool is_first_due = !launch->has_description && publisher->tries == 0 &&
			    (has_ended || !launch->describes_job);

	if (!launch->is_lead || launch->is_standalone || publisher->query.phase != MM_QUERY_IDLE)
		return;
	if (mm_now_ms() < job->quick_end.query_ms) {
		publisher->is_put_off = true;
		job->next_tick_ms = mm_min(job->next_tick_ms, job->quick_end.query_ms);
	} else if (job->needs_end_query || is_first_due) {
		/* The record of a quick end is not synced yet, and Slurm may never answer. */
		job->needs_save |= publisher->is_put_off;
		publisher->is_put_off = false;
		publisher->is_about_ending = job->needs_end_query || has_ended;
		publisher->tries = 0;
		job->needs_end_query = false;
		ask(publisher, job);
	} else if (has_tries_left(publisher) && mm_now_ms() >= publisher->retry_ms) {
		ask(publisher, job);
	} else if (publisher->lacks_answer && !has_tries_left(publisher)) {
		publisher->lacks_answer = false;
		mm_log(MM_LOG_WARNING,
		       "slurmctld did not answer in %u tries, so the record may not say whether "
		       "Slurm stopped the job",
		       publisher->tries);
	}
}

bool mm_publisher_is_asking(const struct mm_publisher *publisher)
{
	return publisher->query.phase == MM_QUERY_ASKING && publisher->tries == 1 &&
	       mm_subprocess_is_alive(&publisher->query.subprocess);
}

bool mm_publisher_is_busy(const struct mm_publisher *publisher)
{
	const struct mm_subprocess *helper = &publisher->query.subprocess;

	if (publisher->is_put_off || mm_subprocess_is_alive(helper))
		return true;
	return has_tries_left(publisher) &&
	       (!helper->killed || mm_now_ms() < helper->deadline_ms + EXIT_LIMIT_MS);
}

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

bool mm_publisher_has_token(const struct mm_job *job)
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
	mm_query_finish(&publisher->query, *token.text ? token.text : NULL);
}

static void offer_loaded_token(void *publisher, size_t index, const struct mm_subprocess *result)
{
	struct mm_token token = { "" };

	(void)index;
	if (result)
		mm_subprocess_read_reply(result, &token, sizeof(token));
	offer(publisher, token);
}

static void offer_if_due(struct mm_publisher *publisher, struct mm_job *job, bool is_saved)
{
	static const struct mm_worker_kind loading = { LOAD_LIMIT_MS, load_token,
						       offer_loaded_token, false };
	bool is_alone = mm_node_record_is_whole_job(&job->state->record);
	bool was_updating = publisher->query.phase == MM_QUERY_UPDATING;

	if (mm_query_reap(&publisher->query)) {
		publisher->published = publisher->offered;
		mm_log(MM_LOG_DEBUG, "slurmctld has the token %s", publisher->offered.text);
	} else if (was_updating && publisher->query.phase == MM_QUERY_IDLE) {
		mm_log(MM_LOG_INFO, "slurmctld did not take the token, so it goes to slurmdbd");
	}
	if (publisher->has_begun_offer || publisher->comment != MM_COMMENT_OPEN)
		return;
	if (publishes_early(job) && !is_alone && !is_saved)
		return;
	publisher->has_begun_offer = true;
	if (publishes_early(job) && is_alone)
		offer(publisher, own_token(job));
	else if (!publishes_early(job) ||
		 !mm_worker_start(job->workers, &loading, job, publisher, 0))
		mm_query_finish(&publisher->query, NULL);
}

void mm_publisher_work(struct mm_publisher *publisher, struct mm_job *job, bool holds_job,
		       bool is_saved)
{
	take_description(publisher, job, holds_job);
	offer_if_due(publisher, job, is_saved);
	ask_if_due(publisher, job);
}

bool mm_publisher_may_succeed(const struct mm_publisher *publisher, const struct mm_job *job)
{
	enum mm_query_phase phase = publisher->query.phase;

	return publishes_early(job) && job->quick_end.query_ms == 0 &&
	       (phase == MM_QUERY_ANSWERED || phase == MM_QUERY_UPDATING ||
		mm_publisher_is_asking(publisher));
}
