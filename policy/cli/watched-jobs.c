#include "cli/watched-jobs.h"

#include "base/list.h"
#include "base/notation.h"
#include "base/text.h"
#include "cli/complain.h"
#include "clock.h"
#include "slurm/command.h"
#include "store/live.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A running step is saved every hour, and the file server's clock may differ from ours. */
#define RECENT_SECONDS 7200

#define SEARCH_INTERVAL_MS 10000
#define MAX_FAILED_READS 20
/* More would push the running jobs off the screen. */
#define MAX_STAYING 5

#define SLURM_LIMIT_MS 20000
/* For a longer range, the whole array is asked about. */
#define MAX_LISTED_TASKS 1000
#define QUIET_SECONDS UINT64_C(60)

static int by_key(const void *left, const void *right)
{
	const struct mm_watched_job *a = left;
	const struct mm_watched_job *b = right;

	return a->job_id != b->job_id ? mm_compare(a->job_id, b->job_id) :
					strcmp(a->cluster, b->cluster);
}

static struct mm_watched_job blank_job(struct mm_job_key key)
{
	struct mm_watched_job job = { .uid = key.uid, .job_id = key.job_id };

	MM_COPY(job.cluster, key.cluster);
	return job;
}

static void add_job(struct mm_watched_jobs *jobs, struct mm_job_key key, bool is_named)
{
	struct mm_watched_job *job = MM_PUSH(jobs->list, jobs->count);

	*job = blank_job(key);
	job->is_named = is_named;
}

/* No job has attempts at this point. */
static void sort_unique(struct mm_watched_jobs *jobs)
{
	size_t kept = 0;

	if (jobs->count == 0)
		return;
	qsort(jobs->list, jobs->count, sizeof(*jobs->list), by_key);
	for (size_t i = 1; i < jobs->count; i++) {
		struct mm_watched_job *last = &jobs->list[kept];

		if (by_key(last, &jobs->list[i]) != 0) {
			jobs->list[++kept] = jobs->list[i];
			continue;
		}
		last->is_named |= jobs->list[i].is_named;
		last->stays_shown |= jobs->list[i].stays_shown;
		last->was_running |= jobs->list[i].was_running;
		last->is_over |= jobs->list[i].is_over;
		last->failed_reads += jobs->list[i].failed_reads;
		last->missing_saved_time =
			mm_max(last->missing_saved_time, jobs->list[i].missing_saved_time);
		last->lost_saved_time =
			mm_max(last->lost_saved_time, jobs->list[i].lost_saved_time);
	}
	jobs->count = kept + 1;
}

/* A bare id stands for its whole array too, as it does to squeue. */
static bool is_meant(const struct mm_job_ref *ref, const struct mm_job_facts *facts)
{
	if (ref->kind == MM_REF_COMPONENT)
		return facts->job_id == ref->id + ref->part;
	return (ref->kind == MM_REF_RAW && facts->job_id == ref->id) ||
	       (facts->array_job_id == ref->id && mm_job_ref_has_task(ref, facts->array_task_id));
}

static bool is_wanted(const struct mm_selection *selection, const struct mm_job_facts *facts)
{
	bool is_listed = selection->id_count == 0;
	struct mm_job_ref ref;

	for (size_t i = 0; i < selection->id_count; i++)
		is_listed |= mm_job_ref_parse(selection->ids[i], &ref) && is_meant(&ref, facts);
	return is_listed && mm_clusters_has(&selection->clusters, facts->cluster) &&
	       mm_selection_has_user(selection, facts->uid);
}

struct member_search {
	struct mm_watched_jobs *jobs;
	struct mm_job_key key;
	bool is_named;
};

static void add_member(uint64_t job_id, void *data)
{
	struct member_search *search = data;

	add_job(search->jobs, (struct mm_job_key){ search->key.cluster, search->key.uid, job_id },
		search->is_named);
}

static void search_for_id(struct mm_watched_jobs *jobs, const char *cluster, const char *id)
{
	const struct mm_selection *selection = jobs->selection;
	struct member_search search = { .jobs = jobs };
	size_t count = jobs->count;
	struct mm_job_ref ref;

	mm_job_ref_parse(id, &ref);
	search.key = (struct mm_job_key){ cluster, selection->uid, ref.id };
	search.is_named = ref.part != MM_UNKNOWN;
	if (ref.kind != MM_REF_COMPONENT)
		mm_store_each_member(&selection->site.store, search.key, &ref, add_member, &search,
				     &jobs->error);
	/* One member has the array's own id, and must not stand for the others. */
	search.is_named = jobs->count == count;
	if (ref.kind != MM_REF_MEMBER)
		add_member(ref.id + mm_known_or(ref.part, 0), &search);
}

static void search_cluster(struct mm_watched_jobs *jobs, const char *cluster)
{
	const struct mm_selection *selection = jobs->selection;
	struct mm_catalogue recent = { 0 };

	for (size_t i = 0; i < selection->id_count; i++)
		search_for_id(jobs, cluster, selection->ids[i]);
	if (selection->id_count == 0)
		mm_catalogue_add_cluster(&selection->site.store, cluster, selection->uid,
					 (uint64_t)time(NULL) - RECENT_SECONDS, &recent,
					 &jobs->error);
	for (size_t i = 0; i < recent.count; i++)
		add_job(jobs, recent.entries[i].key, false);
	mm_catalogue_release(&recent);
}

/* The store's list of clusters may have been empty when it was read. */
static void search_store(struct mm_watched_jobs *jobs)
{
	const struct mm_selection *selection = jobs->selection;
	uint64_t began_ms = mm_now_ms();
	struct mm_catalogue stored = { 0 };

	if (began_ms < jobs->next_search_ms)
		return;
	mm_catalogue_read_clusters(&selection->site.store, &stored, &jobs->error);
	for (size_t i = 0; i < stored.cluster_count; i++)
		if (mm_clusters_has(&selection->clusters, stored.clusters[i]))
			search_cluster(jobs, stored.clusters[i]);
	mm_catalogue_release(&stored);
	jobs->next_search_ms = began_ms + mm_max(SEARCH_INTERVAL_MS, 20 * (mm_now_ms() - began_ms));
}

/* Takes ownership of the record. */
static void add_live_record(struct mm_watched_jobs *jobs, struct mm_node_record *record)
{
	const struct mm_watched_job key = blank_job(mm_job_key_of(&record->job));
	struct mm_watched_job *job =
		jobs->count ? bsearch(&key, jobs->list, jobs->count, sizeof(key), by_key) : NULL;

	if (!job) {
		mm_node_record_release(record);
		return;
	}
	job->is_over &= record->end_time != MM_UNKNOWN;
	mm_attempts_add(&job->attempts, record);
}

static void load_job(struct mm_watched_jobs *jobs, struct mm_watched_job *job)
{
	const struct mm_job_key key = { job->cluster, job->uid, job->job_id };
	struct mm_attempts *all = &job->attempts;
	struct mm_error error;

	/* A job that runs only here needs no store, which may be slow. */
	if (all->record_count == 1 && all->records->job.node_count == 1)
		mm_attempts_merge(all);
	else if (mm_store_load(&jobs->selection->site.store, key, MM_TOTALS, all, NULL, &error) < 0)
		jobs->error = error;
	if (all->count > 0 && !mm_selection_has_user(jobs->selection, all->attempts->facts.uid)) {
		mm_attempts_release(all);
		*all = (struct mm_attempts){ 0 };
	}
}

static struct mm_job_record *last_attempt(const struct mm_watched_job *job)
{
	return job->attempts.count ? &job->attempts.attempts[job->attempts.count - 1] : NULL;
}

static void forget_attempts(struct mm_watched_jobs *jobs, struct mm_watched_job *job)
{
	const struct mm_job_record *last = last_attempt(job);

	job->failed_reads = last ? 0 : job->failed_reads + 1;
	if (last) {
		if (job->was_running && last->end_time != MM_UNKNOWN &&
		    last->state != MM_JOB_COMPLETED)
			job->stays_shown |= jobs->staying_count++ < MAX_STAYING;
		job->was_running = last->end_time == MM_UNKNOWN;
		job->is_over = !job->was_running && !mm_job_is_retried(last) &&
			       strcmp(last->ending.stopped_by, MM_REQUEUED) != 0;
	}
	mm_attempts_release(&job->attempts);
	job->attempts = (struct mm_attempts){ 0 };
}

void mm_watched_jobs_refresh(struct mm_watched_jobs *jobs)
{
	struct mm_attempts live = { 0 };

	for (size_t i = 0; i < jobs->count; i++)
		forget_attempts(jobs, &jobs->list[i]);
	search_store(jobs);
	mm_live_load(&live);
	for (size_t i = 0; i < live.record_count; i++)
		if (is_wanted(jobs->selection, &live.records[i].job))
			add_job(jobs, mm_job_key_of(&live.records[i].job), false);
	sort_unique(jobs);
	for (size_t i = 0; i < live.record_count; i++)
		add_live_record(jobs, &live.records[i]);
	free(live.records);
	for (size_t i = 0; i < jobs->count; i++)
		if (!jobs->list[i].is_over || jobs->list[i].is_named || jobs->list[i].stays_shown)
			load_job(jobs, &jobs->list[i]);
}

struct mm_job_record *mm_watched_attempt(const struct mm_watched_job *job)
{
	struct mm_job_record *last = last_attempt(job);

	if (!last || (last->end_time == MM_UNKNOWN && last->saved_time == job->lost_saved_time))
		return NULL;
	return last->end_time == MM_UNKNOWN || job->was_running || job->is_named ||
			       job->stays_shown ?
		       last :
		       NULL;
}

enum mm_id_status mm_watched_status_of(const struct mm_watched_jobs *jobs, const char *id)
{
	enum mm_id_status status = MM_ID_UNKNOWN;
	struct mm_job_ref ref;

	mm_job_ref_parse(id, &ref);
	for (const struct mm_watched_job *job = jobs->list; job < jobs->list + jobs->count; job++) {
		if (job->attempts.count == 0 || !is_meant(&ref, &job->attempts.attempts->facts))
			continue;
		if (mm_watched_attempt(job) || job->lost_saved_time > 0)
			return MM_ID_SHOWN;
		if (job->attempts.attempts->facts.array_job_id == ref.id)
			status = MM_ID_IDLE_ARRAY;
	}
	return status;
}

bool mm_watched_read_has_failed(const struct mm_watched_job *job)
{
	return job->was_running && job->attempts.count == 0 && job->failed_reads < MAX_FAILED_READS;
}

void mm_watched_jobs_release(struct mm_watched_jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		mm_attempts_release(&jobs->list[i].attempts);
	free(jobs->list);
}

/* Begins with a newline, so that each line has one before it. */
static char answer[1 << 20];

static bool run_squeue(const struct mm_selection *selection, const char *format, const char *filter,
		       const char *states)
{
	static const char *const user_filters[] = { "SQUEUE_ACCOUNT", "SQUEUE_LICENSES",
						    "SQUEUE_NAMES",   "SQUEUE_PARTITION",
						    "SQUEUE_QOS",     "SQUEUE_USERS" };
	const char *argv[] = { "squeue", "--noheader", "--all", "--states",
			       states,	 format,       filter,	NULL };

	for (size_t i = 0; i < MM_COUNT(user_filters); i++)
		unsetenv(user_filters[i]);
	answer[0] = '\n';
	mm_slurm_install_export(&selection->slurm);
	return mm_slurm_run(selection->slurm.squeue, argv, SLURM_LIMIT_MS, answer + 1,
			    sizeof(answer) - 1, MM_LOG_ONLY) == 0 &&
	       strlen(answer) < sizeof(answer) - 1;
}

/* Not every version of squeue takes brackets. */
static void add_id(char *ids, size_t size, const char *id)
{
	struct mm_job_ref ref;
	uint64_t task = 0;
	size_t count = 0;

	mm_job_ref_parse(id, &ref);
	while (*ref.tasks && count <= MAX_LISTED_TASKS &&
	       (task = mm_job_ref_next_task(&ref, task)) != MM_UNKNOWN) {
		mm_append(ids, size, "%" PRIu64 "_%" PRIu64 ",", ref.id, task++);
		count++;
	}
	if (count == 0 || count > MAX_LISTED_TASKS)
		mm_append(ids, size, "%.*s,", (int)strcspn(id, ref.part == MM_UNKNOWN ? "_." : "."),
			  id);
}

bool mm_watched_job_is_queued(const struct mm_selection *selection, const char *states)
{
	char ids[32768] = "--jobs=";

	for (size_t i = 0; i < selection->id_count; i++)
		add_id(ids, sizeof(ids), selection->ids[i]);
	ids[strlen(ids) - 1] = '\0';
	return run_squeue(selection, "--format=%U", ids, states) && answer[1] &&
	       mm_selection_has_user(selection, strtoull(answer, NULL, 10));
}

static bool is_quiet(const struct mm_job_record *job)
{
	return job && job->end_time == MM_UNKNOWN &&
	       job->saved_time + QUIET_SECONDS < (uint64_t)time(NULL);
}

static void mark_if_missing(struct mm_watched_jobs *jobs, struct mm_watched_job *watched)
{
	const struct mm_job_record *job = mm_watched_attempt(watched);
	char line[32];

	MM_FORMAT(line, "\n%" PRIu64 "\n", watched->job_id);
	if (!is_quiet(job) || strstr(answer, line))
		return;
	/* The end of a job that has just left may take a minute to show on a file server. */
	if (watched->missing_saved_time != job->saved_time &&
	    (watched->was_running || job->saved_time + RECENT_SECONDS > (uint64_t)time(NULL))) {
		watched->missing_saved_time = job->saved_time;
		return;
	}
	watched->lost_saved_time = job->saved_time;
	jobs->has_lost_job |= watched->is_named;
	if (watched->is_named || watched->was_running)
		mm_complain(0,
			    "job %s no longer runs, but saved no end; its node may have failed. "
			    "mem-model report has its last figures",
			    mm_job_name_of(&job->facts).text);
}

void mm_watched_jobs_mark_lost(struct mm_watched_jobs *jobs)
{
	const struct mm_selection *selection = jobs->selection;
	bool has_quiet_job = false;
	char user[32];

	for (size_t i = 0; i < jobs->count; i++)
		has_quiet_job |= is_quiet(mm_watched_attempt(&jobs->list[i]));
	/* Slurm knows nothing of an archive, or of the store's other clusters. */
	if (!has_quiet_job || selection->is_archive ||
	    (!selection->clusters.list && selection->clusters.stored.cluster_count > 1) ||
	    mm_now_ms() < jobs->next_check_ms)
		return;
	jobs->next_check_ms = mm_now_ms() + QUIET_SECONDS * 1000;
	MM_FORMAT(user, "--user=%" PRIu64, selection->uid);
	if (!run_squeue(selection, "--format=%A", selection->uid == MM_UNKNOWN ? NULL : user,
			"R,S,ST,CG,CF,SI,SO"))
		return;
	for (size_t i = 0; i < jobs->count; i++)
		mark_if_missing(jobs, &jobs->list[i]);
}
