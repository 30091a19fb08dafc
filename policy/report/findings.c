#include "report/findings.h"

#include "core/text.h"

#include <inttypes.h>
#include <string.h>

static const size_t most_findings[] = {
	[MM_FOR_OUTPUT] = 3, [MM_FOR_FULL_OUTPUT] = 10, [MM_FOR_READER] = SIZE_MAX
};

void mm_report_lines(const char *lines, int indent, FILE *out)
{
	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
		mm_line(out, "%*s%.*s", indent, "", (int)(end - lines), lines);
}

void mm_report_findings(const struct mm_job_record *job, const char *step,
			enum mm_audience audience, FILE *out)
{
	size_t count = 0;

	for (int kills = 1; kills >= 0; kills--) {
		for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);) {
			const struct mm_finding *finding = at.finding;

			if ((audience == MM_FOR_READER || mm_finding_is(finding, MM_OOM)) !=
				    kills ||
			    (finding->printed && audience != MM_FOR_READER) ||
			    (step && strcmp(finding->step, step) != 0) ||
			    ++count > most_findings[audience])
				continue;
			mm_line(out, "  %s", finding->text);
			mm_report_lines(finding->details, 4, out);
		}
	}
	if (count > most_findings[audience])
		mm_line(out, "  and %zu more findings: see mem-model report %" PRIu64,
			count - most_findings[audience], job->facts.job_id);
}
