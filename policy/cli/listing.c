#include "cli/listing.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/complain.h"
#include "cli/table.h"
#include "record/totals.h"

#include <stdlib.h>
#include <string.h>

enum key { JOB, NAME, START, TIME, REQUEST, PEAK, USED, ADVICE, BORROWED };

static const char *const key_words[] = {
	[JOB] = "jobid", [NAME] = "name",	[START] = "start",
	[TIME] = "time", [REQUEST] = "request", [PEAK] = "peak",
	[USED] = "used", [ADVICE] = "advice",	[BORROWED] = "borrowed",
};
static const struct mm_vocabulary keys = { "sort key", key_words, MM_COUNT(key_words) };

struct row {
	double number;
	char *text;
	size_t index; /* as found, which breaks ties */
	char *cluster;
	uint64_t uid;
	uint64_t job_id;
	uint64_t start_time;
	char step[MM_WORD_SIZE];
};

struct rows {
	struct mm_ordering ordering;
	struct row *list;
	size_t count;
};

int mm_ordering_parse(char *text, struct mm_ordering *ordering)
{
	struct mm_error error;

	text = mm_trim(text);
	ordering->descends = *text == '-';
	ordering->key = mm_vocabulary_find(&keys, text + (*text == '-' || *text == '+'), &error);
	return ordering->key < 0 ? mm_complain(MM_EXIT_USAGE, "%s", error.text) : EXIT_SUCCESS;
}

static uint64_t borrowed_bytes_of(const struct mm_job_record *job, const char *step)
{
	const struct mm_step_total total = mm_step_total_of(job, step);

	if (!*step || !total.highest_node)
		return job->borrowed_bytes;
	return mm_step_borrowed_bytes(total.highest_node, &total.highest, total.highest.peak_bytes);
}

static double number_of(const struct mm_job_record *job, const char *step, enum key key)
{
	const struct mm_step_record highest = mm_step_total_of(job, step).highest;
	uint64_t request_bytes = mm_known_or(*step ? highest.request_bytes : job->request_bytes, 0);
	uint64_t peak_bytes = *step ? highest.peak_bytes : job->peak.bytes;

	switch (key) {
	case START:
		return (double)job->start_time;
	case TIME:
		return (double)mm_sub_sat(mm_known_or(job->end_time, job->saved_time),
					  job->start_time);
	case REQUEST:
		return (double)request_bytes;
	case PEAK:
		return (double)peak_bytes;
	case USED:
		return request_bytes ? (double)peak_bytes / (double)request_bytes : 0;
	case ADVICE:
		return (double)mm_known_or(job->advice.bytes, 0);
	case BORROWED:
		return (double)borrowed_bytes_of(job, step);
	default:
		return 0;
	}
}

static bool collect_row(struct mm_job_record *job, const char *step, void *data)
{
	struct rows *rows = data;
	enum key key = (enum key)rows->ordering.key;
	const struct mm_job_name id = mm_job_name_of(&job->facts);
	struct row *row = MM_PUSH(rows->list, rows->count);

	*row = (struct row){ .number = number_of(job, step, key),
			     .text = strdup(key == JOB	? id.text :
					    key == NAME ? job->facts.job_name :
							  ""),
			     .index = rows->count,
			     .cluster = strdup(job->facts.cluster),
			     .uid = job->facts.uid,
			     .job_id = job->facts.job_id,
			     .start_time = job->start_time };
	MM_COPY(row->step, step);
	return true;
}

static int compare(const void *left, const void *right, void *descends)
{
	const struct row *a = left;
	const struct row *b = right;
	int order = (a->number > b->number) - (a->number < b->number);

	if (order == 0)
		order = strverscmp(a->text, b->text);
	if (order == 0)
		return mm_compare(a->index, b->index);
	return *(const bool *)descends ? -order : order;
}

/* Returns whether to go on. */
static bool visit_row(const struct mm_selection *selection, const struct row *row,
		      mm_job_visitor *visit, void *data)
{
	struct mm_attempts all = { 0 };
	struct mm_error error;
	bool keep_going = true;

	if (mm_store_load(&selection->site.store,
			  (struct mm_job_key){ row->cluster, row->uid, row->job_id },
			  *row->step ? MM_TASKS : selection->depth, &all, NULL, &error) < 0)
		mm_complain_of_reading(&error);
	else
		for (size_t i = 0; i < all.count; i++)
			if (all.attempts[i].start_time == row->start_time)
				keep_going = visit(&all.attempts[i], row->step, data);
	mm_attempts_release(&all);
	return keep_going;
}

int mm_select_in_order(const struct mm_selection *selection, struct mm_ordering ordering,
		       mm_job_visitor *visit, void *data)
{
	struct rows rows = { .ordering = ordering };
	bool keep_going = true;
	int status;

	if (ordering.key < 0)
		return mm_select(selection, visit, data);
	status = mm_select(selection, collect_row, &rows);
	if (rows.count > 0)
		qsort_r(rows.list, rows.count, sizeof(*rows.list), compare, &ordering.descends);
	for (size_t i = 0; i < rows.count; i++) {
		keep_going = keep_going && visit_row(selection, &rows.list[i], visit, data);
		free(rows.list[i].text);
		free(rows.list[i].cluster);
	}
	free(rows.list);
	return status;
}

static const struct mm_column columns[] = {
	{ "JOBID", "job", false, false },
	{ "USER", "user", false, false },
	{ "ACCOUNT", "account", false, false },
	{ "NAME", "name", false, false },
	{ "START", "start", false, false },
	{ "TIME", "elapsed_seconds", true, false },
	{ "NODES", "nodes", true, false },
	{ "REQUEST", "request_bytes", true, false },
	{ "PEAK", "peak_bytes", true, false },
	{ "USED%", "used_percent", true, false },
	{ "ADVICE", "advice_mem_bytes", true, false },
	{ "NOTES", "notes", false, false },
	{ "CLUSTER", "cluster", false, false },
	{ "BORROWED", "borrowed_bytes", true, true },
	{ "TAKEN_BACK", "taken_back_bytes", true, true },
};
/* It is there only with several clusters. Scripts rely on the order, so a new column goes last. */
#define CLUSTER_COLUMN 12

static void add_notes(struct mm_table *table, const struct mm_job_record *job, const char *step)
{
	char notes[256] = "";

	if (!job->complete)
		MM_COPY(notes, job->end_time == MM_UNKNOWN ? " running" : " incomplete");
	if (job->failed)
		MM_APPEND(notes, " cut-short");
	if (*job->ending.stopped_by)
		MM_APPEND(notes, " %s", job->ending.stopped_by);
	if (job->taken_back)
		MM_APPEND(notes, " taken-back");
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

static void add_bytes_if_any(struct mm_table *table, uint64_t bytes)
{
	mm_table_bytes(table, bytes == 0 && table->scols ? MM_UNKNOWN : bytes);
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
	add_bytes_if_any(table, borrowed_bytes_of(job, step));
	add_bytes_if_any(table, *step ? MM_UNKNOWN : mm_job_taken_back_bytes(job));
	return true;
}

int mm_list_jobs(const struct mm_selection *selection, struct mm_ordering ordering, bool as_csv)
{
	/* A script's columns must depend on its options alone. */
	bool has_clusters = as_csv ? selection->clusters.by_option :
				     mm_clusters_are_several(&selection->clusters);
	struct mm_column chosen[MM_COUNT(columns)];
	struct mm_table table;
	size_t count = 0;
	int status;

	for (size_t i = 0; i < MM_COUNT(columns); i++)
		if (i != CLUSTER_COLUMN || has_clusters)
			chosen[count++] = columns[i];
	table = mm_table_start(chosen, count, as_csv);
	status = mm_select_in_order(selection, ordering, add_row, &table);
	if (status == EXIT_SUCCESS && table.cells == 0 &&
	    !mm_hint_at_other_clusters(selection, "such jobs", mm_selection_has_job, NULL))
		mm_complain(0,
			    selection->has_filter ? "no such jobs that you may read in %s" :
						    "you have no jobs in %s; for those of others, "
						    "try --user or --since",
			    selection->site.store.path);
	return mm_table_finish(&table) | status;
}
