#include "cli/waste-totals.h"

#include "core/list.h"
#include "core/text.h"
#include "record/history-entry.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

const char *const mm_waste_words[MM_WASTE_KINDS] = {
	[MM_WASTE_BY_USER] = "user",
	[MM_WASTE_BY_NAME] = "name",
	[MM_WASTE_BY_ACCOUNT] = "account",
	[MM_WASTE_BY_PARTITION] = "partition",
};

/* By user as well as name: different users' jobs of the same name are unrelated. */
static int by_key(const void *left, const void *right)
{
	const struct mm_waste *a = left;
	const struct mm_waste *b = right;
	int order = strcmp(a->group, b->group);

	if (order == 0)
		order = mm_compare(a->uid, b->uid);
	return order ? order : strcmp(a->name, b->name);
}

static int in_key_order(const void *left, const void *right)
{
	return by_key(*(struct mm_waste *const *)left, *(struct mm_waste *const *)right);
}

static int most_wasted_first(const void *left, const void *right)
{
	const struct mm_waste *a = *(struct mm_waste *const *)left;
	const struct mm_waste *b = *(struct mm_waste *const *)right;
	int order = (a->wasted_gib_hours < b->wasted_gib_hours) -
		    (a->wasted_gib_hours > b->wasted_gib_hours);

	return order ? order : by_key(a, b);
}

static struct mm_waste *total_for(struct mm_waste_totals *totals, const struct mm_job_record *job)
{
	struct mm_waste key = { .uid = job->facts.uid };
	struct mm_waste *const *found;
	struct mm_waste *total;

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
	*MM_PUSH(totals->list, totals->count) = total;
	tsearch(total, &totals->tree, by_key);
	return total;
}

/*
 * Raise the advice to cover this run. One that failed or was cancelled gives only a lower bound. If
 * the runs mix --mem and --mem-per-cpu, the advice is --mem.
 */
static void cover_run(struct mm_waste *total, const struct mm_job_record *job)
{
	bool is_conclusive = mm_run_kind_of(job) != MM_RUN_INCONCLUSIVE;
	const struct mm_job_advice *run = is_conclusive ? &job->advice : &job->least_advice;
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

/* --mem is the same on every node, so only what lies above the highest node's peak is waste. */
bool mm_waste_add(struct mm_job_record *job, const char *step, void *totals)
{
	double hours = (double)mm_sub_sat(job->end_time, job->start_time) / 3600;
	double node_hours = hours * (double)mm_known_or(job->facts.node_count, job->node_count);
	struct mm_waste *total;

	(void)step;
	if (job->end_time == MM_UNKNOWN || job->request_bytes == MM_UNKNOWN)
		return true;
	total = total_for(totals, job);
	total->jobs++;
	total->asked_gib_hours += node_hours * (double)job->request_bytes / MM_GIB;
	if (!mm_job_is_inconclusive(job))
		total->wasted_gib_hours +=
			node_hours *
			(double)mm_sub_sat(job->request_bytes,
					   job->peak.likely_bytes[1] + job->advice.file_bytes) /
			MM_GIB;
	cover_run(total, job);
	return true;
}

static bool share_a_row(enum mm_waste_by by, const struct mm_waste *a, const struct mm_waste *b)
{
	if (by == MM_WASTE_BY_NAME)
		return false;
	return by == MM_WASTE_BY_USER ? a->uid == b->uid : strcmp(a->group, b->group) == 0;
}

/* Into the most wasteful, which is returned. */
static struct mm_waste *combine(struct mm_waste **list, size_t count)
{
	qsort(list, count, sizeof(struct mm_waste *), most_wasted_first);
	for (size_t i = 1; i < count; i++) {
		list[0]->jobs += list[i]->jobs;
		list[0]->asked_gib_hours += list[i]->asked_gib_hours;
		list[0]->wasted_gib_hours += list[i]->wasted_gib_hours;
	}
	return list[0];
}

void mm_waste_rank(struct mm_waste_totals *totals)
{
	struct mm_waste **list = totals->list;
	size_t rows = 0;

	if (totals->count == 0)
		return;
	qsort(list, totals->count, sizeof(struct mm_waste *), in_key_order);
	for (size_t first = 0, end = 1; end <= totals->count; end++) {
		if (end < totals->count && share_a_row(totals->by, list[first], list[end]))
			continue;
		list[rows++] = combine(list + first, end - first);
		first = end;
	}
	totals->count = rows;
	qsort(list, rows, sizeof(struct mm_waste *), most_wasted_first);
}

void mm_waste_release(struct mm_waste_totals *totals)
{
	tdestroy(totals->tree, free);
	free(totals->list);
}
