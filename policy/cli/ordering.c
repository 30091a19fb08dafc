#include "cli/ordering.h"

#include "cli/complain.h"
#include "core/list.h"
#include "core/text.h"
#include "record/step.h"

#include <stdlib.h>
#include <string.h>

enum key { JOB, NAME, START, TIME, REQUEST, PEAK, USED, ADVICE };

static const char *const key_words[] = {
	[JOB] = "jobid",       [NAME] = "name", [START] = "start", [TIME] = "time",
	[REQUEST] = "request", [PEAK] = "peak", [USED] = "used",   [ADVICE] = "advice",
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
	default:
		return 0;
	}
}

static bool add_row(struct mm_job_record *job, const char *step, void *data)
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
	status = mm_select(selection, add_row, &rows);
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
