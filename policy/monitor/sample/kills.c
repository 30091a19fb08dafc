#include "monitor/sample/kills.h"

#include "base/text.h"
#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define RECORD_SIZE 8192
/* Per call, so that a flood of kernel messages cannot stall the caller. */
#define MAX_RECORDS 20000

/* Reading the log as we go leaves little of it to read at a kill. */
#define LOG_INTERVAL_MS 1000

void mm_kills_open_log(struct mm_kernel_log *log, const char *job_cgroup)
{
	log->reader = (struct mm_kmsg_reader){ .job_cgroup = job_cgroup,
					       .page_bytes = (uint64_t)sysconf(_SC_PAGESIZE) };
	log->fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log->fd >= 0)
		lseek(log->fd, 0, SEEK_END);
}

/* The job's next event, or MM_KMSG_NOTHING at the end of the log. */
static enum mm_kmsg_event next_event(struct mm_kernel_log *log)
{
	char record[RECORD_SIZE];
	enum mm_kmsg_event event = MM_KMSG_NOTHING;

	for (int i = 0; log->fd >= 0 && event == MM_KMSG_NOTHING && i < MAX_RECORDS; i++) {
		ssize_t length = read(log->fd, record, sizeof(record) - 1);

		if (length < 0 && errno == EPIPE) {
			mm_kmsg_note_gap(&log->reader);
			continue;
		}
		if (length <= 0)
			break;
		record[length] = '\0';
		event = mm_kmsg_read(&log->reader, record);
	}
	return event;
}

struct pass {
	struct mm_job_sample *job;
	mm_kill_handler *handle;
	void *data;
};

static void mark_handled(struct mm_job_sample *job, const struct mm_kill *kill, uint64_t count)
{
	job->kills.handled += count;
	if (kill->step)
		kill->step->kills.handled += count;
	if (kill->task)
		kill->task->kills.handled += count;
}

static void report(const struct pass *pass, struct mm_kill kill)
{
	struct mm_limits limits = { 0 };

	kill.has_task_max = kill.limit == MM_BOUND_TASK && kill.task && kill.task->has_cgroup &&
			    mm_reader_limits(kill.task->meter.reader, &limits) == 0;
	kill.task_max_bytes = limits.max_bytes;
	pass->handle(&kill, pass->data);
	mark_handled(pass->job, &kill, 1);
}

static struct mm_task_sample *task_numbered(const struct mm_step_sample *step, uint64_t number)
{
	if (step->record.task_count == 1)
		return step->known_tasks == 1 ? step->tasks : NULL;
	for (size_t i = 0; number != MM_UNKNOWN && i < step->known_tasks; i++)
		if (step->tasks[i].number == number)
			return &step->tasks[i];
	return NULL;
}

/* A later part of `srun a : b` has the step's name, but a cgroup such as step_0+1. */
static bool is_in_folder(const struct mm_job_sample *job, const struct mm_step_sample *step,
			 const char *folder)
{
	char name[MM_WORD_SIZE];

	mm_cgroup_step_name(step->limits.path +
				    strnlen(step->limits.path, strlen(job->limits.path)),
			    name, sizeof(name));
	return strcmp(name, folder) == 0;
}

static struct mm_kill locate(const struct mm_job_sample *job, const struct mm_kernel_kill *logged)
{
	struct mm_kill kill = { .logged = logged, .limit = MM_BOUND_NODE };

	mm_cgroup_step_name(logged->victim_cgroup, kill.step_name, sizeof(kill.step_name));
	for (struct mm_step_sample *step = job->steps; step; step = step->next)
		if (is_in_folder(job, step, kill.step_name))
			kill.step = step;
	if (kill.step) {
		MM_COPY(kill.step_name, kill.step->record.step);
		kill.task = task_numbered(kill.step, mm_cgroup_task_number(logged->victim_cgroup));
	}
	if (logged->limit_is_jobs && mm_cgroup_is_task(logged->limit_cgroup))
		kill.limit = MM_BOUND_TASK;
	else if (logged->limit_is_jobs)
		kill.limit = *logged->limit_cgroup ? MM_BOUND_STEP : MM_BOUND_JOB;
	return kill;
}

static void read_log(const struct pass *pass, struct mm_kernel_log *log)
{
	enum mm_kmsg_event news;

	log->next_read_ms = mm_now_ms() + LOG_INTERVAL_MS;
	while ((news = next_event(log)) != MM_KMSG_NOTHING) {
		struct mm_kill kill = locate(pass->job, &log->reader.kill);

		if (news == MM_KMSG_KILL) {
			report(pass, kill);
			continue;
		}
		pass->job->kills.counted_twice++;
		if (kill.step)
			kill.step->kills.counted_twice++;
	}
}

static uint64_t unhandled(const struct mm_kill_count *kills)
{
	return mm_sub_sat(kills->events.oom_kills, kills->handled);
}

/* The kernel counts a kill in the task first and in the job last, so we read the other way. */
static void read_counters(struct mm_job_sample *job)
{
	for (struct mm_step_sample *step = job->steps; step; step = step->next) {
		step->kills.events = mm_reader_count(step->meter.reader, false);
		for (size_t i = 0; unhandled(&step->kills) > 0 && i < step->known_tasks; i++)
			step->tasks[i].kills.events =
				mm_reader_count(step->tasks[i].meter.reader, false);
	}
}

static bool has_run_out(const struct mm_meter *meter)
{
	return mm_reader_count(meter->reader, true).oom > 0;
}

/* `as_group`: memory.oom.group killed them together, so only the first is reported. */
static void report_unlogged(const struct pass *pass, struct mm_kill kill, uint64_t count,
			    bool as_group, uint64_t handled_before)
{
	uint64_t reported = as_group ? mm_min(count, handled_before == 0) : count;

	if (count == 0)
		return;
	kill.limit = has_run_out(&pass->job->meter) ? MM_BOUND_JOB : MM_BOUND_NODE;
	if (kill.step ? has_run_out(&kill.step->meter) : pass->job->kills.events.oom > 0)
		kill.limit = MM_BOUND_STEP;
	if (kill.task && has_run_out(&kill.task->meter))
		kill.limit = MM_BOUND_TASK;
	for (uint64_t i = 0; i < reported; i++)
		report(pass, kill);
	mark_handled(pass->job, &kill, count - reported);
}

static void report_unlogged_of_step(const struct pass *pass, struct mm_step_sample *step)
{
	/* Slurm's --oom-kill-step sets memory.oom.group on the whole step. */
	bool step_as_group = mm_reader_count(step->meter.reader, true).group_kills > 0;
	struct mm_kill kill = { .step = step };

	MM_COPY(kill.step_name, step->record.step);
	for (size_t i = 0; i < step->known_tasks; i++) {
		const struct mm_kill_count *kills = &step->tasks[i].kills;

		kill.task = &step->tasks[i];
		report_unlogged(pass, kill, unhandled(kills),
				step_as_group || kills->events.group_kills > 0,
				step_as_group ? step->kills.handled : kills->handled);
	}
	kill.task = NULL;
	report_unlogged(pass, kill, unhandled(&step->kills), step->kills.events.group_kills > 0,
			step->kills.handled);
}

void mm_kills_read(struct mm_kernel_log *log, struct mm_job_sample *job, mm_kill_handler *handle,
		   void *data)
{
	const struct pass pass = { job, handle, data };
	bool counted_more = unhandled(&job->kills) > 0;

	if (counted_more)
		read_counters(job);
	if (job->kills.events.oom_kills > 0 || mm_now_ms() >= log->next_read_ms)
		read_log(&pass, log);
	for (struct mm_step_sample *step = job->steps; counted_more && step; step = step->next)
		if (unhandled(&step->kills) > 0)
			report_unlogged_of_step(&pass, step);
	report_unlogged(&pass, (struct mm_kill){ 0 }, unhandled(&job->kills), false, 0);
}
