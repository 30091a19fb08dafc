#include "monitor/save/writer.h"

#include "base/text.h"
#include "clock.h"
#include "host/subprocess.h"
#include "monitor/save/output.h"
#include "monitor/save/summary.h"
#include "report/retry.h"
#include "sizing/history.h"
#include "store/locks.h"
#include "store/pending.h"
#include "store/prune.h"
#include "store/records.h"

#include <poll.h>
#include <stdlib.h>

#define PEERS_POLL_MS 100
/* A node saves the end of an ssh session within a tick, and a second after its last save. */
#define SESSION_WAIT_MS 1500

/* From here, a kill on another node looks like any other failure. */
static bool was_killed_elsewhere(const struct mm_store *store, const struct mm_node_record *own)
{
	struct mm_attempts all = { 0 };
	const struct mm_job_record *job =
		own->job.node_count == 1 ? NULL : mm_store_load_own(store, own, MM_TOTALS, &all);
	bool was_killed = job && job->ran_out;

	mm_attempts_release(&all);
	return was_killed;
}

/*
 * Add what the job's earlier runs say to its submission, if it has one, so that its advice knows
 * them. Returns whether any of those runs has failed, whatever its tasks and CPUs.
 */
static bool recall(const struct mm_store *store, const struct mm_node_record *own)
{
	struct mm_node_record alone = *own;
	struct mm_run entry;
	struct mm_history history;
	struct mm_job_record job;

	if (!own->submission || own->end_time == MM_UNKNOWN)
		return false;
	/* The other nodes may not have reported yet, which says nothing of how the job ended. */
	alone.job.node_count = 1;
	alone.ran_out |= own->failed && was_killed_elsewhere(store, own);
	job = mm_job_record_of(&alone);
	if (!mm_run_of(&job, &entry))
		return false;
	mm_history_read(store, own->job.cluster, own->job.uid, entry.key, &history);
	own->submission->past = mm_history_past_of(&history, &entry);
	for (size_t i = 0; i < history.count; i++)
		if (history.entries[i].failed_bytes > 0)
			return true;
	return false;
}

static struct mm_job_record *load_attempt(const struct mm_save_request *request,
					  struct mm_attempts *all)
{
	mm_attempts_release(all);
	*all = (struct mm_attempts){ 0 };
	return mm_store_load_own(request->store, &request->record, MM_TASKS, all);
}

static bool lacks_peer(const struct mm_save_request *request, const struct mm_job_record *job)
{
	return job->node_count < request->peers && mm_now_ms() < request->peers_saved_by_ms;
}

/* Unlike a step, an ssh session ends without waiting for its node to save. */
static bool has_open_session(const struct mm_job_record *job)
{
	for (size_t i = 0; i < job->node_count; i++)
		if (job->nodes[i].has_session)
			return true;
	return false;
}

static struct mm_job_record *load_with_peers(const struct mm_save_request *request,
					     struct mm_attempts *all)
{
	uint64_t sessions_saved_by_ms =
		request->record.end_time == MM_UNKNOWN ? 0 : mm_now_ms() + SESSION_WAIT_MS;
	struct mm_job_record *job = load_attempt(request, all);

	while (request->is_first_node && job &&
	       (lacks_peer(request, job) ||
		(has_open_session(job) && mm_now_ms() < sessions_saved_by_ms))) {
		poll(NULL, 0, PEERS_POLL_MS);
		job = load_attempt(request, all);
	}
	return job;
}

/* The last peer to end prints it. If some peer has no record at all, the first node does. */
static bool prints_summary(const struct mm_save_request *request, const struct mm_job_record *job)
{
	if (request->peers == 0)
		return request->is_first_node;
	if (job->node_count < request->peers ? !request->is_first_node :
					       job->reported_nodes < request->peers)
		return false;
	return mm_lock_take(request->store, &request->record, "summary", 1) != MM_LOCK_BUSY;
}

/* To the log too, since no step may be left to tell the user. */
static void report_error(const struct mm_save_request *request, const struct mm_error *error,
			 const char *advice)
{
	if (request->is_first_node)
		mm_line(stdout, "%s%s", error->text, advice);
	fflush(stdout);
	mm_log(MM_LOG_WARNING, "%s", error->text);
}

static int save(const struct mm_save_request *request, const struct mm_node_record *own,
		struct mm_error *error)
{
	struct mm_job_key key = mm_job_key_of(&own->job);
	int saved;

	if (mm_store_enter(request->store, error) < 0)
		return -1;
	if (request->clears_locks)
		mm_locks_clear(request->store, own);
	/* Only slurmctld knows the tasks and CPUs by which runs are matched. */
	if (recall(request->store, own) && request->precedes_answer)
		return mm_fail(error, "an earlier run has failed, so the advice needs slurmctld");
	saved = request->precedes_answer ? mm_store_save_unsynced(request->store, own, error) :
					   mm_store_save(request->store, own, error);
	if (saved < 0)
		return saved;
	mm_retention_save_size(request->store);
	if (request->is_lead)
		return mm_pending_add(request->store, key, error) < 0 ? 1 : saved;
	return saved;
}

/* Whether the store has no other node or attempt of the job to load. */
static bool is_only_record(const struct mm_node_record *own)
{
	return mm_node_record_is_whole_job(own) && own->job.restart_count == 0;
}

int mm_writer_run(const void *argument)
{
	const struct mm_save_request *request = argument;
	struct mm_node_record own = request->record;
	struct mm_finding leftovers;
	struct mm_job_record alone;
	struct mm_job_record *job = NULL;
	struct mm_attempts all = { 0 };
	struct mm_error error;
	int saved;

	/* If the monitor dies, the next one saves a newer record, which we must not replace. */
	mm_subprocess_die_with_parent();
	if (mm_detect_leftover_shm(&request->leftovers, &own, &leftovers))
		mm_node_record_add_finding(&own, &leftovers);
	saved = request->store ? save(request, &own, &error) : 0;
	if (saved < 0 && request->precedes_answer)
		return EXIT_FAILURE;
	if (request->store && saved >= 0 && is_only_record(&own))
		own.source = (char *)request->store->path;
	else if (request->store && saved >= 0 &&
		 (request->report_level != MM_REPORT_NONE || *request->output.pattern ||
		  (own.submission && own.submission->retry.killed_bytes > 0)))
		job = load_with_peers(request, &all);
	if (!job) {
		alone = mm_job_record_of(&own);
		job = &alone;
	}
	if (request->report_level == MM_REPORT_FULL || *request->output.pattern)
		mm_store_load_traces(job);
	if (request->report_level != MM_REPORT_NONE && prints_summary(request, job))
		mm_summary_print(job, request->report_level, request->has_step_line, stdout);
	else if (request->report_level == MM_REPORT_NONE && request->is_first_node)
		mm_report_skipping(job, stdout);
	fflush(stdout);
	if (saved != 0)
		report_error(request, &error,
			     saved < 0 ? "; the record was not saved, so tell your admin" : "");
	/* By now the monitor may have written the file itself, and someone may be reading it. */
	if (*request->output.pattern &&
	    (mm_now_ms() < request->output_by_ms || job->node_count > 1) &&
	    mm_output_write(&request->output, job, own.name, &error) < 0)
		report_error(request, &error, "");
	mm_attempts_release(&all);
	return saved < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
