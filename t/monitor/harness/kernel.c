#include "kernel.h"

#include "../../unit/unit.h"
#include "../fakes/shared.h"
#include "scheduler.h"

#include <inttypes.h>

#define PAGE_BYTES 4096
/* Gradual changes come in steps of this length. */
#define STEP_MS 25

static void add_cache(struct cgroup *task, int64_t bytes)
{
	add_to_counter(task, FILE_PAGES, bytes);
	add_to_counter(task, INACTIVE_FILE, bytes);
	add_to_counter(task, USAGE, bytes);
}

/* Over a limit the kernel counts an event, and takes what cache the task has. */
__attribute__((nonnull)) static void apply_limits(struct cgroup *task)
{
	for (struct cgroup *cgroup = task; cgroup; cgroup = cgroup->parent) {
		struct mm_limits limits = limits_of(cgroup);
		uint64_t over_bytes = mm_sub_sat(cgroup->total[USAGE],
						 mm_min(limits.high_bytes, limits.max_bytes));
		uint64_t reclaimed_bytes = mm_min(over_bytes, task->own[INACTIVE_FILE]);

		if (over_bytes == 0)
			continue;
		add_to_counter(cgroup,
			       limits.high_bytes < limits.max_bytes ? HIGH_EVENTS : MAX_EVENTS, 1);
		add_cache(task, -(int64_t)reclaimed_bytes);
		add_to_counter(task, STEALS, (int64_t)(reclaimed_bytes / PAGE_BYTES));
		if (cgroup->total[USAGE] > limits.max_bytes)
			fail_msg("%s is above its memory.max of %" PRIu64, cgroup->path,
				 limits.max_bytes);
	}
	note_peak(task);
	if (shared->events_changed[task->node])
		settle();
}

static void charge(struct cgroup *task, enum counter kind, uint64_t bytes)
{
	int64_t change = (int64_t)(bytes - task->own[kind]);

	add_to_counter(task, kind, change);
	add_to_counter(task, INACTIVE_ANON, change);
	add_to_counter(task, USAGE, change);
	if (kind == SHMEM)
		add_to_counter(task, FILE_PAGES, change);
	if (change > 0)
		add_to_counter(task, FAULTS, change / PAGE_BYTES);
}

void set_need(struct cgroup *task, uint64_t bytes)
{
	bool rises = bytes > task->own[ANON];

	charge(task, ANON, bytes);
	if (rises)
		apply_limits(task);
}

void set_shared_memory(struct cgroup *task, uint64_t bytes)
{
	charge(task, SHMEM, bytes);
	apply_limits(task);
}

void grow(struct cgroup *task, uint64_t to_bytes, uint64_t bytes_per_second)
{
	while (task->own[ANON] < to_bytes) {
		set_need(task,
			 mm_min(task->own[ANON] + bytes_per_second * STEP_MS / 1000, to_bytes));
		advance(STEP_MS);
	}
}

static void read_gradually(struct cgroup *task, uint64_t bytes, uint64_t bytes_per_second,
			   bool refaults)
{
	uint64_t step_pages = bytes_per_second * STEP_MS / 1000 / PAGE_BYTES;

	for (uint64_t done = 0; done < bytes; done += step_pages * PAGE_BYTES) {
		add_cache(task, (int64_t)(step_pages * PAGE_BYTES));
		if (refaults) {
			add_to_counter(task, REFAULTS, (int64_t)step_pages);
			add_to_counter(task, MEMORY_STALL_US, STEP_MS * 1000 / 2);
		}
		apply_limits(task);
		advance(STEP_MS);
	}
}

void read_files(struct cgroup *task, uint64_t bytes, uint64_t bytes_per_second)
{
	read_gradually(task, bytes, bytes_per_second, false);
}

void reread_files(struct cgroup *task, uint64_t bytes, uint64_t bytes_per_second)
{
	read_gradually(task, bytes, bytes_per_second, true);
}

void kernel_log(size_t node, int priority, const char *format, ...)
{
	static unsigned sequence;
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	append_file(node_path(node, "/dev/kmsg"), "%d,%u,%" PRIu64 ",-;%s\n", priority, ++sequence,
		    shared->now_ms * 1000, message);
}

/* Of two that are as tight, the outer: a real job's cgroup also holds slurmstepd. */
__attribute__((nonnull)) static struct cgroup *fill_to_limit(struct cgroup *task)
{
	struct cgroup *tightest = task;
	uint64_t least_room = MM_UNLIMITED;

	for (struct cgroup *cgroup = task; cgroup; cgroup = cgroup->parent) {
		uint64_t max_bytes = limits_of(cgroup).max_bytes;

		if (max_bytes != MM_UNLIMITED && max_bytes - cgroup->total[USAGE] <= least_room) {
			least_room = max_bytes - cgroup->total[USAGE];
			tightest = cgroup;
		}
	}
	assert_true(least_room != MM_UNLIMITED);
	charge(task, ANON, task->own[ANON] + least_room);
	note_peak(task);
	add_to_counter(tightest, MAX_EVENTS, 1);
	add_to_counter(tightest, OOM_EVENTS, 1);
	return tightest;
}

static void log_report(const struct cgroup *task, const struct cgroup *limit, const char *name)
{
	uint64_t pages = task->own[ANON] / PAGE_BYTES;

	kernel_log(task->node, 6,
		   "[  pid  ]   uid  tgid total_vm      rss pgtables_bytes swapents "
		   "oom_score_adj name");
	kernel_log(task->node, 6, "[%" PRIu64 "] 1000 %" PRIu64 " %" PRIu64 " %" PRIu64 " 0 0 0 %s",
		   task->pid, task->pid, pages, pages, name);
	kernel_log(task->node, 6,
		   "oom-kill:constraint=%s,nodemask=(null),cpuset=/,mems_allowed=0,%s%s,"
		   "task_memcg=%s,task=%s,pid=%" PRIu64 ",uid=1000",
		   limit ? "CONSTRAINT_MEMCG" : "CONSTRAINT_NONE",
		   limit ? "oom_memcg=" : "global_oom", limit ? limit->path : "", task->path, name,
		   task->pid);
}

static void kill_process(struct cgroup *task, uint64_t pid, bool by_node, const char *name)
{
	add_to_counter(task, KILLS, 1);
	kernel_log(task->node, 3, "%s of memory: Killed process %" PRIu64 " (%s)",
		   by_node ? "Out" : "Memory cgroup out", pid, name);
}

void oom_kill_with(struct cgroup *task, struct kill_options options)
{
	const char *name = options.name ? options.name : "solver";
	const struct cgroup *limit = options.by_node ? NULL : fill_to_limit(task);
	/* Even with no report the kernel logs the pid, which is never that of an earlier victim. */
	uint64_t pid = task->pid + (options.unlogged ? 1000 * task->own[KILLS] : 0);

	if (!options.unlogged)
		log_report(task, limit, name);
	kill_process(task, pid, options.by_node, name);
	/* With memory.oom.group the kernel kills the victim again, along with the rest. */
	for (struct cgroup *group = task; group; group = group->parent) {
		if (setting_of(group, "memory.oom.group") == 1) {
			add_to_counter(group, GROUP_KILLS, 1);
			kill_process(task, pid, options.by_node, name);
		}
	}
	settle();
	if (!options.is_slow_to_free)
		set_need(task, 0);
}
