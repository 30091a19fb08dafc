#include "cli/waste.h"

#include "cli/complain.h"
#include "cli/table.h"
#include "record/fields.h"

#include <stdlib.h>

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
	ADVICE
};

static const struct mm_column columns[] = {
	[WASTED] = { "WASTED_GiB_H", "wasted_gib_hours", true },
	[ASKED] = { "ASKED_GiB_H", "asked_gib_hours", true },
	[JOBS] = { "JOBS", "jobs", true },
	[USER] = { "USER", "user", false },
	[NAME] = { "NAME", "name", false },
	[ACCOUNT] = { "ACCOUNT", "account", false },
	[PARTITION] = { "PARTITION", "partition", false },
	[SHARE] = { "WASTED%", "wasted_percent", true },
	[TOP_USER] = { "TOP_USER", "top_user", false },
	[TOP_NAME] = { "TOP_NAME", "top_name", false },
	[ADVICE] = { "SUGGEST", "advice_mem_bytes", true },
};

/* Each ends with ADVICE. Scripts rely on the order, so a new column goes last. */
static const enum column layouts[MM_WASTE_KINDS][8] = {
	[MM_WASTE_BY_USER] = { WASTED, ASKED, JOBS, USER, SHARE, TOP_NAME, ADVICE },
	[MM_WASTE_BY_NAME] = { WASTED, ASKED, JOBS, USER, NAME, SHARE, ADVICE },
	[MM_WASTE_BY_ACCOUNT] = { WASTED, ASKED, JOBS, ACCOUNT, SHARE, TOP_USER, TOP_NAME, ADVICE },
	[MM_WASTE_BY_PARTITION] = { WASTED, ASKED, JOBS, PARTITION, SHARE, TOP_USER, TOP_NAME,
				    ADVICE },
};

static uint64_t wasted_percent(const struct mm_waste *row)
{
	return row->asked_gib_hours > 0 ?
		       (uint64_t)(100 * row->wasted_gib_hours / row->asked_gib_hours + 0.5) :
		       MM_UNKNOWN;
}

static uint64_t advice_bytes(const struct mm_waste *row)
{
	return row->has_conclusive_run ? row->advice.bytes : MM_UNKNOWN;
}

static struct mm_option_text advice_option(const struct mm_waste *row)
{
	return mm_advice_option(row->advice.form,
				row->has_conclusive_run ? row->advice.unit_bytes : MM_UNKNOWN);
}

static void print_json(enum mm_waste_by by, const struct mm_waste *row)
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
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void add_cell(struct mm_table *table, enum column column, const struct mm_waste *row,
		     int digits)
{
	if (column == WASTED || column == ASKED)
		mm_table_decimal(table,
				 column == WASTED ? row->wasted_gib_hours : row->asked_gib_hours,
				 digits);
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

static int print_table(const struct mm_waste_totals *totals, bool as_csv)
{
	const enum column *layout = layouts[totals->by];
	int digits = totals->count > 0 && totals->list[0]->wasted_gib_hours < 10 ? 4 : 1;
	struct mm_column chosen[MM_COUNT(*layouts)];
	struct mm_table table;
	size_t count = 0;

	do
		chosen[count] = columns[layout[count]];
	while (layout[count++] != ADVICE);
	table = mm_table_start(chosen, count, as_csv);
	for (size_t i = 0; i < totals->count * count; i++)
		add_cell(&table, layout[i % count], totals->list[i / count], digits);
	return mm_table_finish(&table);
}

int mm_list_waste(const struct mm_selection *selection, enum mm_waste_by by, bool as_csv,
		  bool as_json)
{
	struct mm_waste_totals totals = { .by = by };
	int status = mm_select(selection, mm_waste_add, &totals);

	mm_waste_rank(&totals);
	if (totals.count == 0 && status == EXIT_SUCCESS &&
	    (mm_selection_has_job(selection, NULL) ||
	     !mm_hint_at_other_clusters(selection, "such jobs", mm_selection_has_job, NULL)))
		mm_complain(0, "no such finished jobs in %s", selection->site.store.path);
	if (!as_json)
		status |= print_table(&totals, as_csv);
	for (size_t i = 0; as_json && i < totals.count; i++)
		print_json(by, totals.list[i]);
	mm_waste_release(&totals);
	return status;
}
