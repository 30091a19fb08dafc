#include "accounting/publish.h"

#include "accounting/queue.h"
#include "core/text.h"
#include "store/pending.h"

#include <string.h>

#define PUT_OFF "is put off until its node's next try, the next pruning or mem-model collect"

bool mm_publish_is_wanted(const struct mm_site *site, const struct mm_job_record *job)
{
	return !mm_token_why_none(site, job);
}

struct mm_publication mm_publication_of(const struct mm_job_record *job)
{
	struct mm_publication publication = { .job = { .facts = job->facts,
						       .start_time = job->start_time },
					      .saved_time = job->saved_time,
					      .reported_nodes = job->reported_nodes };

	MM_COPY(publication.job.new_comment, mm_token_of(job).text);
	return publication;
}

static void decide(struct mm_publication *item, enum mm_outcome outcome, const char *reason)
{
	item->outcome = outcome;
	item->reason = reason;
}

/* MM_PUBLISHED if it may be written. Before the job's end, slurmctld would overwrite the token. */
static void decide_by_row(struct mm_publication *item, enum mm_lookup lookup)
{
	const struct mm_slurm_row *row = &item->job.row;

	if (lookup == MM_LOOKUP_FAILED)
		decide(item, MM_SLURM_FAILED, "sacct failed");
	else if (lookup == MM_LOOKUP_NO_DATABASE)
		decide(item, MM_NOTHING_PENDING, "Slurm has no slurmdbd");
	else if (!row->has_ended)
		decide(item, MM_NOT_YET, "slurmdbd does not have the job's end");
	else if (row->is_superseded)
		decide(item, MM_NOTHING_PENDING, "the job was requeued after this attempt");
	else if (strcmp(row->comment, item->job.new_comment) == 0)
		decide(item, MM_NOTHING_PENDING, "slurmdbd has it already");
	else if (!mm_comment_is_ours(row->comment))
		decide(item, MM_FIELD_TAKEN, MM_OTHER_TEXT);
	else
		decide(item, MM_PUBLISHED, "slurmdbd has it");
}

/* Read the tokens back, since sacctmgr gives one exit status for all of them. */
static int write_and_verify(const struct mm_comment_batch *batch, struct mm_publication *list,
			    size_t count, struct mm_error *error)
{
	bool wrote_all = mm_comments_write(batch, error) == 0;
	bool has_read = mm_comments_read(batch, error) == MM_LOOKUP_DONE;
	int result = 0;

	for (struct mm_publication *item = list; item < list + count; item++) {
		if (item->outcome != MM_PUBLISHED ||
		    (has_read && strcmp(item->job.row.comment, item->job.new_comment) == 0))
			continue;
		if (wrote_all && has_read) {
			decide(item, MM_NOT_YET, "sacct does not show what sacctmgr wrote");
		} else {
			decide(item, MM_SLURM_FAILED,
			       wrote_all ? "sacct failed" : "sacctmgr failed");
			result = -1;
		}
	}
	return result;
}

int mm_publish_ended(const struct mm_site *site, const char *squeue, struct mm_publication *list,
		     size_t count, struct mm_error *error)
{
	struct mm_commented_job *jobs[MM_PUBLISH_BATCH];
	struct mm_comment_batch batch = { squeue, site->comment_field, jobs, count };
	enum mm_lookup lookup;

	for (size_t i = 0; i < count; i++)
		jobs[i] = &list[i].job;
	lookup = mm_comments_read(&batch, error);
	batch.count = 0;
	for (struct mm_publication *item = list; item < list + count; item++) {
		decide_by_row(item, lookup);
		if (item->outcome != MM_PUBLISHED)
			continue;
		jobs[batch.count++] = &item->job;
		if (*item->job.row.comment)
			mm_queue_add_check(&site->store, mm_job_key_of(&item->job.facts));
	}
	if (batch.count > 0)
		return write_and_verify(&batch, list, count, error);
	return lookup == MM_LOOKUP_FAILED ? -1 : 0;
}

void mm_publish_conclude(const struct mm_site *site, const struct mm_publication *item)
{
	static const char *const verdicts[MM_OUTCOMES] = {
		[MM_NOTHING_PENDING] = "is skipped",   [MM_PUBLISHED] = "is published",
		[MM_FIELD_TAKEN] = "is not published", [MM_NOT_YET] = PUT_OFF,
		[MM_SLURM_FAILED] = PUT_OFF,
	};
	const struct mm_job_key key = mm_job_key_of(&item->job.facts);

	mm_token_log(item->outcome == MM_FIELD_TAKEN ? MM_LOG_INFO : MM_LOG_DEBUG, key, "%s: %s",
		     verdicts[item->outcome], item->reason);
	if (item->outcome >= MM_NOT_YET)
		return;
	/* A late node may change the token, or show that a short job ran out of memory. */
	if (item->outcome != MM_FIELD_TAKEN && site->comment_field != MM_NO_COMMENT &&
	    item->reported_nodes < item->job.facts.node_count)
		mm_queue_add_partial(&site->store, key, item->reported_nodes);
	mm_pending_remove(&site->store, key);
}
