#include "record/attempts.h"

#include "base/list.h"
#include "base/notation.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* How many earlier attempts the advice covers. Each run of a scrontab job is an attempt. */
#define MAX_EARLIER_ATTEMPTS 20

/* Before Slurm 23.02, a provisional one is by the node's own clock. */
static uint64_t confirmed_time(const struct mm_job_facts *facts)
{
	return facts->is_provisional ? MM_UNKNOWN : facts->scheduled_time;
}

/* When the attempt began by the controller's clock, or MM_UNKNOWN. */
static uint64_t slurm_time(const struct mm_job_facts *facts)
{
	return mm_known_or(facts->slurm_start_time, confirmed_time(facts));
}

/* An attempt takes its facts from its first record, so the best informed come first. */
static int rank_of(const struct mm_node_record *record)
{
	if (mm_node_record_is_lead(record))
		return 0;
	if (record->job.slurm_start_time != MM_UNKNOWN)
		return 1;
	return record->job.restart_count != MM_UNKNOWN ? 2 : 3;
}

static int leads_first(const void *left, const void *right)
{
	const struct mm_node_record *a = left;
	const struct mm_node_record *b = right;
	int order = rank_of(a) - rank_of(b);

	return order ? order : mm_compare(a->start_time, b->start_time);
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
	int order = mm_compare(mm_known_or(slurm_time(&a->facts), a->start_time),
			       mm_known_or(slurm_time(&b->facts), b->start_time));

	return order ? order : mm_compare(a->facts.restart_count, b->facts.restart_count);
}

static bool agree(uint64_t a, uint64_t b)
{
	return a != MM_UNKNOWN && a == b;
}

static bool disagree(uint64_t a, uint64_t b)
{
	return a != MM_UNKNOWN && b != MM_UNKNOWN && a != b;
}

enum match { OTHER_ATTEMPT, UNDECIDED, SAME_ATTEMPT };

/* Compare by what Slurm said, which no node's clock affects. */
static enum match match_of(const struct mm_job_facts *a, const struct mm_job_facts *b)
{
	if (a->uid != b->uid || strcmp(a->cluster, b->cluster) != 0 ||
	    disagree(a->restart_count, b->restart_count))
		return OTHER_ATTEMPT;
	if (agree(slurm_time(a), slurm_time(b)) || agree(confirmed_time(a), confirmed_time(b)))
		return SAME_ATTEMPT;
	/* The two kinds of time may differ: Slurm moves a job's start if its nodes had to boot. */
	return disagree(a->slurm_start_time, b->slurm_start_time) ||
			       disagree(confirmed_time(a), confirmed_time(b)) ?
		       OTHER_ATTEMPT :
		       UNDECIDED;
}

/* Seconds by which the record began outside the attempt. */
static uint64_t distance(const struct mm_job_record *attempt, const struct mm_node_record *record)
{
	uint64_t began = mm_min(slurm_time(&attempt->facts), attempt->start_time);

	return mm_sub_sat(began, record->start_time) +
	       mm_sub_sat(record->start_time, attempt->end_time);
}

/* The attempt that Slurm's facts name, or else the one that ran at that time; or NULL. */
static struct mm_job_record *attempt_for(struct mm_attempts *all,
					 const struct mm_node_record *record)
{
	struct mm_job_record *nearest = NULL;
	uint64_t least = MM_CLOCK_SKEW_SECONDS;

	for (struct mm_job_record *job = all->attempts; job < all->attempts + all->count; job++) {
		enum match match = match_of(&job->facts, &record->job);

		if (match == SAME_ATTEMPT)
			return job;
		if (match == UNDECIDED && distance(job, record) <= least) {
			least = distance(job, record);
			nearest = job;
		}
	}
	return nearest;
}

static const struct mm_node_record *record_of(const struct mm_job_record *job, const char *node)
{
	for (size_t i = 0; i < job->node_count; i++)
		if (strcmp(job->nodes[i].name, node) == 0)
			return &job->nodes[i];
	return NULL;
}

/* Sets *wanted to NULL if this is the name. */
static void cross_off(const char *name, void *wanted)
{
	const char **node = wanted;

	if (*node && strcmp(*node, name) == 0)
		*node = NULL;
}

/* Whether the attempt may have run on the record's node, and has no record from there. */
static bool lacks(const struct mm_job_record *job, const struct mm_node_record *record)
{
	const char *node = record->name;
	const char *list = job->nodes ? job->nodes->node_list : NULL;

	if (match_of(&job->facts, &record->job) == OTHER_ATTEMPT || record_of(job, node))
		return false;
	if (list && mm_hostlist_each(list, cross_off, &node))
		return !node;
	return job->node_count < mm_known_or(job->facts.node_count, 0);
}

/* Whether the record began while the attempt ran, by the clock of its own node. */
static bool continues(const struct mm_job_record *job, const struct mm_node_record *record)
{
	const struct mm_node_record *first = record_of(job, record->name);
	uint64_t seconds;

	if (!first || match_of(&job->facts, &record->job) == OTHER_ATTEMPT)
		return false;
	seconds = mm_sub_sat(mm_known_or(job->end_time, job->saved_time), job->start_time);
	return record->start_time >= first->start_time &&
	       record->start_time - first->start_time <= seconds + MM_CLOCK_SKEW_SECONDS;
}

/*
 * For a record whose clock fits no attempt: one that lacks its node, or NULL. If the node has a
 * record for each such attempt, they pair off in order. Otherwise the nearest in time is taken.
 */
static struct mm_job_record *attempt_despite_clock(struct mm_attempts *all,
						   const struct mm_node_record *record)
{
	struct mm_job_record *oldest = NULL;
	struct mm_job_record *nearest = NULL;
	struct mm_job_record *continued = NULL;
	size_t gaps = 0;
	size_t unplaced = 0;

	for (struct mm_job_record *job = all->attempts; job < all->attempts + all->count; job++) {
		if (continues(job, record))
			continued = job;
		if (!lacks(job, record))
			continue;
		gaps++;
		if (!oldest || oldest_first(job, oldest) < 0)
			oldest = job;
		if (!nearest || distance(job, record) < distance(nearest, record))
			nearest = job;
	}
	if (gaps == 0)
		return continued;
	for (size_t i = 0; i < all->record_count; i++)
		unplaced += strcmp(all->records[i].name, record->name) == 0;
	return unplaced >= gaps ? oldest : nearest;
}

/* A record's commands, timelines and sums belong together, since they share its clock. */
static void take_details(struct mm_node_record *into, struct mm_node_record *later)
{
	char *source = into->source;

	into->source = later->source;
	later->source = source;
	into->sums = later->sums;
	into->peak_elapsed_ms = later->peak_elapsed_ms;
	for (into->trace_count = 0; into->trace_count < later->trace_count; into->trace_count++)
		into->traces[into->trace_count] = later->traces[into->trace_count];
	for (into->command_count = 0; into->command_count < later->command_count;
	     into->command_count++)
		into->commands[into->command_count] = later->commands[into->command_count];
}

static void merge_profiles(struct mm_node_record *into, struct mm_node_record *later)
{
	struct mm_profiles *kept = later->profiles;
	struct mm_profiles *earlier = into->profiles;
	struct mm_profiles *lower = later->peak.bytes > into->peak.bytes ? earlier : kept;

	for (size_t i = 0; lower && i < lower->count; i++)
		lower->list[i].is_at_peak = false;
	if (!kept)
		return;
	for (size_t i = 0; earlier && i < earlier->count; i++)
		mm_profiles_keep(kept, &earlier->list[i]);
	kept->have_gap |= earlier && earlier->have_gap;
	into->profiles = kept;
	later->profiles = earlier;
}

/* Keep the details of the record with the higher peak, and the larger cache of the two. */
static void merge_peak(struct mm_node_record *into, struct mm_node_record *later)
{
	uint64_t cache_bytes = mm_max(into->peak.cache_bytes, later->peak.cache_bytes);

	if (later->peak.bytes > into->peak.bytes) {
		take_details(into, later);
		into->details_start_time = later->start_time;
	} else {
		into->details_start_time = mm_max(into->details_start_time, into->start_time);
		mm_commands_add_later(
			into->commands, &into->command_count, later->commands, later->command_count,
			1000 * mm_sub_sat(later->start_time, into->details_start_time));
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
	merge_profiles(into, later);
	merge_peak(into, later);
	drop_leftovers(into);
	into->signalled |= later->signalled;
	into->stopped |= later->stopped;
	into->loan_bytes = mm_max(into->loan_bytes, later->loan_bytes);
	if (*later->taken_back)
		MM_COPY(into->taken_back, later->taken_back);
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
	mm_sizer_add(&into->sizer, later->sizer.source, later->sizer.command);
	mm_ending_merge(&into->ending, &later->ending);
	into->outgrew_share |= later->outgrew_share;
	into->least_request_bytes =
		mm_higher_known(into->least_request_bytes, later->least_request_bytes);
	into->hugetlb_bytes = mm_higher_known(into->hugetlb_bytes, later->hugetlb_bytes);
	into->hugetlb_counted |= later->hugetlb_counted;
	into->kills_at_high |= later->kills_at_high;
	into->rereads |= later->rereads;
	into->current = later->current;
	into->is_live = later->is_live;
	into->end_time = later->end_time;
	into->saved_time = later->saved_time;
	into->oom_kills += later->oom_kills;
	into->ran_out |= later->ran_out;
	into->failed |= later->failed;
	into->settled &= later->settled;
	into->has_session = later->has_session;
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

int mm_attempts_add(struct mm_attempts *all, struct mm_node_record *record)
{
	struct mm_node_record *added = MM_PUSH(all->records, all->record_count);

	if (!added) {
		mm_node_record_release(record);
		return -1;
	}
	*added = *record;
	return 0;
}

/* Move the record into the attempt, or into a new one if that is NULL. */
static int place(struct mm_attempts *all, struct mm_job_record *job, struct mm_node_record *record)
{
	bool is_new = !job;
	struct mm_node_record *added;

	if (is_new) {
		job = &all->attempts[all->count];
		*job = (struct mm_job_record){ .facts = record->job,
					       .start_time = record->start_time,
					       .end_time = record->end_time,
					       .saved_time = record->saved_time };
	}
	added = MM_PUSH(job->nodes, job->node_count);
	if (!added)
		return -1;
	*added = *record;
	all->count += is_new;
	if (mm_node_record_is_lead(record))
		job->end_time = mm_max(job->end_time, record->end_time);
	*record = mm_node_record_blank();
	return 0;
}

/* Records that fit no attempt go last, when it is known which nodes each attempt lacks. */
static int place_records(struct mm_attempts *all)
{
	size_t count = all->record_count;

	qsort(all->records, count, sizeof(*all->records), leads_first);
	all->record_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct mm_node_record record = all->records[i];
		struct mm_job_record *job = attempt_for(all, &record);

		if ((!job && slurm_time(&record.job) == MM_UNKNOWN) || place(all, job, &record) < 0)
			all->records[all->record_count++] = record;
	}
	for (size_t i = 0; i < all->record_count; i++) {
		struct mm_node_record *record = &all->records[i];
		struct mm_job_record *job = attempt_for(all, record);

		if (place(all, job ? job : attempt_despite_clock(all, record), record) < 0)
			return -1;
	}
	return 0;
}

int mm_attempts_merge(struct mm_attempts *all)
{
	if (all->record_count == 0)
		return 0;
	all->attempts = calloc(all->record_count, sizeof(*all->attempts));
	if (!all->attempts || place_records(all) < 0)
		return -1;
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

/* A rerun that has not saved yet must not be judged by the attempt before it. */
static bool covers(const struct mm_node_record *record, uint64_t time)
{
	return record->start_time == time ||
	       (record->start_time < time &&
		time <= mm_known_or(record->end_time, record->saved_time));
}

struct mm_job_record *mm_attempt_on(const struct mm_attempts *attempts, const char *node,
				    uint64_t time)
{
	struct mm_job_record *found = NULL;
	uint64_t latest = 0;

	/* The node's clock may have gone back between two attempts. */
	for (size_t i = 0; i < attempts->count; i++) {
		const struct mm_node_record *record = record_of(&attempts->attempts[i], node);

		if (record && covers(record, time) && record->start_time >= latest) {
			latest = record->start_time;
			found = &attempts->attempts[i];
		}
	}
	return found;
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
