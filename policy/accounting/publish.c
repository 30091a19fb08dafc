#include "accounting/publish.h"

#include "slurm/comment.h"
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

enum mm_outcome mm_publish_running(const char *squeue, const struct mm_job_record *job,
				   struct mm_error *error)
{
	struct mm_slurm_row row = { 0 };
	enum mm_lookup lookup = mm_comment_of_running(squeue, job, &row, error);

	if (lookup != MM_LOOKUP_FOUND)
		return lookup == MM_LOOKUP_FAILED ? MM_SLURM_FAILED : MM_NOT_YET;
	if (!mm_token_may_replace(row.comment))
		return MM_FIELD_TAKEN;
	return mm_comment_set_running(squeue, &row, mm_token_of(job).text, error) < 0 ?
		       MM_SLURM_FAILED :
		       MM_PUBLISHED;
}

/*
 * Wait for the job's final state, or slurmctld's last update would overwrite our token. After
 * writing, read the token back to verify it.
 */
enum mm_outcome mm_publish_ended(const struct mm_site *site, const char *squeue,
				 const struct mm_job_record *job, struct mm_error *error)
{
	const struct mm_token token = mm_token_of(job);

	for (bool written = false;; written = true) {
		struct mm_slurm_row row = { 0 };
		enum mm_lookup lookup =
			mm_comment_of_stored(squeue, job, site->comment_field, &row, error);

		if (lookup == MM_LOOKUP_FAILED)
			return MM_SLURM_FAILED;
		if (lookup == MM_LOOKUP_NO_DATABASE)
			return MM_NOTHING_PENDING;
		if (lookup == MM_LOOKUP_NO_ROW || !row.has_ended)
			return MM_NOT_YET;
		if (strcmp(row.comment, token.text) == 0)
			return written ? MM_PUBLISHED : MM_NOTHING_PENDING;
		if (row.is_superseded)
			return MM_NOTHING_PENDING;
		if (!mm_token_may_replace(row.comment))
			return MM_FIELD_TAKEN;
		if (written)
			return MM_NOT_YET;
		if (mm_comment_set_stored(squeue, job->facts.cluster, &row, site->comment_field,
					  token.text, error) < 0)
			return MM_SLURM_FAILED;
	}
}

void mm_publish_close(const struct mm_store *store, const struct mm_attempts *all,
		      const struct mm_job_record *job)
{
	if (job->reported_nodes < job->facts.node_count)
		mm_pending_mark_partial(store, mm_job_key_of(&job->facts));
	if (job == &all->attempts[all->count - 1])
		mm_pending_remove(store, mm_job_key_of(&job->facts));
}
