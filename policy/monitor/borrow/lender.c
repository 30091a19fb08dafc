#include "monitor/borrow/lender.h"

#include "base/text.h"
#include "cgroup/control.h"
#include "cgroup/file.h"
#include "cgroup/node.h"
#include "cgroup/subtree.h"
#include "clock.h"
#include "ipc/address.h"
#include "monitor/act/workers.h"
#include "monitor/borrow/ledger.h"
#include "slurm/call.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* All its CPUs together take longer than this to fill a node's memory. */
#define FILL_MS 4000
#define SHORTEST_WAIT_MS 25
#define LONGEST_WAIT_MS 1000
/* With nothing to spare, a survey follows each such part of the node that is allocated. */
#define STEPS_PER_NODE 500
/* Memory that a stopped job still has after this long, and a second per GiB, will not come free. */
#define FREEING_MS 3000
#define TRIM_LIMIT_MS 10000
/* One worker evicts no more, so that the next trim of borrowers need not wait long. */
#define EVICTION_BATCH_BYTES MM_GIB
#define ASK_LIMIT_MS 30000
#define ASK_AGAIN_MS 60000

/* The three lists run parallel. A job that has no cgroup any more has zeros in the last two. */
struct survey {
	struct mm_node_memory node;
	uint64_t cache_bytes;
	uint64_t mapped_bytes;
	uint64_t jobs_mapped_bytes;
	const char *known_job;
	uint64_t evict_bytes; /* from services */
	size_t count;
	struct mm_ledger_entry *entries;
	struct mm_borrower *borrowers;
	char (*paths)[MM_CGROUP_PATH_SIZE];
};

static void add_job(const char *path, uint64_t cgroup_id, void *data)
{
	struct survey *survey = data;
	struct mm_cgroup_use use;
	uint64_t now_ms = mm_now_ms();

	if (mm_cgroup_use_read(path, &use) < 0)
		return;
	survey->node.used_cache_bytes += use.used_cache_bytes;
	survey->node.jobs_bytes += use.need_bytes + mm_min(use.cache_bytes, use.used_cache_bytes);
	survey->jobs_mapped_bytes += use.mapped_bytes;
	for (size_t i = 0; i < survey->count; i++) {
		const struct mm_ledger_entry *entry = &survey->entries[i];

		if (entry->cgroup_id != cgroup_id ||
		    (entry->taken_back &&
		     now_ms > entry->stopped_ms + FREEING_MS + entry->stopped_bytes / MM_MIB))
			continue;
		MM_COPY(survey->paths[i], path);
		survey->borrowers[i] =
			(struct mm_borrower){ .request_bytes = entry->request_bytes,
					      .need_bytes = use.need_bytes,
					      .shared_bytes = use.shared_bytes,
					      .cache_bytes =
						      mm_sub_sat(use.cache_bytes, use.dirty_bytes),
					      .age_ms = mm_sub_sat(now_ms, entry->began_ms),
					      .nodes = entry->nodes,
					      .is_stopping = entry->taken_back > 0 };
	}
}

static void stop_job(const struct survey *survey, size_t index)
{
	const struct mm_borrower *borrower = &survey->borrowers[index];
	struct mm_error error;

	/* Without the mark, it is still rerun, as a lowered job that has failed. */
	if (mm_ledger_mark(survey->entries[index].name, MM_TAKEN_FOR_NODE, borrower->need_bytes,
			   &error) < 0)
		mm_log(MM_LOG_WARNING, "%s", error.text);
	mm_subtree_kill_steps(survey->paths[index]);
	mm_log(MM_LOG_INFO,
	       "stopped job %" PRIu64 ", which had %s where %s is reserved and loses the least "
	       "work; the node has %s available, of which %s is page cache in use",
	       survey->entries[index].job_id, mm_size_human(borrower->need_bytes).text,
	       mm_size_human(borrower->request_bytes).text,
	       mm_size_human(survey->node.available_bytes).text,
	       mm_size_human(survey->node.used_cache_bytes).text);
}

static void evict_from_service(const char *path, void *data)
{
	uint64_t *left_bytes = data;
	uint64_t bytes = *left_bytes ? mm_min(*left_bytes, mm_cgroup_idle_cache_bytes(path)) : 0;

	if (bytes < MM_MIB)
		return;
	mm_cgroup_reclaim(path, bytes);
	*left_bytes -= bytes;
}

static int trim_caches(const void *argument)
{
	const struct survey *survey = argument;
	uint64_t left_bytes = survey->evict_bytes;

	for (size_t i = 0; i < survey->count; i++)
		if (survey->borrowers[i].trim_bytes > 0)
			mm_cgroup_reclaim(survey->paths[i], survey->borrowers[i].trim_bytes);
	if (left_bytes > 0)
		mm_cgroup_each_service(survey->known_job, evict_from_service, &left_bytes);
	return left_bytes < MM_MIB ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void survey_again(void *context, size_t unused, const struct mm_subprocess *result)
{
	struct mm_job *job = context;

	(void)unused;
	/* The services had too little, so ask them again only when more is borrowed. */
	if (!result)
		job->lender.eviction.evicted_bytes = MM_UNLIMITED;
	job->lender.next_survey_ms = 0;
}

static void act(struct mm_job *job, const struct survey *survey)
{
	static const struct mm_worker_kind trimming = { TRIM_LIMIT_MS, trim_caches, survey_again,
							false };
	uint64_t trim_bytes = 0;

	for (size_t i = 0; i < survey->count; i++) {
		if (survey->borrowers[i].must_stop)
			stop_job(survey, i);
		trim_bytes += survey->borrowers[i].trim_bytes;
	}
	if (trim_bytes + survey->evict_bytes < MM_MIB ||
	    mm_workers_are_busy(job->workers, &trimming) || mm_workers_are_stuck(job->workers) ||
	    !mm_worker_start(job->workers, &trimming, survey, job, 0))
		return;
	job->lender.eviction.evicted_bytes += survey->evict_bytes;
	mm_log(MM_LOG_DEBUG, "trimming page cache: %s of borrowers', and up to %s of services'",
	       mm_size_human(trim_bytes).text, mm_size_human(survey->evict_bytes).text);
}

static uint64_t page_bytes(void)
{
	return (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t meminfo_bytes(const char *text, const char *key)
{
	return mm_file_key(text, key) * MM_KIB;
}

static bool read_meminfo(struct survey *survey)
{
	char text[4096];

	if (mm_file_read_at(AT_FDCWD, "/proc/meminfo", text, sizeof(text)) < 0) {
		mm_log(MM_LOG_DEBUG, "cannot read /proc/meminfo: %m");
		return false;
	}
	survey->node.total_bytes = mm_max(meminfo_bytes(text, "MemTotal:"), 1);
	survey->node.free_bytes = meminfo_bytes(text, "MemFree:");
	survey->node.available_bytes = meminfo_bytes(text, "MemAvailable:");
	survey->cache_bytes =
		meminfo_bytes(text, "Active(file):") + meminfo_bytes(text, "Inactive(file):");
	survey->mapped_bytes = meminfo_bytes(text, "Mapped:");
	return true;
}

/* MemAvailable lacks the free pages that each CPU keeps: from Linux 6.7, up to an eighth of all. */
static uint64_t per_cpu_free_bytes(void)
{
	FILE *zones = fopen("/proc/zoneinfo", "re");
	uint64_t pages = 0;
	char line[128];

	if (!zones)
		return 0;
	while (fgets(line, sizeof(line), zones))
		pages += mm_file_key(line + strspn(line, " "), "count:");
	fclose(zones);
	return pages * page_bytes();
}

static uint64_t plan(struct survey *survey)
{
	uint64_t spare_bytes;

	survey->node.used_cache_bytes +=
		mm_sub_sat(survey->mapped_bytes, survey->jobs_mapped_bytes);
	spare_bytes = mm_lending_plan(&survey->node, survey->borrowers, survey->count);
	if (spare_bytes > 0)
		return spare_bytes;
	survey->node.available_bytes += per_cpu_free_bytes();
	return mm_lending_plan(&survey->node, survey->borrowers, survey->count);
}

/* Returns how much may be allocated before the next survey. */
static uint64_t survey_jobs(struct mm_job *job, struct survey *survey)
{
	struct mm_eviction *eviction = &job->lender.eviction;
	uint64_t spare_bytes = 0;

	survey->known_job = job->state->sample.limits.path;
	survey->entries = mm_ledger_list(&survey->count);
	survey->borrowers = calloc(survey->count + 1, sizeof(*survey->borrowers));
	survey->paths = calloc(survey->count + 1, sizeof(*survey->paths));
	if (survey->borrowers && survey->paths) {
		mm_cgroup_each_job(survey->known_job, add_job, survey);
		/* After the jobs, or what a stopped one frees in between would count nowhere. */
		read_meminfo(survey);
		spare_bytes = plan(survey);
		mm_lending_plan_eviction(&survey->node, survey->borrowers, survey->count, eviction);
		if (eviction->evict_bytes >= survey->node.total_bytes / STEPS_PER_NODE)
			survey->evict_bytes = mm_min(eviction->evict_bytes, EVICTION_BATCH_BYTES);
		spare_bytes = mm_min(spare_bytes, eviction->lasts_bytes);
		act(job, survey);
	}
	free(survey->entries);
	free(survey->borrowers);
	free(survey->paths);
	return spare_bytes;
}

/* What the node can lend from its free pages alone. That takes no reading of jobs. */
static uint64_t surely_spare_bytes(const struct survey *survey)
{
	struct mm_node_memory node = survey->node;

	node.available_bytes = mm_min(node.available_bytes, node.free_bytes + survey->cache_bytes);
	node.used_cache_bytes = survey->cache_bytes;
	return node.jobs_max_bytes == MM_UNLIMITED ? mm_lending_plan(&node, NULL, 0) : 0;
}

static void survey_node(struct mm_job *job)
{
	struct mm_lender *lender = &job->lender;
	struct survey survey = { .node.jobs_max_bytes = lender->jobs_max_bytes ?
								lender->jobs_max_bytes :
								MM_UNLIMITED };

	if (!read_meminfo(&survey))
		return;
	lender->total_bytes = survey.node.total_bytes;
	lender->spare_bytes = surely_spare_bytes(&survey);
	if (lender->spare_bytes < lender->total_bytes / FILL_MS * MM_SLOW_TICK_MS)
		lender->spare_bytes = survey_jobs(job, &survey);
}

/* All that the kernel has handed out since it booted, freed or not. 0 if that is not known. */
static uint64_t allocated_bytes(void)
{
	static const char *const keys[] = { "pgalloc_dma", "pgalloc_dma32", "pgalloc_normal",
					    "pgalloc_movable" };
	uint64_t pages = 0;
	char text[8192] = "";

	mm_file_read_at(AT_FDCWD, "/proc/vmstat", text, sizeof(text));
	for (size_t i = 0; i < MM_COUNT(keys); i++)
		pages += mm_file_key(text, keys[i]);
	return pages * page_bytes();
}

/*
 * A survey costs more with each job. Idle memory falls by no more than is allocated, which is cheap
 * to read, so the next survey can wait for that. Returns the wait until the next look.
 */
static uint64_t look(struct mm_job *job, uint64_t now_ms)
{
	struct mm_lender *lender = &job->lender;
	uint64_t bytes = allocated_bytes();
	uint64_t gone_bytes = bytes - lender->allocated_bytes;

	if (bytes == 0 || now_ms >= lender->next_survey_ms ||
	    gone_bytes >= mm_max(lender->spare_bytes, lender->total_bytes / STEPS_PER_NODE)) {
		lender->next_survey_ms = now_ms + LONGEST_WAIT_MS;
		lender->allocated_bytes = bytes;
		gone_bytes = 0;
		survey_node(job);
	}
	return mm_max(mm_min(mm_scale_down(FILL_MS, mm_sub_sat(lender->spare_bytes, gone_bytes),
					   mm_max(lender->total_bytes, 1)),
			     LONGEST_WAIT_MS),
		      SHORTEST_WAIT_MS);
}

static int ask_jobs_max(const void *node)
{
	uint64_t bytes;

	mm_subprocess_die_with_parent();
	return mm_call_jobs_max(node, &bytes) < 0 ? EXIT_FAILURE :
						    mm_subprocess_reply(&bytes, sizeof(bytes));
}

static void take_jobs_max(void *context, size_t unused, const struct mm_subprocess *result)
{
	struct mm_lender *lender = context;

	(void)unused;
	if (!result || !mm_subprocess_read_reply(result, &lender->jobs_max_bytes,
						 sizeof(lender->jobs_max_bytes)))
		mm_log(MM_LOG_WARNING, "slurmctld did not give the node's MemSpecLimit; until it "
				       "does, only the node's real memory limits borrowing");
	lender->next_survey_ms = 0;
}

static bool takes_lock(struct mm_lender *lender)
{
	if (!lender->has_fd) {
		/* A full node evicts all programs' code, and ours must then not wait for a disk. */
		if (mlockall(MCL_CURRENT | MCL_ONFAULT) < 0)
			mm_log(MM_LOG_DEBUG, "cannot lock the monitor in memory: %m");
		lender->lock_fd = open(MM_RUN_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		lender->has_fd = lender->lock_fd >= 0;
	}
	lender->has_lock = lender->has_lock ||
			   (lender->has_fd && flock(lender->lock_fd, LOCK_EX | LOCK_NB) == 0);
	return lender->has_lock;
}

uint64_t mm_lender_work(struct mm_job *job)
{
	static const struct mm_worker_kind asking = { ASK_LIMIT_MS, ask_jobs_max, take_jobs_max,
						      false };
	struct mm_lender *lender = &job->lender;
	uint64_t now_ms = mm_now_ms();

	if (!takes_lock(lender))
		return MM_SLOW_TICK_MS;
	if (lender->jobs_max_bytes == 0 && now_ms >= lender->next_ask_ms &&
	    mm_worker_start(job->workers, &asking, job->state->record.name, lender, 0))
		lender->next_ask_ms = now_ms + ASK_AGAIN_MS;
	if (now_ms >= mm_min(lender->next_look_ms, lender->next_survey_ms))
		lender->next_look_ms = now_ms + look(job, now_ms);
	return lender->next_look_ms - now_ms;
}

void mm_lender_resign(struct mm_lender *lender)
{
	if (lender->has_lock)
		flock(lender->lock_fd, LOCK_UN);
	lender->has_lock = false;
}
