/* Checks whether other tools write the comment field that our token goes in. */
#include "base/text.h"
#include "doctor/checks.h"
#include "host/subprocess.h"
#include "publish/token.h"
#include "slurm/command.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#define LIMIT_MS 10000
#define OUTPUT_SIZE (256 * MM_KIB)

struct query {
	const char *squeue;
	const char *field;
	const char *since;
};

struct counts {
	bool failed;
	struct mm_error error;
	unsigned jobs;
	unsigned taken;
	char example_job[32];
	char example[41];
};

/* A row is ID, marker, comment, marker. A comment may hold newlines; the last row may be cut. */
static void count_rows(char *rows, const char *marker, struct counts *counts)
{
	const size_t length = strlen(marker);
	char *middle;
	char *end;

	for (; (middle = strstr(rows, marker)) && (end = strstr(middle + length, marker));
	     rows = end + length) {
		const char *newline;

		*middle = *end = '\0';
		newline = strrchr(rows, '\n');
		counts->jobs++;
		if (mm_comment_is_ours(middle + length))
			continue;
		counts->taken++;
		MM_COPY(counts->example_job, newline ? newline + 1 : rows);
		MM_COPY(counts->example, middle + length);
	}
}

static int query_sacct(const void *argument)
{
	static char output[OUTPUT_SIZE];
	const struct query *query = argument;
	const struct mm_marker marker = mm_slurm_marker();
	char format[64];
	/* Jobs that have ended, since that is when other tools write. */
	const char *const argv[] = { "sacct",	    "--noheader", "--allocations",
				     "--allusers",  "--state",	  "CD,F,TO,CA,OOM",
				     "--starttime", query->since, "--endtime",
				     "now",	    "--parsable", "--delimiter",
				     marker.text,   "--format",	  format,
				     NULL };
	struct counts counts = { .failed = false };

	/* Cap sacct's output, which is kept in memory. Past the cap its writes just fail. */
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ OUTPUT_SIZE, OUTPUT_SIZE });
	MM_FORMAT(format, "JobID,%s", query->field);
	counts.failed = mm_slurm_run(query->squeue, argv, LIMIT_MS, output, sizeof(output),
				     &counts.error) < 0;
	count_rows(output, marker.text, &counts);
	return mm_subprocess_reply(&counts, sizeof(counts));
}

/* Try the last hour first: on a busy cluster, a week of jobs is a heavy query for slurmdbd. */
static struct counts count_recent_comments(const char *squeue, const char *field)
{
	static const char *const spans[] = { "now-1hours", "now-7days" };
	struct counts counts = { .failed = false };

	for (size_t i = 0; i < MM_COUNT(spans) && !counts.failed && counts.jobs == 0; i++) {
		const struct query query = { squeue, field, spans[i] };

		if (mm_subprocess_call(2 * LIMIT_MS, query_sacct, &query, &counts, sizeof(counts)) <
		    0)
			counts.failed = mm_fail(&counts.error, "cannot run sacct") < 0;
	}
	return counts;
}

static void report_counts(struct mm_doctor_context *context, const char *field,
			  const struct counts *counts)
{
	if (counts->taken > 0) {
		mm_doctor_report(context, MM_NOTE,
				 "%s has other text in %u of %u recent jobs, and such jobs get no "
				 "token; job %s has '%s'%s",
				 field, counts->taken, counts->jobs, counts->example_job,
				 counts->example,
				 strncmp(counts->example, "JS1:", 4) == 0 ? ", from jobstats" : "");
		mm_doctor_fix(
			"set 'comment-field = %s' in mem-model.conf",
			mm_comment_fields.words[context->site.comment_field == MM_ADMIN_COMMENT ?
							MM_SYSTEM_COMMENT :
							MM_ADMIN_COMMENT]);
	} else if (counts->jobs > 0) {
		mm_doctor_report(context, MM_OK, "no one else wrote %s in %u recent job%s%s", field,
				 counts->jobs, counts->jobs == 1 ? "" : "s",
				 context->is_root ? "" : " that you may see");
	} else if (counts->failed) {
		mm_doctor_report(context, MM_NOTE, "not checked: %s", counts->error.text);
		mm_doctor_fix(
			"make sure that sacct can reach slurmdbd; jobs stay pending until it can");
	} else {
		mm_doctor_report(context, MM_OK, "%s; sacct shows no job of the last week", field);
	}
}

void mm_check_comments(struct mm_doctor_context *context)
{
	const char *field = mm_comment_fields.words[context->site.comment_field];
	struct counts counts;

	if (context->site_result.number == EACCES)
		return;
	if (context->site.comment_field == MM_NO_COMMENT) {
		mm_doctor_report(context, MM_OK, "none; nothing is published");
	} else if (!mm_slurm_conf_mentions(&context->slurm, MM_CONF_STORAGE_TYPE, "slurmdbd")) {
		mm_doctor_report(context, MM_NOTE,
				 "Slurm has no slurmdbd, so sacct shows no token");
		mm_doctor_fix(
			"set 'comment-field = none', unless a completion log takes the token");
	} else {
		counts = count_recent_comments(context->install.squeue, field);
		report_counts(context, field, &counts);
	}
}
