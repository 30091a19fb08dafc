#include "monitor/check/sizers.h"

#include "cgroup/limit-readers.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/size-clues.h"
#include "core/text.h"
#include "host/sizers.h"
#include "monitor/act/inspect.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

void mm_sizers_watch_step(struct mm_job *job, const struct mm_message *start)
{
	struct mm_sizer_search *search = &job->sizer_search;

	if (!search->has_started) {
		search->has_started = true;
		search->readers_fd = mm_limit_readers_open(job->state->record.job.uid);
		/* EMFILE is this job's loss. Other errors mean that no job here has fanotify. */
		if (search->readers_fd < 0)
			mm_log(errno == EMFILE ? MM_LOG_WARNING : MM_LOG_DEBUG,
			       "cannot watch which programs read the memory limit: fanotify: %m");
		mm_limit_readers_watch(search->readers_fd, start->job_cgroup);
	}
	mm_limit_readers_watch(search->readers_fd, start->cgroup);
}

/* Some runtimes read only their own cgroup's limit, and mostly find none. */
void mm_sizers_watch_task(struct mm_job *job, const struct mm_step *step, const char *cgroup)
{
	if (step->sample.task_limit.max_bytes != MM_UNLIMITED)
		mm_limit_readers_watch(job->sizer_search.readers_fd, cgroup);
}

void mm_sizers_unwatch_step(struct mm_job *job, const struct mm_step *step)
{
	const struct mm_step_sample *sample = &step->sample;
	char path[MM_CGROUP_PATH_SIZE];

	mm_limit_readers_unwatch(job->sizer_search.readers_fd, sample->limits.path);
	for (size_t i = 0; sample->task_limit.max_bytes != MM_UNLIMITED && i < sample->known_tasks;
	     i++) {
		MM_FORMAT(path, "%s/task_%" PRIu64, sample->limits.path, sample->tasks[i].number);
		mm_limit_readers_unwatch(job->sizer_search.readers_fd, path);
	}
}

/* Returns whether the key is new. */
static bool remember(struct mm_recent *recent, uint64_t key)
{
	for (size_t i = 0; i < MM_COUNT(recent->keys); i++)
		if (recent->keys[i] == key)
			return false;
	recent->keys[recent->added++ % MM_COUNT(recent->keys)] = key;
	return true;
}

static void add_reader(uint64_t pid, void *data)
{
	struct mm_sizer_search *search = data;

	search->is_due |= remember(&search->readers, pid);
}

/* Each JVM has options of its own, so it is known by its pid. */
static void add_commands(struct mm_sizer_search *search, const struct mm_shares *shares)
{
	for (const struct mm_share *share = shares->list; share < shares->list + shares->count;
	     share++)
		if (share->process_count > 0)
			search->is_due |= remember(&search->commands,
						   mm_command_is_java(share->name) ?
							   share->pids[1] :
							   mm_hash_add(MM_EMPTY_HASH, share->name));
}

static bool find(const struct mm_scan *scan, struct mm_processes *processes, void *result)
{
	const struct mm_recent *readers = &scan->job->sizer_search.readers;
	struct mm_sizer *sizer = result;

	*sizer = mm_sizer_find(processes, readers->keys, MM_COUNT(readers->keys));
	return true;
}

static const char *evidence_of(const struct mm_sizer *sizer)
{
	if (strcmp(sizer->source, MM_SIZED_BY_JAVA) == 0)
		return "it is Java without -Xmx";
	if (strcmp(sizer->source, MM_SIZED_BY_LIMIT) == 0)
		return "it read its memory limit";
	return "its script uses the memory request";
}

static void take_sizer(const struct mm_scan *scan, const void *result)
{
	const struct mm_sizer *sizer = result;
	struct mm_job *job = scan->job;

	if (!sizer || !mm_sizer_add(&job->state->record.sizer, sizer->source, sizer->command))
		return;
	job->needs_save = true;
	mm_log(MM_LOG_INFO, "'%s' sizes itself (%s), so its peak is no reason to lower the request",
	       sizer->command, evidence_of(sizer));
}

static const struct mm_scan_kind search_kind = { .purpose = "programs that size themselves",
						 .as_owner = true,
						 .prints = true,
						 .result_size = sizeof(struct mm_sizer),
						 .read = find,
						 .take = take_sizer };

bool mm_sizers_need_search(struct mm_job *job)
{
	struct mm_sizer_search *search = &job->sizer_search;
	const struct mm_state *state = job->state;
	uint64_t faulted_bytes = state->sample.meter.estimator.last.faulted_bytes;

	/* A program that starts has page faults, so a quiet job costs no system call. */
	if (search->has_started && search->faulted_bytes != faulted_bytes)
		mm_limit_readers_each(search->readers_fd, add_reader, search);
	search->faulted_bytes = faulted_bytes;
	add_commands(search, &state->attribution.last);
	return search->is_due && !mm_sizer_is_final(&state->record.sizer) &&
	       !mm_scan_is_running(job, &search_kind);
}

void mm_sizers_search(struct mm_job *job)
{
	job->sizer_search.is_due = !mm_scan_start(
		(struct mm_scan){ .kind = &search_kind, .job = job, .detail = MM_READ_COMMANDS });
}
