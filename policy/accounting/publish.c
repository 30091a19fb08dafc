#include "accounting/publish.h"

#include "accounting/recheck.h"
#include "core/text.h"
#include "store/pending.h"

#include <string.h>

bool mm_publish_is_wanted(const struct mm_site *site, const struct mm_job_record *job)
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
	return site->comment_field != MM_NO_COMMENT && of_job &&
	       (!by_default || job->ran_out ||
		last_time >= job->start_time + site->publish_after_seconds);
}

struct mm_publication mm_publication_of(const struct mm_job_record *job)
{
	struct mm_publication publication = {
		.job = { .facts = job->facts, .start_time = job->start_time },
		.saved_time = job->saved_time,
		.is_partial = job->reported_nodes < job->facts.node_count
	};

	MM_COPY(publication.job.new_comment, mm_token_of(job).text);
	return publication;
}

/* MM_PUBLISHED if it may be written. Before the job's end, slurmctld would overwrite the token. */
static enum mm_outcome expected_outcome(const struct mm_commented_job *job)
{
	if (!job->row.has_ended)
		return MM_NOT_YET;
	if (job->row.is_superseded || strcmp(job->row.comment, job->new_comment) == 0)
		return MM_NOTHING_PENDING;
	return mm_comment_is_ours(job->row.comment) ? MM_PUBLISHED : MM_FIELD_TAKEN;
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
		item->outcome = wrote_all && has_read ? MM_NOT_YET : MM_SLURM_FAILED;
		result = item->outcome == MM_SLURM_FAILED ? -1 : 0;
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
		if (lookup == MM_LOOKUP_DONE)
			item->outcome = expected_outcome(&item->job);
		else
			item->outcome =
				lookup == MM_LOOKUP_FAILED ? MM_SLURM_FAILED : MM_NOTHING_PENDING;
		if (item->outcome != MM_PUBLISHED)
			continue;
		jobs[batch.count++] = &item->job;
		if (*item->job.row.comment)
			mm_recheck_add(&site->store, mm_job_key_of(&item->job.facts));
	}
	if (batch.count > 0)
		return write_and_verify(&batch, list, count, error);
	return lookup == MM_LOOKUP_FAILED ? -1 : 0;
}

void mm_publish_close(const struct mm_store *store, struct mm_job_key key, bool is_partial)
{
	if (is_partial)
		mm_pending_mark_partial(store, key);
	mm_pending_remove(store, key);
}
