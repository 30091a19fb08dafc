#include "monitor/check/sizers.h"

#include "cgroup/limit-readers.h"
#include "core/hash.h"
#include "core/size-clues.h"
#include "core/text.h"
#include "host/sizers.h"
#include "monitor/act/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT_MS 10000
/* A job may start thousands of JVMs, so searches become rarer with its age. */
#define AGE_PER_PAUSE 32
#define MAX_PAUSE_MS 10000

void mm_sizers_watch_step(struct mm_job *job, const struct mm_message *start)
{
	struct mm_sizer_search *search = &job->sizer_search;

	if (!search->has_started) {
		search->has_started = true;
		search->readers_fd = mm_limit_readers_open(job->state->record.job.uid);
		mm_limit_readers_watch(search->readers_fd, start->job_cgroup);
	}
	MM_COPY(search->groups, start->groups);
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

static int find(const void *argument)
{
	const struct mm_job *job = argument;
	const struct mm_sizer_search *search = &job->sizer_search;
	const struct mm_state *state = job->state;
	struct mm_sizer sizer;

	if (mm_drop_privileges(state->record.job.uid, state->launch.gid, search->groups) < 0)
		return EXIT_FAILURE;
	sizer = mm_sizer_find(state->sample.limits.path, search->readers.keys,
			      MM_COUNT(search->readers.keys));
	return mm_subprocess_reply(&sizer, sizeof(sizer));
}

static void take_result(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct mm_sizer sizer;

	(void)index;
	if (result && mm_subprocess_read_reply(result, &sizer, sizeof(sizer)))
		job->needs_save |=
			mm_sizer_add(&job->state->record.sizer, sizer.source, sizer.command);
}

void mm_check_sizers(struct mm_job *job, uint64_t now_ms)
{
	static const struct mm_worker_kind finding = { LIMIT_MS, find, take_result, true };
	struct mm_sizer_search *search = &job->sizer_search;
	const struct mm_state *state = job->state;
	const struct mm_meter *meter = &state->sample.meter;

	/* A program that starts has page faults, so a quiet job costs no system call. */
	if (search->has_started && search->faulted_bytes != meter->estimator.last.faulted_bytes)
		mm_limit_readers_each(search->readers_fd, add_reader, search);
	search->faulted_bytes = meter->estimator.last.faulted_bytes;
	add_commands(search, &state->attribution.last);
	if (!search->is_due || now_ms < search->next_ms || !mm_job_has_running_step(job) ||
	    mm_sizer_is_final(&state->record.sizer) || mm_workers_are_stuck(job->workers) ||
	    mm_workers_are_busy(job->workers, &finding))
		return;
	search->is_due = !mm_worker_start(job->workers, &finding, job, job, 0);
	search->next_ms =
		now_ms + mm_min(mm_meter_latest(meter).time_ms / AGE_PER_PAUSE, MAX_PAUSE_MS);
}
