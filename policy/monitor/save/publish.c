#include "monitor/save/publish.h"

#include "accounting/publish.h"
#include "host/clock.h"
#include "store/load.h"
#include "store/locks.h"
#include "store/pending.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#define HURRY_LIMIT_MS 45000
#define FINISH_LIMIT_MS 300000

/* Each is lengthened by up to a quarter, so that an array's members do not come all at once. */
static const int pauses_ms[] = { 1500, 4000, 8000, 12000, 16000 };

struct hurried {
	enum mm_outcome outcome;
	struct mm_token token;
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
	struct hurried hurried = { .outcome = MM_NOT_YET };
	struct mm_error ignored;

	if (record && record->end_time != MM_UNKNOWN && mm_publish_is_wanted(&job->site, record)) {
		hurried.token = mm_token_of(record);
		hurried.outcome = mm_publish_running(job->state->squeue, record, &ignored);
	}
	mm_attempts_release(&all);
	return mm_subprocess_reply(&hurried, sizeof(hurried));
}

static void note_hurried(struct mm_job *job, size_t subject, const struct mm_subprocess *subprocess)
{
	struct hurried hurried;

	(void)subject;
	job->publishing = false;
	if (subprocess && mm_subprocess_read_reply(subprocess, &hurried, sizeof(hurried)) &&
	    hurried.outcome == MM_PUBLISHED)
		job->published = hurried.token;
}

static bool publishes(const struct mm_job *job)
{
	return job->state->is_lead && !job->site.is_broken;
}

void mm_publisher_hurry(struct mm_job *job)
{
	static const struct mm_worker_kind hurrying = { HURRY_LIMIT_MS, publish_running,
							note_hurried, false };

	/* scontrol cannot set SystemComment, and slurmctld passes Comment on only at some sites. */
	if (publishes(job) && job->site.comment_field == MM_ADMIN_COMMENT &&
	    job->site.publish_wait_seconds > 0 &&
	    job->state->record.job.scheduled_time != MM_UNKNOWN)
		job->publishing = mm_worker_start(&job->workers, &hurrying, 0, job);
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
			outcome = error ? mm_publish_ended(&job->site, job->state->squeue, record,
							   error) :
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
	const struct mm_job *job = argument;
	const struct mm_node_record *own = &job->state->record;
	struct mm_token published = job->published;
	enum mm_lock_result lock = MM_LOCK_ACQUIRED;
	struct mm_error error = {
		"slurmdbd does not have its end yet, or a node has not reported"
	};

	/* Under salloc the first node of every step is a lead. With no shared store, step 0's goes
	 * on. */
	if (!job->state->has_final_step && own->job.node_count > 1)
		lock = mm_lock_take(&job->site.store, own, "publish", 1);
	if (lock == MM_LOCK_UNKNOWN && !job->state->led_first_step)
		mm_pending_remove(&job->site.store, mm_job_key_of(&own->job));
	if (lock == MM_LOCK_BUSY || (lock == MM_LOCK_UNKNOWN && !job->state->led_first_step))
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

void mm_publisher_finish(const struct mm_job *job)
{
	if (publishes(job))
		mm_subprocess_run(FINISH_LIMIT_MS, publish_ended, job);
}
