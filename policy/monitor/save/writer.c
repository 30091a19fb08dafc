#include "monitor/save/writer.h"

#include "core/text.h"
#include "host/clock.h"
#include "host/subprocess.h"
#include "report/charts.h"
#include "report/details.h"
#include "report/summary.h"
#include "store/load.h"
#include "store/locks.h"
#include "store/pending.h"
#include "store/retention.h"
#include "store/save.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <syslog.h>

#define PEERS_POLL_MS 100

void mm_filing_report(const struct mm_job_record *job, enum mm_report_level level, FILE *out)
{
	if (level != MM_REPORT_NONE)
		mm_report_job(job, level == MM_REPORT_FULL ? MM_FOR_FULL_OUTPUT : MM_FOR_OUTPUT,
			      out);
	if (level == MM_REPORT_FULL) {
		mm_report_charts(job, out);
		mm_report_details(job, MM_MOST_DETAIL_LINES, out);
	}
}

static struct mm_job_record *load_attempt(const struct mm_filing *filing, struct mm_attempts *all)
{
	const struct mm_node_record *own = &filing->record;
	struct mm_error error;

	mm_attempts_release(all);
	*all = (struct mm_attempts){ 0 };
	if (mm_store_load(filing->store, mm_job_key_of(&own->job), MM_TASKS, all, stderr, &error) <
	    0)
		return NULL;
	return mm_attempt_on(all, own->name, own->start_time);
}

static struct mm_job_record *load_with_peers(const struct mm_filing *filing,
					     struct mm_attempts *all)
{
	struct mm_job_record *job = load_attempt(filing, all);

	while (filing->peers > 0 && filing->speaks && job && job->node_count < filing->peers &&
	       mm_now_ms() < filing->peers_show_ms) {
		poll(NULL, 0, PEERS_POLL_MS);
		job = load_attempt(filing, all);
	}
	return job;
}

/* Where some node has no record, none will find all ended; so the first sums up what it sees. */
static bool sums_up(const struct mm_filing *filing, const struct mm_job_record *job)
{
	if (filing->peers == 0)
		return filing->speaks;
	if (job->node_count < filing->peers ? !filing->speaks : job->reported_nodes < filing->peers)
		return false;
	return mm_lock_take(filing->store, &filing->record, "summary", 1) != MM_LOCK_BUSY;
}

/* To the log too, since no step may be left to tell the user. */
static void complain(const struct mm_filing *filing, const struct mm_error *error)
{
	if (filing->speaks)
		mm_line(stdout, "%s", error->text);
	fflush(stdout);
	syslog(LOG_DAEMON | LOG_WARNING, "job %" PRIu64 ": %s", filing->record.job.job_id,
	       error->text);
}

static int save(const struct mm_filing *filing, const struct mm_node_record *own,
		struct mm_error *error)
{
	struct mm_job_key key = mm_job_key_of(&own->job);
	int saved;

	if (mm_store_enter(filing->store, error) < 0)
		return -1;
	if (filing->clears_locks)
		mm_locks_clear(filing->store, own);
	saved = mm_store_save(filing->store, own, error);
	if (saved < 0)
		return saved;
	mm_retention_note(filing->store);
	if (filing->is_lead)
		return mm_pending_add(filing->store, key, error) < 0 ? 1 : saved;
	if (own->settled)
		mm_pending_note_arrival(filing->store, key);
	return saved;
}

int mm_filing_run(const void *argument)
{
	const struct mm_filing *filing = argument;
	struct mm_node_record own = filing->record;
	struct mm_job_record alone;
	struct mm_job_record *job = NULL;
	struct mm_attempts all = { 0 };
	struct mm_error error;
	int saved;

	/* The monitor's successor saves a newer record, which this one must not replace. */
	mm_subprocess_die_with_parent();
	mm_leftovers_find(&filing->leftovers, &own);
	saved = filing->store ? save(filing, &own, &error) : 0;
	if (filing->store && saved >= 0 &&
	    (filing->report_level != MM_REPORT_NONE || *filing->output.pattern))
		job = load_with_peers(filing, &all);
	if (!job) {
		alone = mm_job_record_of(&own);
		job = &alone;
	}
	if (filing->report_level == MM_REPORT_FULL || *filing->output.pattern)
		mm_store_load_traces(job);
	if (filing->report_level != MM_REPORT_NONE && sums_up(filing, job))
		mm_filing_report(job, filing->report_level, stdout);
	fflush(stdout);
	if (saved != 0)
		complain(filing, &error);
	/* By now the monitor may have written the file itself, and someone may be reading it. */
	if (*filing->output.pattern &&
	    (mm_now_ms() < filing->output_by_ms || job->node_count > 1) &&
	    mm_output_write(&filing->output, job, own.name, &error) < 0)
		complain(filing, &error);
	mm_attempts_release(&all);
	return saved < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
