#include "monitor/save/publish.h"

#include "accounting/publish.h"
#include "clock.h"
#include "monitor/act/workers.h"
#include "store/load.h"
#include "store/locks.h"
#include "store/pending.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#define EARLY_LIMIT_MS 45000
#define AT_EXIT_LIMIT_MS 300000

/* Each is lengthened by up to a quarter, so that an array's members do not come all at once. */
static const int pauses_ms[] = { 1500, 4000, 8000, 12000, 16000 };

struct early_reply {
	enum mm_outcome outcome;
	struct mm_token token;
};

struct exit_request {
	const struct mm_job *job;
	struct mm_token published;
};

static struct mm_job_record *load_own(const struct mm_job *job, struct mm_attempts *all)
{
	const struct mm_node_record *own = &job->state->record;
	struct mm_error ignored;

	if (mm_store_enter(&job->site.store, &ignored) < 0 ||
	    mm_store_load(&job->site.store, mm_job_key_of(&own->job), MM_TOTALS, all, stderr,
			  &ignored) < 0)
		return NULL;
	return mm_attempt_on(all, own->name, own->start_time);
}

static int publish_running(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record = load_own(job, &all);
	struct early_reply reply = { .outcome = MM_NOT_YET };
	struct mm_error ignored;

	if (record && record->end_time != MM_UNKNOWN && mm_publish_is_wanted(&job->site, record)) {
		reply.token = mm_token_of(record);
		reply.outcome = mm_publish_running(job->state->launch.squeue, record, &ignored);
	}
	mm_attempts_release(&all);
	return mm_subprocess_reply(&reply, sizeof(reply));
}

static void record_outcome(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_publisher *publisher = context;
	struct early_reply reply;

	(void)index;
	publisher->is_busy = false;
	if (result && mm_subprocess_read_reply(result, &reply, sizeof(reply)) &&
	    reply.outcome == MM_PUBLISHED)
		publisher->published = reply.token;
}

static bool publishes(const struct mm_job *job)
{
	return job->state->launch.is_lead && !job->site.is_broken;
}

void mm_publish_early(struct mm_publisher *publisher, struct mm_job *job)
{
	static const struct mm_worker_kind publishing = { EARLY_LIMIT_MS, publish_running,
							  record_outcome, false };

	/* scontrol cannot set SystemComment, and slurmctld passes Comment on only at some sites. */
	if (publishes(job) && job->site.comment_field == MM_ADMIN_COMMENT &&
	    job->site.publish_wait_seconds > 0 &&
	    job->state->record.job.scheduled_time != MM_UNKNOWN)
		publisher->is_busy = mm_worker_start(job->workers, &publishing, job, publisher, 0);
}

/* Returns true once nothing more can be done here. With no `error`, it does not ask Slurm. */
static bool try_to_finish(const struct mm_job *job, struct mm_token *published,
			  struct mm_error *error)
{
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record = load_own(job, &all);
	enum mm_outcome outcome = MM_NOTHING_PENDING;
	bool finished = true;

	if (record && mm_publish_is_wanted(&job->site, record)) {
		if (strcmp(mm_token_of(record).text, published->text) != 0)
			outcome = error ? mm_publish_ended(&job->site, job->state->launch.squeue,
							   record, error) :
					  MM_NOT_YET;
		if (outcome < MM_NOT_YET)
			*published = mm_token_of(record);
		finished = outcome == MM_FIELD_TAKEN ||
			   (outcome < MM_NOT_YET && record->reported_nodes == record->node_count);
	}
	if (record && outcome < MM_NOT_YET)
		mm_publish_close(&job->site.store, &all, record);
	mm_attempts_release(&all);
	return finished;
}

static int publish_ended(const void *argument)
{
	const struct exit_request *request = argument;
	const struct mm_job *job = request->job;
	const struct mm_node_record *own = &job->state->record;
	struct mm_token published = request->published;
	enum mm_lock_result lock = MM_LOCK_ACQUIRED;
	struct mm_error error = {
		"slurmdbd does not have its end yet, or a node has not reported"
	};

	/* Under salloc, every step has a lead node. Without a shared lock, step 0's publishes. */
	if (!job->state->launch.has_final_step && own->job.node_count > 1)
		lock = mm_lock_take(&job->site.store, own, "publish", 1);
	if (lock == MM_LOCK_UNKNOWN && !job->state->launch.led_first_step)
		mm_pending_remove(&job->site.store, mm_job_key_of(&own->job));
	if (lock == MM_LOCK_BUSY || (lock == MM_LOCK_UNKNOWN && !job->state->launch.led_first_step))
		return EXIT_SUCCESS;
	if (try_to_finish(job, &published, NULL))
		return EXIT_SUCCESS;
	for (size_t i = 0; i < MM_COUNT(pauses_ms); i++) {
		poll(NULL, 0,
		     pauses_ms[i] + (int)((mm_now_ms() + own->job.job_id * 7919) %
					  (uint64_t)(pauses_ms[i] / 4)));
		if (try_to_finish(job, &published, &error))
			return EXIT_SUCCESS;
	}
	syslog(LOG_DAEMON | LOG_NOTICE, "job %" PRIu64 " is left to mem-model collect: %s",
	       own->job.job_id, error.text);
	return EXIT_FAILURE;
}

void mm_publish_at_exit(const struct mm_publisher *publisher, const struct mm_job *job)
{
	const struct exit_request request = { job, publisher->published };

	if (publishes(job))
		mm_subprocess_run(AT_EXIT_LIMIT_MS, publish_ended, &request);
}
