#include "report/findings.h"

#include "core/text.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <string.h>

#define MAX_IN_OUTPUT 10

/* Findings are stored without the script's name, which only the job's first node knows. */
static void print_line(const char *text, int indent, const struct mm_submission *submission,
		       FILE *out)
{
	/* Older releases stored the process's name. */
	static const char *const aliases[] = { MM_BATCH_SCRIPT, "'" MM_SCRIPT_PROCESS "'" };
	struct mm_phrase script = { MM_BATCH_SCRIPT };
	char line[1024] = "";

	if (submission && *submission->script)
		MM_FORMAT(script.text, "'%.64s'", basename(submission->script));
	while (*text) {
		size_t i = 0;

		while (i < MM_COUNT(aliases) && !mm_starts_with(text, aliases[i]))
			i++;
		if (i < MM_COUNT(aliases)) {
			MM_APPEND(line, "%s", script.text);
			text += strlen(aliases[i]);
		} else {
			MM_APPEND(line, "%c", *text++);
		}
	}
	mm_line(out, "%*s%s", indent, "", line);
}

static void print_details(const struct mm_finding *finding, size_t skipped, unsigned roles,
			  int indent, const struct mm_submission *submission, FILE *out)
{
	for (struct mm_detail detail = { 0 }; mm_finding_next_detail(finding, &detail);)
		if (detail.length > skipped && (roles & detail.role))
			print_line(detail.text, indent, submission, out);
}

void mm_report_finding_text(const struct mm_finding *finding,
			    const struct mm_submission *submission, FILE *out)
{
	print_line(finding->text, 0, submission, out);
}

void mm_report_finding_details(const struct mm_finding *finding, size_t skipped, unsigned roles,
			       const struct mm_submission *submission, FILE *out)
{
	print_details(finding, skipped, roles, 2, submission, out);
}

void mm_report_finding_line(const struct mm_job_record *job, const struct mm_finding *finding,
			    FILE *out)
{
	print_line(finding->text, 2, job->submission, out);
}

void mm_report_leftovers(const struct mm_finding *finding, const char *lead_in, FILE *out)
{
	struct mm_detail names = { 0 };
	bool has_names = finding->names_files && mm_finding_next_detail(finding, &names);

	mm_line(out, "  %s%s%s%s", lead_in, finding->text, has_names ? "; " : "", names.text);
}

void mm_report_findings(const struct mm_job_record *job, const char *step,
			enum mm_audience audience, FILE *out)
{
	size_t most = audience == MM_FOR_READER ? SIZE_MAX : MAX_IN_OUTPUT;
	unsigned roles = MM_FACTS | MM_ACTIONS |
			 (audience == MM_FOR_READER && !mm_job_is_retried(job) ? MM_REMEDY : 0);
	size_t count = 0;

	for (int kills = 1; kills >= 0; kills--) {
		for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);) {
			const struct mm_finding *finding = at.finding;

			if ((audience == MM_FOR_READER || mm_finding_is(finding, MM_OOM)) !=
				    kills ||
			    (finding->printed && audience != MM_FOR_READER) ||
			    (step && strcmp(finding->step, step) != 0) || ++count > most)
				continue;
			mm_report_finding_line(job, finding, out);
			print_details(finding, 0, roles, 4, job->submission, out);
		}
	}
	if (count > most)
		mm_line(out, "  and %zu more findings: see mem-model report %" PRIu64, count - most,
			job->facts.job_id);
}
