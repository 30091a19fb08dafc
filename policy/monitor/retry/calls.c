#include "monitor/retry/calls.h"

#include "publish/token.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 20000
#define FIRST_LOOK_PAUSE 5

bool mm_retry_state_find(const struct mm_description *job, struct mm_retry_state *retry_state)
{
	return mm_retry_state_parse(job->admin_comment, retry_state) ||
	       mm_retry_state_parse(job->comment, retry_state);
}

/* A retry state stays where it is. Adding to a user's comment is the last resort. */
static bool uses_admin_comment(const struct mm_site *site, const struct mm_description *job)
{
	struct mm_retry_state retry_state;

	if (mm_retry_state_parse(job->admin_comment, &retry_state))
		return true;
	if (mm_retry_state_parse(job->comment, &retry_state) ||
	    !mm_comment_is_ours(job->admin_comment))
		return false;
	return site->comment_field == MM_ADMIN_COMMENT || *job->comment;
}

/* How much of the comment is someone else's text. */
static int foreign_length(const char *comment)
{
	const char *start = strstr(comment, MM_RETRY_STATE_PREFIX);
	struct mm_retry_state retry_state;

	if (mm_comment_is_ours(comment))
		return 0;
	if (!start || !mm_retry_state_parse(comment, &retry_state))
		return (int)strlen(comment);
	return (int)(start - comment) - (start > comment && start[-1] == ' ');
}

int mm_retry_state_write(const struct mm_site *site, const char *target,
			 const struct mm_description *job, const struct mm_retry_state *retry_state,
			 struct mm_error *error)
{
	bool is_admins = uses_admin_comment(site, job);
	const char *old = is_admins ? job->admin_comment : job->comment;
	int kept = foreign_length(old);
	char *text;
	int result;

	if (asprintf(&text, "%.*s%s%s", kept, old, kept > 0 && retry_state ? " " : "",
		     retry_state ? mm_retry_state_format(retry_state).text : "") < 0)
		return mm_fail(error, "out of memory");
	result = mm_call_update(
		MM_AS_ROOT, target,
		(const char *[]){ is_admins ? "admin-comment" : "comment", text, NULL }, error);
	free(text);
	return result;
}

void mm_pause(unsigned tries)
{
	poll(NULL, 0,
	     (int)mm_min(FIRST_PAUSE_MS * (1 + (uint64_t)tries * tries / 4), LONGEST_PAUSE_MS));
}

void mm_pause_for_scheduler(unsigned look)
{
	mm_pause(FIRST_LOOK_PAUSE + 2 * look);
}

void mm_await_job_list(struct mm_job_list *list, const struct mm_job *job, uint64_t job_id)
{
	for (unsigned tries = 0; mm_job_list_load(list, job_id, &job->state->record.job) < 0;
	     tries++)
		mm_pause(tries);
	for (size_t i = 0; i < list->count; i++)
		mm_description_take_form(&list->jobs[i], &job->state->record);
}

void mm_await_slurmctld(const struct mm_job *job)
{
	struct mm_job_list list = { 0 };

	mm_await_job_list(&list, job, job->state->record.job.job_id);
	mm_job_list_release(&list);
}

const struct mm_description *mm_await_leader(struct mm_job_list *list, const struct mm_job *job)
{
	uint64_t job_id = job->state->record.job.job_id;
	const struct mm_description *own;

	mm_await_job_list(list, job, job_id);
	own = mm_job_list_find(list, job_id);
	if (!own || mm_known_or(own->facts.het_job_id, job_id) == job_id)
		return own;
	job_id = own->facts.het_job_id;
	mm_await_job_list(list, job, job_id);
	return mm_job_list_find(list, job_id);
}

int mm_await_retry_state_write(const struct mm_job *job, const char *target,
			       const struct mm_description *description,
			       const struct mm_retry_state *retry_state, struct mm_error *error)
{
	for (unsigned tries = 1;
	     mm_retry_state_write(&job->site, target, description, retry_state, error) < 0;
	     tries++) {
		if (tries == MM_CALL_TRIES)
			return -1;
		mm_await_slurmctld(job);
	}
	return 0;
}

bool mm_is_part_of(const struct mm_description *leader, const struct mm_description *part)
{
	return part == leader || part->facts.het_job_id == leader->job_id;
}

struct mm_caller mm_owner_of(const struct mm_job *job)
{
	return (struct mm_caller){ job->state->record.job.uid, job->state->launch.gid };
}
