#include "cli/listing.h"

#include "cli/complain.h"
#include "cli/table.h"
#include "core/text.h"
#include "record/step.h"

#include <stdlib.h>
#include <string.h>

static const struct mm_column columns[] = {
	{ "JOBID", "job", false },
	{ "USER", "user", false },
	{ "ACCOUNT", "account", false },
	{ "NAME", "name", false },
	{ "START", "start", false },
	{ "TIME", "elapsed_seconds", true },
	{ "NODES", "nodes", true },
	{ "REQUEST", "request_bytes", true },
	{ "PEAK", "peak_bytes", true },
	{ "USED%", "used_percent", true },
	{ "ADVICE", "advice_mem_bytes", true },
	{ "NOTES", "notes", false },
	{ "CLUSTER", "cluster", false },
};

static void add_notes(struct mm_table *table, const struct mm_job_record *job, const char *step)
{
	char notes[256] = "";

	if (!job->complete)
		MM_COPY(notes, job->end_time == MM_UNKNOWN ? " running" : " incomplete");
	if (job->failed)
		MM_APPEND(notes, " cut-short");
	if (*job->ending.stopped_by)
		MM_APPEND(notes, " %s", job->ending.stopped_by);
	if (mm_known_or(job->facts.restart_count, 0) > 0)
		MM_APPEND(notes, " restarted");
	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);)
		if (!strstr(notes, at.finding->kind) &&
		    (!*step || strcmp(at.finding->step, step) == 0))
			MM_APPEND(notes, " %s", at.finding->kind);
	mm_table_text(table, mm_trim(notes));
}

/* People get what they would type; a script gets bytes for a node. */
static void add_advice(struct mm_table *table, const struct mm_job_record *job, const char *step)
{
	static const char *const units[] = {
		[MM_PER_NODE] = "", [MM_PER_CPU] = "/CPU", [MM_PER_GPU] = "/GPU"
	};
	const struct mm_job_advice *advice = &job->advice;
	char text[48];

	if (job->state == MM_JOB_RUNNING || *step || advice->bytes == MM_UNKNOWN) {
		mm_table_text(table, "");
	} else if (table->scols) {
		MM_FORMAT(text, "%s%s", mm_size_option(advice->unit_bytes).text,
			  units[advice->form]);
		mm_table_text(table, text);
	} else {
		mm_table_number(table, advice->bytes);
	}
}

static bool add_row(struct mm_job_record *job, const char *step, void *data)
{
	struct mm_table *table = data;
	struct mm_job_name name = mm_job_name_of(&job->facts);
	uint64_t request_bytes = job->request_bytes;
	uint64_t peak_bytes = job->peak.bytes;
	uint64_t node_count = job->facts.node_count;

	if (*step) {
		struct mm_step_total total = mm_step_total_of(job, step);

		MM_APPEND(name.text, ".%s", step);
		request_bytes = total.highest.request_bytes;
		peak_bytes = total.highest.peak_bytes;
		node_count = total.node_count;
	}
	mm_table_text(table, name.text);
	mm_table_text(table, mm_user_name(job->facts.uid));
	mm_table_text(table, job->facts.account);
	mm_table_text(table, job->facts.job_name);
	mm_table_time(table, job->start_time);
	mm_table_seconds(table, job->end_time == MM_UNKNOWN || *step ?
					MM_UNKNOWN :
					mm_sub_sat(job->end_time, job->start_time));
	mm_table_number(table, node_count);
	mm_table_bytes(table, request_bytes);
	mm_table_bytes(table, peak_bytes);
	mm_table_number(table,
			mm_known_or(request_bytes, 0) == 0 ?
				MM_UNKNOWN :
				(uint64_t)(100 * (double)peak_bytes / (double)request_bytes + 0.5));
	add_advice(table, job, step);
	add_notes(table, job, step);
	if (table->column_count == MM_COUNT(columns))
		mm_table_text(table, job->facts.cluster);
	return true;
}

int mm_list_jobs(const struct mm_selection *selection, struct mm_ordering ordering, bool as_csv)
{
	/* A script's columns must depend on its options alone. */
	bool has_clusters = as_csv ? selection->clusters.by_option :
				     mm_clusters_are_several(&selection->clusters);
	struct mm_table table = mm_table_start(columns, MM_COUNT(columns) - !has_clusters, as_csv);
	int status = mm_select_in_order(selection, ordering, add_row, &table);

	if (status == EXIT_SUCCESS && table.cells == 0 &&
	    !mm_hint_at_other_clusters(selection, "such jobs", mm_selection_has_job, NULL))
		mm_complain(0,
			    selection->has_filter ? "no such jobs that you may read in %s" :
						    "you have no jobs in %s; for those of others, "
						    "try --user or --since",
			    selection->site.store.path);
	return mm_table_finish(&table) | status;
}
