#include "cli/waste.h"

#include "cli/complain.h"
#include "cli/table.h"
#include "core/text.h"

#include <json.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Keyed by user as well as name: different users' jobs of the same name are unrelated. */
struct total {
	uint64_t uid;
	char name[2 * MM_NAME_SIZE];
	uint64_t jobs;
	double asked_gib_hours;
	double wasted_gib_hours;
};

struct waste_table {
	enum mm_waste_by by;
	void *tree;
	struct total **totals;
	size_t count;
	size_t capacity;
	bool failed;
};

static const struct mm_column columns[] = {
	{ "WASTED_GiB_H", "wasted_gib_hours", true },
	{ "ASKED_GiB_H", "asked_gib_hours", true },
	{ "JOBS", "jobs", true },
	{ "USER", "user", false },
	{ "NAME", "name", false },
};

static int by_key(const void *left, const void *right)
{
	const struct total *a = left;
	const struct total *b = right;

	return a->uid != b->uid ? mm_compare(a->uid, b->uid) : strcmp(a->name, b->name);
}

static int most_wasted_first(const void *left, const void *right)
{
	const struct total *a = *(struct total *const *)left;
	const struct total *b = *(struct total *const *)right;
	int order = (a->wasted_gib_hours < b->wasted_gib_hours) -
		    (a->wasted_gib_hours > b->wasted_gib_hours);

	return order ? order : by_key(a, b);
}

static struct total *total_for(struct waste_table *waste_table, const struct mm_job_facts *facts)
{
	struct total key = { .uid = facts->uid };
	struct total *const *found;
	struct total *total;

	MM_COPY(key.name, waste_table->by == MM_WASTE_BY_NAME ? facts->job_name : "");
	found = tfind(&key, &waste_table->tree, by_key);
	if (found)
		return *found;
	if (waste_table->count == waste_table->capacity) {
		void *grown = reallocarray(waste_table->totals, 2 * waste_table->capacity + 64,
					   sizeof(struct total *));

		if (!grown)
			return NULL;
		waste_table->totals = grown;
		waste_table->capacity = 2 * waste_table->capacity + 64;
	}
	total = malloc(sizeof(*total));
	if (!total)
		return NULL;
	*total = key;
	waste_table->totals[waste_table->count++] = total;
	return tsearch(total, &waste_table->tree, by_key) ? total : NULL;
}

/* --mem is the same on every node, so only what lies above the highest node's peak is waste. */
static bool add_job(struct mm_job_record *job, const char *step, void *data)
{
	struct waste_table *waste_table = data;
	double hours = (double)mm_sub_sat(job->end_time, job->start_time) / 3600;
	double node_hours = hours * (double)mm_known_or(job->facts.node_count, job->node_count);
	struct total *total;

	(void)step;
	if (job->end_time == MM_UNKNOWN || job->request_bytes == MM_UNKNOWN)
		return true;
	total = total_for(waste_table, &job->facts);
	waste_table->failed = !total;
	if (!total)
		return false;
	total->jobs++;
	total->asked_gib_hours += node_hours * (double)job->request_bytes / MM_GIB;
	if (!mm_job_is_inconclusive(job))
		total->wasted_gib_hours +=
			node_hours *
			(double)mm_sub_sat(job->request_bytes,
					   job->peak.likely_bytes[1] + job->advice.file_bytes) /
			MM_GIB;
	return true;
}

static void print_json(const struct waste_table *waste_table)
{
	for (size_t i = 0; i < waste_table->count; i++) {
		const struct total *total = waste_table->totals[i];
		struct json_object *row = json_object_new_object();

		json_object_object_add(row, "wasted_gib_hours",
				       json_object_new_double(total->wasted_gib_hours));
		json_object_object_add(row, "asked_gib_hours",
				       json_object_new_double(total->asked_gib_hours));
		json_object_object_add(row, "jobs", json_object_new_uint64(total->jobs));
		json_object_object_add(row, "user",
				       json_object_new_string(mm_user_name(total->uid)));
		json_object_object_add(row, "name",
				       *total->name ? json_object_new_string(total->name) : NULL);
		puts(json_object_to_json_string_ext(row, JSON_C_TO_STRING_NOSLASHESCAPE));
		json_object_put(row);
	}
}

static int print_table(const struct waste_table *waste_table, bool as_csv)
{
	bool has_names = waste_table->by == MM_WASTE_BY_NAME;
	struct mm_table table = mm_table_start(columns, MM_COUNT(columns) - !has_names, as_csv);
	int digits =
		waste_table->count > 0 && waste_table->totals[0]->wasted_gib_hours < 10 ? 4 : 1;

	for (size_t i = 0; i < waste_table->count; i++) {
		const struct total *total = waste_table->totals[i];

		mm_table_decimal(&table, total->wasted_gib_hours, digits);
		mm_table_decimal(&table, total->asked_gib_hours, digits);
		mm_table_number(&table, total->jobs);
		mm_table_text(&table, mm_user_name(total->uid));
		if (has_names)
			mm_table_text(&table, total->name);
	}
	return mm_table_finish(&table);
}

int mm_list_waste(const struct mm_selection *selection, enum mm_waste_by by, bool as_csv,
		  bool as_json)
{
	struct waste_table waste_table = { .by = by };
	int status = mm_select(selection, add_job, &waste_table);

	if (waste_table.count > 0)
		qsort(waste_table.totals, waste_table.count, sizeof(struct total *),
		      most_wasted_first);
	else if (status == EXIT_SUCCESS &&
		 (mm_selection_has_job(selection, NULL) ||
		  !mm_hint_at_other_clusters(selection, "such jobs", mm_selection_has_job, NULL)))
		mm_complain(0, "no such finished jobs in %s", selection->site.store.path);
	if (waste_table.failed)
		status = mm_complain(EXIT_FAILURE, "out of memory");
	else if (as_json)
		print_json(&waste_table);
	else
		status |= print_table(&waste_table, as_csv);
	tdestroy(waste_table.tree, free);
	free(waste_table.totals);
	return status;
}
