#include "record/attempts.h"

#include <stdlib.h>
#include <string.h>

/* How far a node's clock may be from the lead node's. */
#define CLOCK_SKEW_SECONDS 60
/* How many earlier attempts the advice covers. Each run of a scrontab job is an attempt. */
#define MAX_EARLIER_ATTEMPTS 20

static int leads_first(const void *left, const void *right)
{
	const struct mm_node_record *a = left;
	const struct mm_node_record *b = right;

	return mm_node_record_is_lead(a) != mm_node_record_is_lead(b) ?
		       mm_node_record_is_lead(b) - mm_node_record_is_lead(a) :
		       mm_compare(a->start_time, b->start_time);
}

static int by_name_then_age(const void *left, const void *right)
{
	const struct mm_node_record *a = left;
	const struct mm_node_record *b = right;
	int order = strcmp(a->name, b->name);

	if (order == 0)
		order = mm_compare(a->start_time, b->start_time);
	return order ? order : mm_compare(a->cgroup_id, b->cgroup_id);
}

static int highest_peak_first(const void *left, const void *right)
{
	const struct mm_node_record *a = left;
	const struct mm_node_record *b = right;
	int order = mm_compare(b->peak.bytes, a->peak.bytes);

	return order ? order : strcmp(a->name, b->name);
}

static int oldest_first(const void *left, const void *right)
{
	const struct mm_job_record *a = left;
	const struct mm_job_record *b = right;

	return mm_compare(a->start_time, b->start_time);
}

/* Seconds by which the record began outside the attempt; MM_UNKNOWN if it cannot belong to it. */
static uint64_t distance(const struct mm_job_record *attempt, const struct mm_node_record *record)
{
	const struct mm_job_facts *known = &attempt->facts;
	uint64_t began = mm_known_or(known->scheduled_time, attempt->start_time);

	if (known->uid != record->job.uid || strcmp(known->cluster, record->job.cluster) != 0)
		return MM_UNKNOWN;
	if (mm_node_record_is_lead(record))
		return known->scheduled_time == record->job.scheduled_time &&
				       known->restart_count == record->job.restart_count ?
			       0 :
			       MM_UNKNOWN;
	return mm_sub_sat(began, record->start_time) +
	       mm_sub_sat(record->start_time, attempt->end_time);
}

static struct mm_job_record *attempt_for(struct mm_attempts *all,
					 const struct mm_node_record *record)
{
	struct mm_job_record *nearest = NULL;
	uint64_t least = CLOCK_SKEW_SECONDS;

	for (size_t i = 0; i < all->count; i++) {
		uint64_t seconds = distance(&all->attempts[i], record);

		if (seconds <= least) {
			least = seconds;
			nearest = &all->attempts[i];
		}
	}
	if (nearest)
		return nearest;
	all->attempts[all->count] = (struct mm_job_record){ .facts = record->job,
							    .start_time = record->start_time,
							    .end_time = record->end_time };
	return &all->attempts[all->count++];
}

/* Keep the details of the record with the higher peak, and the larger cache of the two. */
static void merge_peak(struct mm_node_record *into, struct mm_node_record *later)
{
	uint64_t cache_bytes = mm_max(into->peak.cache_bytes, later->peak.cache_bytes);

	if (later->peak.bytes > into->peak.bytes) {
		char *source = into->source;

		into->source = later->source;
		later->source = source;
		into->trace_count = 0;
		into->sums = later->sums;
	}
	mm_peak_combine(&into->peak, &later->peak);
	into->peak.cache_bytes = cache_bytes;
}

/* A later step may have cleared up what an earlier one left. */
static void drop_leftovers(struct mm_node_record *record)
{
	size_t kept = 0;

	for (size_t i = 0; i < record->finding_count; i++)
		if (!mm_finding_is(&record->findings[i], MM_LEFTOVER_SHM))
			record->findings[kept++] = record->findings[i];
	record->finding_count = kept;
}

/* Without PrologFlags=Contain a node gets a new job cgroup, and so a new record, for each step. */
static int merge_node_records(struct mm_node_record *into, struct mm_node_record *later)
{
	if (mm_node_record_reserve(into) < 0)
		return -1;
	if (mm_node_record_is_lead(later))
		into->job = later->job;
	if (!into->node_list) {
		into->node_list = later->node_list;
		later->node_list = NULL;
	}
	if (!into->submission) {
		into->submission = later->submission;
		later->submission = NULL;
	}
	merge_peak(into, later);
	drop_leftovers(into);
	into->signalled |= later->signalled;
	into->node_oom_kills =
		mm_known_or(into->node_oom_kills, 0) + mm_known_or(later->node_oom_kills, 0);
	into->files_bytes = mm_higher_known(into->files_bytes, later->files_bytes);
	into->reused_file_bytes =
		mm_higher_known(into->reused_file_bytes, later->reused_file_bytes);
	into->unexplained_read_bytes =
		mm_higher_known(into->unexplained_read_bytes, later->unexplained_read_bytes);
	into->cpus = mm_higher_known(into->cpus, later->cpus);
	into->concurrent_tasks = mm_higher_known(into->concurrent_tasks, later->concurrent_tasks);
	mm_node_record_raise_floor(into, mm_known_or(later->floor_bytes, 0), later->floor_cause);
	mm_ending_merge(&into->ending, &later->ending);
	into->outgrew_share |= later->outgrew_share;
	into->least_request_bytes =
		mm_higher_known(into->least_request_bytes, later->least_request_bytes);
	into->hugetlb_bytes = mm_higher_known(into->hugetlb_bytes, later->hugetlb_bytes);
	into->hugetlb_counted |= later->hugetlb_counted;
	into->rereads |= later->rereads;
	into->end_time = later->end_time;
	into->saved_time = later->saved_time;
	into->oom_kills += later->oom_kills;
	into->ran_out |= later->ran_out;
	into->failed |= later->failed;
	into->settled &= later->settled;
	into->from_start &= later->from_start;
	into->omitted_steps += later->omitted_steps;
	into->omitted_tasks += later->omitted_tasks;
	for (size_t i = 0; i < later->step_count; i++)
		mm_node_record_add_step(into, &later->steps[i]);
	for (size_t i = 0; i < later->task_count; i++)
		mm_node_record_add_task(into, &later->tasks[i]);
	for (size_t i = 0; i < later->finding_count; i++)
		mm_node_record_add_finding(into, &later->findings[i]);
	return 0;
}

static int keep_one_record_per_node(struct mm_job_record *job)
{
	size_t count = job->node_count;
	int result = 0;

	qsort(job->nodes, count, sizeof(*job->nodes), by_name_then_age);
	job->node_count = 1;
	for (size_t i = 1; i < count; i++) {
		struct mm_node_record *last = &job->nodes[job->node_count - 1];

		if (strcmp(last->name, job->nodes[i].name) != 0) {
			job->nodes[job->node_count++] = job->nodes[i];
			continue;
		}
		result |= merge_node_records(last, &job->nodes[i]);
		mm_node_record_release(&job->nodes[i]);
	}
	return result;
}

/* Grow by doubling: the capacity is the count rounded up to a power of two. */
static int append(struct mm_node_record **list, size_t *count, const struct mm_node_record *record)
{
	if ((*count & (*count - 1)) == 0) {
		void *grown = reallocarray(*list, mm_max(*count * 2, 1), sizeof(**list));

		if (!grown)
			return -1;
		*list = grown;
	}
	(*list)[(*count)++] = *record;
	return 0;
}

int mm_attempts_add(struct mm_attempts *all, struct mm_node_record *record)
{
	if (append(&all->records, &all->record_count, record) == 0)
		return 0;
	mm_node_record_release(record);
	return -1;
}

int mm_attempts_merge(struct mm_attempts *all)
{
	if (all->record_count == 0)
		return 0;
	all->attempts = calloc(all->record_count, sizeof(*all->attempts));
	if (!all->attempts)
		return -1;
	qsort(all->records, all->record_count, sizeof(*all->records), leads_first);
	for (size_t i = 0; i < all->record_count; i++) {
		struct mm_job_record *job = attempt_for(all, &all->records[i]);

		if (append(&job->nodes, &job->node_count, &all->records[i]) < 0)
			return -1;
		if (mm_node_record_is_lead(&all->records[i]))
			job->end_time = mm_max(job->end_time, all->records[i].end_time);
		all->records[i] = mm_node_record_blank();
	}
	for (size_t i = 0; i < all->count; i++) {
		struct mm_job_record *job = &all->attempts[i];

		if (!job->nodes || keep_one_record_per_node(job) < 0)
			return -1;
		qsort(job->nodes, job->node_count, sizeof(*job->nodes), highest_peak_first);
		mm_job_total(job);
	}
	qsort(all->attempts, all->count, sizeof(*all->attempts), oldest_first);
	/* Newest first, so that each is given the earlier ones' own figures. */
	for (size_t i = all->count; i-- > 1;)
		for (size_t k = i; k-- > mm_sub_sat(i, MAX_EARLIER_ATTEMPTS);)
			if (!mm_job_cover_earlier(&all->attempts[i], &all->attempts[k]))
				break;
	return 0;
}

struct mm_job_record *mm_attempt_on(const struct mm_attempts *attempts, const char *node,
				    uint64_t time)
{
	for (size_t i = attempts->count; i-- > 0;)
		for (size_t k = 0; k < attempts->attempts[i].node_count; k++)
			if (strcmp(attempts->attempts[i].nodes[k].name, node) == 0 &&
			    attempts->attempts[i].nodes[k].start_time <= time)
				return &attempts->attempts[i];
	return NULL;
}

static void release_records(struct mm_node_record *records, size_t count)
{
	for (size_t i = 0; i < count; i++)
		mm_node_record_release(&records[i]);
	free(records);
}

void mm_attempts_release(struct mm_attempts *all)
{
	for (size_t i = 0; i < all->count; i++)
		release_records(all->attempts[i].nodes, all->attempts[i].node_count);
	free(all->attempts);
	release_records(all->records, all->record_count);
}
