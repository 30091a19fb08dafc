#include "cli/waste.h"

#include "cli/complain.h"
#include "cli/table.h"
#include "core/text.h"

#include <json.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Two users' jobs of one name have nothing else in common, so a name is always some user's. */
struct tally {
	uint64_t uid;
	char name[2 * MM_NAME_SIZE];
	uint64_t jobs;
	double asked_gib_hours;
	double wasted_gib_hours;
};

struct ledger {
	enum mm_waste_by by;
	void *tree;
	struct tally **tallies;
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
	const struct tally *a = left;
	const struct tally *b = right;

	return a->uid != b->uid ? mm_compare(a->uid, b->uid) : strcmp(a->name, b->name);
}

static int most_wasted_first(const void *left, const void *right)
{
	const struct tally *a = *(struct tally *const *)left;
	const struct tally *b = *(struct tally *const *)right;
	int order = (a->wasted_gib_hours < b->wasted_gib_hours) -
		    (a->wasted_gib_hours > b->wasted_gib_hours);

	return order ? order : by_key(a, b);
}

static struct tally *tally_for(struct ledger *ledger, const struct mm_job_facts *facts)
{
	struct tally key = { .uid = facts->uid };
	struct tally *const *found;
	struct tally *tally;

	MM_COPY(key.name, ledger->by == MM_WASTE_BY_NAME ? facts->job_name : "");
	found = tfind(&key, &ledger->tree, by_key);
	if (found)
		return *found;
	if (ledger->count == ledger->capacity) {
		void *grown = reallocarray(ledger->tallies, 2 * ledger->capacity + 64,
					   sizeof(struct tally *));

		if (!grown)
			return NULL;
		ledger->tallies = grown;
		ledger->capacity = 2 * ledger->capacity + 64;
	}
	tally = malloc(sizeof(*tally));
	if (!tally)
		return NULL;
	*tally = key;
	ledger->tallies[ledger->count++] = tally;
	return tsearch(tally, &ledger->tree, by_key) ? tally : NULL;
}

/* --mem is the same on every node, so only what lies above the highest node's peak is waste. */
static bool add_job(struct mm_job_record *job, const char *step, void *data)
{
	struct ledger *ledger = data;
	double hours = (double)mm_sub_sat(job->end_time, job->start_time) / 3600;
	double node_hours = hours * (double)mm_known_or(job->facts.node_count, job->node_count);
	struct tally *tally;

	(void)step;
	if (job->end_time == MM_UNKNOWN || job->request_bytes == MM_UNKNOWN)
		return true;
	tally = tally_for(ledger, &job->facts);
	ledger->failed = !tally;
	if (!tally)
		return false;
	tally->jobs++;
	tally->asked_gib_hours += node_hours * (double)job->request_bytes / MM_GIB;
	if (!mm_job_is_inconclusive(job))
		tally->wasted_gib_hours +=
			node_hours *
			(double)mm_sub_sat(job->request_bytes,
					   job->peak.likely_bytes[1] + job->advice.file_bytes) /
			MM_GIB;
	return true;
}

static void print_json(const struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->count; i++) {
		const struct tally *tally = ledger->tallies[i];
		struct json_object *row = json_object_new_object();

		json_object_object_add(row, "wasted_gib_hours",
				       json_object_new_double(tally->wasted_gib_hours));
		json_object_object_add(row, "asked_gib_hours",
				       json_object_new_double(tally->asked_gib_hours));
		json_object_object_add(row, "jobs", json_object_new_uint64(tally->jobs));
		json_object_object_add(row, "user",
				       json_object_new_string(mm_user_name(tally->uid)));
		json_object_object_add(row, "name",
				       *tally->name ? json_object_new_string(tally->name) : NULL);
		puts(json_object_to_json_string_ext(row, JSON_C_TO_STRING_NOSLASHESCAPE));
		json_object_put(row);
	}
}

static int print_table(const struct ledger *ledger, bool as_csv)
{
	bool has_names = ledger->by == MM_WASTE_BY_NAME;
	struct mm_table table = mm_table_start(columns, MM_COUNT(columns) - !has_names, as_csv);
	int digits = ledger->count > 0 && ledger->tallies[0]->wasted_gib_hours < 10 ? 4 : 1;

	for (size_t i = 0; i < ledger->count; i++) {
		const struct tally *tally = ledger->tallies[i];

		mm_table_decimal(&table, tally->wasted_gib_hours, digits);
		mm_table_decimal(&table, tally->asked_gib_hours, digits);
		mm_table_number(&table, tally->jobs);
		mm_table_text(&table, mm_user_name(tally->uid));
		if (has_names)
			mm_table_text(&table, tally->name);
	}
	return mm_table_finish(&table);
}

int mm_list_waste(const struct mm_selection *selection, enum mm_waste_by by, bool as_csv,
		  bool as_json)
{
	struct ledger ledger = { .by = by };
	int status = mm_select(selection, add_job, &ledger);

	if (ledger.count > 0)
		qsort(ledger.tallies, ledger.count, sizeof(struct tally *), most_wasted_first);
	else if (status == EXIT_SUCCESS)
		mm_complain(0, "no such finished jobs in %s", selection->site.store.path);
	if (ledger.failed)
		status = mm_complain(EXIT_FAILURE, "out of memory");
	else if (as_json)
		print_json(&ledger);
	else
		status |= print_table(&ledger, as_csv);
	tdestroy(ledger.tree, free);
	free(ledger.tallies);
	return status;
}
