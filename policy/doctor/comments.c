/* Who else writes the comment field that takes our token. */
#include "accounting/token.h"
#include "core/text.h"
#include "doctor/checks.h"
#include "host/subprocess.h"
#include "slurm/command.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#define LIMIT_MS 10000
#define OUTPUT_SIZE (256 * MM_KIB)

struct question {
	const char *field;
	const char *since;
};

struct tally {
	bool failed;
	struct mm_error error;
	unsigned jobs;
	unsigned taken;
	char example_job[32];
	char example[41];
};

/* A row is ID, marker, comment, marker. A comment may hold newlines; the last row may be cut. */
static void count_rows(char *rows, const char *marker, struct tally *tally)
{
	const size_t length = strlen(marker);
	char *middle;
	char *end;

	for (; (middle = strstr(rows, marker)) && (end = strstr(middle + length, marker));
	     rows = end + length) {
		const char *newline;

		*middle = *end = '\0';
		newline = strrchr(rows, '\n');
		tally->jobs++;
		if (mm_token_may_replace(middle + length))
			continue;
		tally->taken++;
		MM_COPY(tally->example_job, newline ? newline + 1 : rows);
		MM_COPY(tally->example, middle + length);
	}
}

static int ask_sacct(const void *argument)
{
	static char output[OUTPUT_SIZE];
	const struct question *question = argument;
	const struct mm_marker marker = mm_slurm_marker();
	char format[64];
	/* Jobs that have ended, since that is when other tools write. */
	const char *const argv[] = { "sacct",	    "--noheader",    "--allocations",
				     "--allusers",  "--state",	     "CD,F,TO,CA,OOM",
				     "--starttime", question->since, "--endtime",
				     "now",	    "--parsable",    "--delimiter",
				     marker.text,   "--format",	     format,
				     NULL };
	struct tally tally = { .failed = false };

	/* Its output is kept in memory. Past this size its writes fail, and it ends as usual. */
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ OUTPUT_SIZE, OUTPUT_SIZE });
	MM_FORMAT(format, "JobID,%s", question->field);
	tally.failed =
		mm_slurm_run("squeue", argv, LIMIT_MS, output, sizeof(output), &tally.error) < 0;
	count_rows(output, marker.text, &tally);
	return mm_subprocess_reply(&tally, sizeof(tally));
}

/* An hour first: on a busy cluster, a week of jobs is a burden to slurmdbd. */
static struct tally survey(const char *field)
{
	static const char *const spans[] = { "now-1hours", "now-7days" };
	struct tally tally = { .failed = false };

	for (size_t i = 0; i < MM_COUNT(spans) && !tally.failed && tally.jobs == 0; i++) {
		const struct question question = { field, spans[i] };

		if (mm_subprocess_ask(2 * LIMIT_MS, ask_sacct, &question, &tally, sizeof(tally)) <
		    0)
			tally.failed = mm_fail(&tally.error, "cannot run sacct") < 0;
	}
	return tally;
}

static void tell_tally(struct mm_doctor_context *context, const char *field,
		       const struct tally *tally)
{
	if (tally->taken > 0) {
		mm_doctor_say(context, MM_NOTE,
			      "%s has other text in %u of %u recent jobs, and such jobs get no "
			      "token; job %s has '%s'%s",
			      field, tally->taken, tally->jobs, tally->example_job, tally->example,
			      strncmp(tally->example, "JS1:", 4) == 0 ? ", from jobstats" : "");
		mm_doctor_fix(
			"set 'comment-field = %s' in mem-model.conf",
			mm_comment_fields.words[context->site.comment_field == MM_ADMIN_COMMENT ?
							MM_SYSTEM_COMMENT :
							MM_ADMIN_COMMENT]);
	} else if (tally->jobs > 0) {
		mm_doctor_say(context, MM_OK, "no one else wrote %s in %u recent job%s%s", field,
			      tally->jobs, tally->jobs == 1 ? "" : "s",
			      context->is_root ? "" : " that you may see");
	} else if (tally->failed) {
		mm_doctor_say(context, MM_NOTE, "not checked: %s", tally->error.text);
		mm_doctor_fix(
			"see that sacct reaches slurmdbd; tokens that are owed wait until it does");
	} else {
		mm_doctor_say(context, MM_OK, "%s; sacct shows no job of the last week", field);
	}
}

void mm_check_comments(struct mm_doctor_context *context)
{
	const char *field = mm_comment_fields.words[context->site.comment_field];
	struct tally tally;

	if (context->site_fault.number == EACCES)
		return;
	if (context->site.comment_field == MM_NO_COMMENT) {
		mm_doctor_say(context, MM_OK, "none; nothing is published");
	} else if (!mm_slurm_conf_mentions(&context->slurm, MM_CONF_STORAGE_TYPE, "slurmdbd")) {
		mm_doctor_say(context, MM_NOTE, "Slurm has no slurmdbd, so sacct shows no token");
		mm_doctor_fix(
			"set 'comment-field = none', unless a completion log takes the token");
	} else {
		tally = survey(field);
		tell_tally(context, field, &tally);
	}
}
