#include "monitor/filing.h"

#include "core/text.h"
#include "record/seats.h"
#include "record/store.h"
#include "report/charts.h"
#include "report/details.h"
#include "report/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

void mm_filing_report(const struct mm_job_record *job, enum mm_report_level level, FILE *out)
{
	if (level != MM_REPORT_NONE)
		mm_report_job(job, level == MM_REPORT_FULL ? MM_FOR_FULL_OUTPUT : MM_FOR_OUTPUT,
			      out);
	if (level == MM_REPORT_FULL) {
		mm_report_charts(job, out);
		mm_report_details(job, MM_MOST_DETAIL_LINES, out);
	}
}

/* The latest attempt that ran on this node. */
static struct mm_job_record *load_attempt(const struct mm_node_record *own, struct mm_attempts *all)
{
	struct mm_error error;

	if (mm_store_load(MM_STORE_DIR, own->job.job_id, &own->job, all, stderr, &error) < 0 ||
	    mm_attempts_merge(all) < 0)
		return NULL;
	for (size_t i = all->count; i-- > 0;)
		for (size_t k = 0; k < all->attempts[i].node_count; k++)
			if (strcmp(all->attempts[i].nodes[k].name, own->name) == 0)
				return &all->attempts[i];
	return NULL;
}

/* To the log too, since no step may be left to tell the user. */
static void complain(const struct mm_node_record *own, const struct mm_error *error)
{
	mm_line(stdout, "%s", error->text);
	fflush(stdout);
	syslog(LOG_DAEMON | LOG_WARNING, "job %" PRIu64 ": %s", own->job.job_id, error->text);
}

int mm_filing_run(const void *argument)
{
	const struct mm_filing *filing = argument;
	struct mm_node_record own = filing->record;
	struct mm_job_record alone;
	struct mm_job_record *job = NULL;
	struct mm_attempts all = { 0 };
	struct mm_error error;
	int saved;

	mm_leftovers_find(&filing->leftovers, &own);
	if (filing->clears_seats)
		mm_seats_clear(MM_STORE_DIR, &own);
	saved = mm_store_save(MM_STORE_DIR, &own, &error);
	if (saved >= 0 && (filing->report_level != MM_REPORT_NONE || *filing->output.pattern))
		job = load_attempt(&own, &all);
	if (!job) {
		alone = mm_job_record_of(&own);
		job = &alone;
	}
	if (filing->report_level == MM_REPORT_FULL || *filing->output.pattern)
		mm_store_load_traces(job);
	mm_filing_report(job, filing->report_level, stdout);
	fflush(stdout);
	if (saved != 0)
		complain(&own, &error);
	if (*filing->output.pattern && mm_output_write(&filing->output, job, own.name, &error) < 0)
		complain(&own, &error);
	mm_attempts_release(&all);
	return saved < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
