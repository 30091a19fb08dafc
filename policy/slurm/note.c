#include "slurm/note.h"

#include "core/own-comment.h"

#include <stdlib.h>
#include <string.h>

bool mm_note_find(const struct mm_answer *job, struct mm_note *note)
{
	return mm_note_parse(job->admin_comment, note) || mm_note_parse(job->comment, note);
}

/* A note stays where it is. Adding to a user's comment is the last resort. */
static bool uses_admin_comment(const struct mm_site *site, const struct mm_answer *job)
{
	struct mm_note note;

	if (mm_note_parse(job->admin_comment, &note))
		return true;
	if (mm_note_parse(job->comment, &note) || !mm_comment_is_ours(job->admin_comment))
		return false;
	return site->comment_field == MM_ADMIN_COMMENT || *job->comment;
}

/* How much of the comment is someone else's text. */
static int foreign_length(const char *comment)
{
	const char *start = strstr(comment, MM_NOTE_PREFIX);
	struct mm_note note;

	if (mm_comment_is_ours(comment))
		return 0;
	if (!start || !mm_note_parse(comment, &note))
		return (int)strlen(comment);
	return (int)(start - comment) - (start > comment && start[-1] == ' ');
}

int mm_note_write(const struct mm_site *site, const char *target, const struct mm_answer *job,
		  const struct mm_note *note, struct mm_error *error)
{
	bool is_admins = uses_admin_comment(site, job);
	const char *old = is_admins ? job->admin_comment : job->comment;
	int kept = foreign_length(old);
	char *text;
	int result;

	if (asprintf(&text, "%.*s%s%s", kept, old, kept > 0 && note ? " " : "",
		     note ? mm_note_format(note).text : "") < 0)
		return mm_fail(error, "out of memory");
	result = mm_call_update(
		MM_AS_ROOT, target,
		(const char *[]){ is_admins ? "admin-comment" : "comment", text, NULL }, error);
	free(text);
	return result;
}
