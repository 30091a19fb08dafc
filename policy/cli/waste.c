#include "cli/waste.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/complain.h"
#include "cli/table.h"
#include "record/fields.h"
#include "sizing/run.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define TOP_BORROWERS 3

struct waste {
	char group[MM_NAME_SIZE]; /* the account or partition, if the ranking is by that */
	uint64_t jobs;
	double asked_gib_hours;
	double wasted_gib_hours;
	double borrowed_gib_hours;
	uint64_t taken_back_jobs;
	uint64_t taken_back_bytes;
	/* The fields below describe the user and job name that waste the most in this total. */
	uint64_t uid;
	char name[2 * MM_NAME_SIZE];
	struct mm_job_advice advice; /* enough for each of those jobs */
	bool has_conclusive_run; /* without one, the advice means nothing */
};

/* Zero-initialize, and set `by`. */
struct totals {
	enum mm_waste_by by;
	void *tree;
	struct waste **list;
	size_t count;
};

const char *const mm_waste_words[MM_WASTE_KINDS] = {
	[MM_WASTE_BY_USER] = "user",
	[MM_WASTE_BY_NAME] = "name",
	[MM_WASTE_BY_ACCOUNT] = "account",
	[MM_WASTE_BY_PARTITION] = "partition",
};

/* By user as well as name: different users' jobs of the same name are unrelated. */
static int by_key(const void *left, const void *right)
{
	const struct waste *a = left;
	const struct waste *b = right;
	int order = strcmp(a->group, b->group);

	if (order == 0)
		order = mm_compare(a->uid, b->uid);
	return order ? order : strcmp(a->name, b->name);
}

static int in_key_order(const void *left, const void *right)
{
	return by_key(*(struct waste *const *)left, *(struct waste *const *)right);
}

static int most_wasted_first(const void *left, const void *right)
{
	const struct waste *a = *(struct waste *const *)left;
	const struct waste *b = *(struct waste *const *)right;
	int order = (a->wasted_gib_hours < b->wasted_gib_hours) -
		    (a->wasted_gib_hours > b->wasted_gib_hours);

	return order ? order : by_key(a, b);
}

static struct waste *total_for(struct totals *totals, const struct mm_job_record *job)
{
	struct waste key = { .uid = job->facts.uid };
	struct waste *const *found;
	struct waste *total;

	MM_COPY(key.name, job->facts.job_name);
	if (totals->by == MM_WASTE_BY_ACCOUNT)
		MM_COPY(key.group, job->facts.account);
	if (totals->by == MM_WASTE_BY_PARTITION && job->submission)
		MM_COPY(key.group, job->submission->partition);
	found = tfind(&key, &totals->tree, by_key);
	if (found)
		return *found;
	total = malloc(sizeof(*total));
	*total = key;
	// NOLINTNEXTLINE(bugprone-sizeof-expression): the list holds pointers
	*MM_PUSH(totals->list, totals->count) = total;
	tsearch(total, &totals->tree, by_key);
	return total;
}

/*
 * Raise the advice to cover this run. One that failed or was cancelled gives only a lower bound,
 * and a rerun that skipped work not even that. If the runs mix --mem and --mem-per-cpu, the advice
 * is --mem.
 */
static void cover_run(struct waste *total, const struct mm_job_record *job)
{
	bool is_conclusive = mm_run_kind_of(job) != MM_RUN_INCONCLUSIVE;
	const struct mm_job_advice *run = is_conclusive || job->skipping != MM_SKIPPED_NOTHING ?
						  &job->advice :
						  &job->least_advice;
	struct mm_job_advice *advice = &total->advice;

	if (job->is_continued || run->bytes == MM_UNKNOWN)
		return;
	total->has_conclusive_run |= is_conclusive;
	advice->form = advice->bytes == 0 || advice->form == run->form ? run->form : MM_PER_NODE;
	advice->bytes = mm_max(advice->bytes, run->bytes);
	advice->unit_bytes = advice->form == MM_PER_NODE ?
				     advice->bytes :
				     mm_max(advice->unit_bytes, run->unit_bytes);
}

/*
 * A visitor for mm_select. --mem is the same on every node, so only what lies above the highest
 * node's peak is waste. A borrower counts as having asked for its peak.
 */
static bool add_job(struct mm_job_record *job, const char *step, void *totals)
{
	double hours = (double)mm_sub_sat(job->end_time, job->start_time) / 3600;
	double node_hours = hours * (double)mm_known_or(job->facts.node_count, job->node_count);
	struct waste *total;

	(void)step;
	if (job->end_time == MM_UNKNOWN || job->request_bytes == MM_UNKNOWN)
		return true;
	total = total_for(totals, job);
	total->jobs++;
	total->asked_gib_hours += node_hours * (double)mm_job_held_bytes(job) / MM_GIB;
	total->borrowed_gib_hours += node_hours * (double)job->borrowed_bytes / MM_GIB;
	total->taken_back_jobs += job->taken_back != MM_NOT_TAKEN_BACK;
	total->taken_back_bytes += mm_job_taken_back_bytes(job);
	if (!mm_job_is_inconclusive(job))
		total->wasted_gib_hours +=
			node_hours *
			(double)mm_sub_sat(job->request_bytes,
					   job->peak.likely_bytes[1] + job->advice.file_bytes) /
			MM_GIB;
	cover_run(total, job);
	return true;
}

static bool share_a_row(enum mm_waste_by by, const struct waste *a, const struct waste *b)
{
	if (by == MM_WASTE_BY_NAME)
		return false;
	return by == MM_WASTE_BY_USER ? a->uid == b->uid : strcmp(a->group, b->group) == 0;
}

/* Into the most wasteful, which is returned. */
static struct waste *combine(struct waste **list, size_t count)
{
	qsort(list, count, sizeof(struct waste *), most_wasted_first);
	for (size_t i = 1; i < count; i++) {
		list[0]->jobs += list[i]->jobs;
		list[0]->asked_gib_hours += list[i]->asked_gib_hours;
		list[0]->wasted_gib_hours += list[i]->wasted_gib_hours;
		list[0]->borrowed_gib_hours += list[i]->borrowed_gib_hours;
		list[0]->taken_back_jobs += list[i]->taken_back_jobs;
		list[0]->taken_back_bytes += list[i]->taken_back_bytes;
	}
	return list[0];
}

/* After the last job: leave one total for each group, the most wasteful first. */
static void rank(struct totals *totals)
{
	struct waste **list = totals->list;
	size_t rows = 0;

	if (totals->count == 0)
		return;
	qsort(list, totals->count, sizeof(struct waste *), in_key_order);
	for (size_t first = 0, end = 1; end <= totals->count; end++) {
		if (end < totals->count && share_a_row(totals->by, list[first], list[end]))
			continue;
		list[rows++] = combine(list + first, end - first);
		first = end;
	}
	totals->count = rows;
	qsort(list, rows, sizeof(struct waste *), most_wasted_first);
}

static void release(struct totals *totals)
{
	tdestroy(totals->tree, free);
	free(totals->list);
}

enum column {
	WASTED,
	ASKED,
	JOBS,
	USER,
	NAME,
	ACCOUNT,
	PARTITION,
	SHARE,
	TOP_USER,
	TOP_NAME,
	ADVICE,
	BORROWED,
	TAKEN_BACK
};

static const struct mm_column columns[] = {
	[WASTED] = { "WASTED_GiB_H", "wasted_gib_hours", true, false },
	[ASKED] = { "ASKED_GiB_H", "asked_gib_hours", true, false },
	[JOBS] = { "JOBS", "jobs", true, false },
	[USER] = { "USER", "user", false, false },
	[NAME] = { "NAME", "name", false, false },
	[ACCOUNT] = { "ACCOUNT", "account", false, false },
	[PARTITION] = { "PARTITION", "partition", false, false },
	[SHARE] = { "WASTED%", "wasted_percent", true, false },
	[TOP_USER] = { "TOP_USER", "top_user", false, false },
	[TOP_NAME] = { "TOP_NAME", "top_name", false, false },
	[ADVICE] = { "SUGGEST", "advice_mem_bytes", true, false },
	[BORROWED] = { "BORROWED_GiB_H", "borrowed_gib_hours", true, true },
	[TAKEN_BACK] = { "TAKEN_BACK", "taken_back_jobs", true, true },
};

/* The columns after ADVICE follow in each. Scripts rely on the order, so a new column goes last. */
static const enum column layouts[MM_WASTE_KINDS][8] = {
	[MM_WASTE_BY_USER] = { WASTED, ASKED, JOBS, USER, SHARE, TOP_NAME, ADVICE },
	[MM_WASTE_BY_NAME] = { WASTED, ASKED, JOBS, USER, NAME, SHARE, ADVICE },
	[MM_WASTE_BY_ACCOUNT] = { WASTED, ASKED, JOBS, ACCOUNT, SHARE, TOP_USER, TOP_NAME, ADVICE },
	[MM_WASTE_BY_PARTITION] = { WASTED, ASKED, JOBS, PARTITION, SHARE, TOP_USER, TOP_NAME,
				    ADVICE },
};

static uint64_t wasted_percent(const struct waste *row)
{
	return row->asked_gib_hours > 0 ?
		       (uint64_t)(100 * row->wasted_gib_hours / row->asked_gib_hours + 0.5) :
		       MM_UNKNOWN;
}

static uint64_t advice_bytes(const struct waste *row)
{
	return row->has_conclusive_run ? row->advice.bytes : MM_UNKNOWN;
}

static struct mm_option_text advice_option(const struct waste *row)
{
	return mm_advice_option(row->advice.form,
				row->has_conclusive_run ? row->advice.unit_bytes : MM_UNKNOWN);
}

static void print_json(enum mm_waste_by by, const struct waste *row)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "wasted_gib_hours",
			       json_object_new_double(row->wasted_gib_hours));
	json_object_object_add(object, "asked_gib_hours",
			       json_object_new_double(row->asked_gib_hours));
	mm_json_add_number(object, "jobs", row->jobs);
	mm_json_add_text(object, "user", by <= MM_WASTE_BY_NAME ? mm_user_name(row->uid) : "");
	mm_json_add_text(object, "name", by == MM_WASTE_BY_NAME ? row->name : "");
	mm_json_add_text(object, "account", by == MM_WASTE_BY_ACCOUNT ? row->group : "");
	mm_json_add_text(object, "partition", by == MM_WASTE_BY_PARTITION ? row->group : "");
	mm_json_add_number(object, "wasted_percent", wasted_percent(row));
	mm_json_add_text(object, "top_user", mm_user_name(row->uid));
	mm_json_add_text(object, "top_name", row->name);
	mm_json_add_number(object, "advice_mem_bytes", advice_bytes(row));
	mm_json_add_text(object, "advice_option", advice_option(row).text);
	json_object_object_add(object, "borrowed_gib_hours",
			       json_object_new_double(row->borrowed_gib_hours));
	mm_json_add_number(object, "taken_back_jobs", row->taken_back_jobs);
	mm_json_add_number(object, "taken_back_bytes", row->taken_back_bytes);
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void add_cell(struct mm_table *table, enum column column, const struct waste *row,
		     int digits)
{
	if (column == WASTED || column == ASKED)
		mm_table_decimal(table,
				 column == WASTED ? row->wasted_gib_hours : row->asked_gib_hours,
				 digits);
	else if (column == BORROWED)
		mm_table_decimal(table, row->borrowed_gib_hours, digits);
	else if (column == TAKEN_BACK)
		mm_table_number(table, row->taken_back_jobs);
	else if (column == JOBS || column == SHARE)
		mm_table_number(table, column == JOBS ? row->jobs : wasted_percent(row));
	else if (column == USER || column == TOP_USER)
		mm_table_text(table, mm_user_name(row->uid));
	else if ((column == ACCOUNT || column == PARTITION) && !*row->group && table->scols)
		mm_table_text(table, "(none)");
	else if (column != ADVICE)
		mm_table_text(table, column == NAME || column == TOP_NAME ? row->name : row->group);
	else if (table->scols)
		mm_table_text(table, advice_option(row).text);
	else
		mm_table_number(table, advice_bytes(row));
}

static int print_table(const struct totals *totals, bool as_csv)
{
	enum column layout[MM_COUNT(columns)];
	int digits = totals->count > 0 && totals->list[0]->wasted_gib_hours < 10 ? 4 : 1;
	struct mm_column chosen[MM_COUNT(columns)] = { 0 };
	struct mm_table table;
	size_t count = 0;

	do
		layout[count] = layouts[totals->by][count];
	while (layout[count++] != ADVICE);
	layout[count++] = BORROWED;
	layout[count++] = TAKEN_BACK;
	for (size_t i = 0; i < count; i++)
		chosen[i] = columns[layout[i]];
	table = mm_table_start(chosen, count, as_csv);
	for (size_t i = 0; i < totals->count * count; i++)
		add_cell(&table, layout[i % count], totals->list[i / count], digits);
	return mm_table_finish(&table);
}

static int most_borrowed_first(const void *left, const void *right)
{
	const struct waste *a = *(struct waste *const *)left;
	const struct waste *b = *(struct waste *const *)right;
	int order = (a->borrowed_gib_hours < b->borrowed_gib_hours) -
		    (a->borrowed_gib_hours > b->borrowed_gib_hours);

	return order ? order : by_key(a, b);
}

/* A borrower wastes nothing, so the table has it last. Sorts the rows anew. */
static void print_top_borrowers(struct totals *totals)
{
	if (totals->count > 0)
		qsort(totals->list, totals->count, sizeof(struct waste *), most_borrowed_first);
	for (size_t i = 0; i < mm_min(totals->count, TOP_BORROWERS); i++) {
		const struct waste *row = totals->list[i];
		struct mm_phrase who = { "(none)" };

		if (row->borrowed_gib_hours == 0)
			break;
		if (totals->by <= MM_WASTE_BY_NAME)
			MM_COPY(who.text, mm_user_name(row->uid));
		else if (*row->group)
			MM_COPY(who.text, row->group);
		if (totals->by == MM_WASTE_BY_NAME)
			MM_APPEND(who.text, ", in jobs named '%s'", row->name);
		if (i == 0)
			puts("\nthese borrowed the most, which Slurm does not bill:");
		mm_line(stdout, "  %10.*f GiB-hours: %s", row->borrowed_gib_hours < 10 ? 4 : 1,
			row->borrowed_gib_hours, who.text);
	}
}

int mm_list_waste(const struct mm_selection *selection, enum mm_waste_by by, bool as_csv,
		  bool as_json)
{
	struct totals totals = { .by = by };
	int status = mm_select(selection, add_job, &totals);

	rank(&totals);
	if (totals.count == 0 && status == EXIT_SUCCESS &&
	    (mm_selection_has_job(selection, NULL) ||
	     !mm_hint_at_other_clusters(selection, "such jobs", mm_selection_has_job, NULL)))
		mm_complain(0, "no such finished jobs in %s", selection->site.store.path);
	if (!as_json)
		status |= print_table(&totals, as_csv);
	if (!as_json && !as_csv)
		print_top_borrowers(&totals);
	for (size_t i = 0; as_json && i < totals.count; i++)
		print_json(by, totals.list[i]);
	release(&totals);
	return status;
}
