#include "monitor/check/processes.h"

#include "base/log.h"
#include "base/text.h"
#include "cgroup/limit-readers.h"
#include "clock.h"
#include "host/processes.h"
#include "host/sizers.h"
#include "measure/size-clues.h"
#include "monitor/act/inspect.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "monitor/sample/processes.h"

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
	struct mm_process_info process = { .pid = pid };

	if (!remember(&search->readers, pid))
		return;
	search->is_due = true;
	/* The plugin reads the limit too, and the event comes as its step ends. */
	search->reading_programs +=
		mm_process_read_comm(&process) && strcmp(process.comm, "slurmstepd") != 0;
}

/* Each JVM has options of its own, so it is known by its pid. */
static void add_commands(struct mm_sizer_search *search, const struct mm_per_command *per_command)
{
	for (const struct mm_command_memory *memory = per_command->list;
	     memory < per_command->list + per_command->count; memory++)
		if (memory->process_count > 0)
			search->is_due |=
				remember(&search->commands,
					 mm_command_is_java(memory->name) ?
						 memory->pids[1] :
						 mm_hash_add(MM_EMPTY_HASH, memory->name));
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
	mm_log(MM_LOG_INFO, "'%s' sizes itself (%s), so its peak is no reason to lower its limit",
	       sizer->command, evidence_of(sizer));
}

size_t mm_sizers_count_readers(struct mm_job *job)
{
	struct mm_sizer_search *search = &job->sizer_search;

	if (search->has_started)
		mm_limit_readers_each(search->readers_fd, add_reader, search);
	return search->reading_programs;
}

static const struct mm_scan_kind search_kind = { .purpose = "programs that size themselves",
						 .as_owner = true,
						 .prints = true,
						 .result_size = sizeof(struct mm_sizer),
						 .read = find,
						 .take = take_sizer };

/* Call at each routine tick. True once a process has read a limit, or a new command runs. */
static bool needs_sizer_search(struct mm_job *job)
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

/* Commands and sums come from the same files, so they share a scan. Its tag has their topics. */
struct usage {
	struct mm_per_command_reply commands;
	struct mm_process_sums sums;
};

static struct mm_need_sample sample_of(const struct mm_meter *meter)
{
	uint64_t need_bytes = mm_meter_need_bytes(meter);

	return (struct mm_need_sample){ .time_ms = mm_meter_latest(meter).time_ms,
					.need_bytes = need_bytes,
					.top_bytes = mm_max(meter->unread_top_bytes, need_bytes),
					.faulted_bytes = meter->estimator.last.faulted_bytes };
}

void mm_commands_take_sample(struct mm_state *state)
{
	mm_attribution_add_sample(&state->attribution, sample_of(&state->sample.meter));
	state->sample.meter.unread_top_bytes = 0;
}

/* The commands come first, since they must match the job's total at that moment. */
static bool read_usage(const struct mm_scan *scan, struct mm_processes *processes, void *result)
{
	struct usage *usage = result;

	if (scan->tag & MM_SCAN_COMMANDS &&
	    !mm_per_command_read(scan->argument, processes, &usage->commands))
		return false;
	if (scan->tag & MM_SCAN_SUMS)
		usage->sums = mm_processes_sum(processes);
	return true;
}

static void add_scan(struct mm_state *state, const struct mm_per_command *scan)
{
	struct mm_attribution *attribution = &state->attribution;
	const struct mm_command *top;

	mm_buffers_add(&state->sample.buffers,
		       (struct mm_buffer_point){ scan->time_ms, scan->need_bytes,
						 mm_per_command_untouched_bytes(scan) });
	mm_attribution_add_scan(attribution, scan);
	top = mm_commands_at_peak(attribution->commands, attribution->count,
				  attribution->top_bytes);
	state->sample.peak_command_end_ms =
		top && top->need_bytes == 0 ? mm_command_end_ms(top) : 0;
}

static void take_commands(struct mm_state *state, struct mm_per_command_reply reply)
{
	struct mm_command_schedule *schedule = &state->detectors.scans.commands;

	reply.per_command.began = schedule->began;
	mm_command_scan_has_ended(schedule, &state->attribution, &reply.per_command,
				  reply.walked_bytes);
	add_scan(state, &reply.per_command);
}

static void take_sums(struct mm_state *state, const struct mm_process_sums *sums)
{
	struct mm_address_space *space = &state->address_space;
	struct mm_node_record *record = &state->record;

	state->file_use.resident_bytes =
		mm_max(state->file_use.resident_bytes, sums->mapped_file_bytes);
	space->top_virtual_bytes = mm_max(space->top_virtual_bytes, sums->top_virtual_bytes);
	space->top_resident_bytes = mm_max(space->top_resident_bytes, sums->top_resident_bytes);
	if (sums->address_limit_bytes < MM_KIB * MM_TIB)
		record->ending.address_limit_bytes =
			mm_min(record->ending.address_limit_bytes, sums->address_limit_bytes);
	if (sums->resident_bytes > mm_known_or(record->sums.resident_bytes, 0)) {
		record->sums.resident_bytes = sums->resident_bytes;
		record->sums.process_count = sums->count;
	}
	record->sums.virtual_bytes =
		mm_higher_known(record->sums.virtual_bytes, sums->virtual_bytes);
	/* Where the cgroup has its own figure for huge pages, that one is exact. */
	if (state->sample.meter.estimator.last.hugetlb_bytes == 0 && !record->hugetlb_counted &&
	    sums->hugetlb_bytes > mm_known_or(record->hugetlb_bytes, 0)) {
		record->hugetlb_bytes = sums->hugetlb_bytes;
		record->hugetlb_counted = sums->charges_hugetlb;
	}
}

static void take_usage(const struct mm_scan *scan, const void *result)
{
	struct mm_state *state = scan->job->state;
	const struct usage *usage = result;

	if (usage && scan->tag & MM_SCAN_SUMS)
		take_sums(state, &usage->sums);
	/* It may be the commands that failed, and they now pause, so try the sums again alone. */
	if (!usage && scan->tag == (MM_SCAN_SUMS | MM_SCAN_COMMANDS))
		state->detectors.scans.sums.age_ms = 0;
	if (usage && scan->tag & MM_SCAN_COMMANDS)
		take_commands(state, usage->commands);
	else if (scan->tag & MM_SCAN_COMMANDS)
		mm_command_scan_has_failed(&state->detectors.scans.commands,
					   mm_meter_latest(&state->sample.meter).time_ms);
}

static const struct mm_scan_kind usage_kind = { .purpose = "the memory of each process",
						.result_size = sizeof(struct usage),
						.read = read_usage,
						.take = take_usage };

static void scan_usage(struct mm_job *job, unsigned topics, struct mm_need_sample now)
{
	const struct mm_command_schedule *schedule = &job->state->detectors.scans.commands;
	const struct mm_job_sample *sample = &job->state->sample;
	/* A copy, since the subprocess sees the state change. */
	const struct mm_per_command_request request = {
		.cgroup = sample->limits.path,
		.before = sample->meter.estimator.last,
		.need_bytes = now.need_bytes,
		.origin_ms = sample->meter.origin_ms,
		.is_near_max = &schedule->is_near_max,
		.may_walk_tables =
			mm_walk_is_safe(job->state, mm_min(now.need_bytes, MM_MAX_WALKED_BYTES)) &&
			sample->meter.estimator.rise_bytes < MM_MIB &&
			now.time_ms >= schedule->next_walk_ms,
	};

	mm_scan_start((struct mm_scan){ .kind = &usage_kind,
					.job = job,
					.detail = topics & MM_SCAN_COMMANDS ? MM_READ_COMMANDS :
									      MM_READ_SIZES,
					.argument = &request,
					.tag = topics });
}

/* Most jobs are one process for long stretches, and a subprocess would be most of their cost. */
static bool follow_only_process(struct mm_state *state, struct mm_need_sample now)
{
	struct mm_per_command per_command = state->attribution.last;
	struct mm_process_info process = { .pid = per_command.list->largest_pid };

	if (!mm_command_scan_may_follow(&state->detectors.scans.commands, &state->attribution) ||
	    !mm_process_read_sizes(&process) || !mm_per_command_follow(&per_command, &process, now))
		return false;
	per_command.time_ms = mm_now_ms() - state->sample.meter.origin_ms;
	state->detectors.scans.commands.needless_scans = 0;
	add_scan(state, &per_command);
	return true;
}

static unsigned allowed_topics(struct mm_job *job, bool is_routine)
{
	/* While a worker is stuck, leave the others for warnings, kills and the rare sums. */
	bool may_scan_often = is_routine && !mm_workers_are_stuck(job->workers);
	bool has_step = mm_job_has_running_step(job);
	unsigned topics = 0;

	if (!mm_scan_is_safe(job))
		return 0;
	if (is_routine && needs_sizer_search(job) && may_scan_often && has_step)
		topics |= MM_SCAN_SIZERS;
	if (job->over || mm_scan_is_running(job, &usage_kind))
		return topics;
	if (may_scan_often && !job->state->launch.final_step_has_ended)
		topics |= MM_SCAN_COMMANDS;
	return has_step ? topics | MM_SCAN_SUMS : topics;
}

void mm_check_processes(struct mm_job *job, bool is_routine)
{
	struct mm_state *state = job->state;
	const struct mm_scan_facts facts = {
		.allowed = allowed_topics(job, is_routine),
		.now = sample_of(&state->sample.meter),
		.estimator = &state->sample.meter.estimator,
		.attribution = &state->attribution,
		.limits_virtual_size = state->address_space.request_ratio > 0,
	};
	unsigned due;

	state->detectors.scans.commands.is_near_max = mm_is_near_max(&state->sample);
	due = mm_scans_due(&state->detectors.scans, &facts);
	if (due & MM_SCAN_COMMANDS && follow_only_process(state, facts.now))
		due &= ~(unsigned)MM_SCAN_COMMANDS;
	if (due & (MM_SCAN_COMMANDS | MM_SCAN_SUMS))
		scan_usage(job, due, facts.now);
	if (due & MM_SCAN_SIZERS)
		job->sizer_search.is_due = !mm_scan_start((struct mm_scan){
			.kind = &search_kind, .job = job, .detail = MM_READ_COMMANDS });
}
