#include "cgroups.h"

#include "../../unit/unit.h"
#include "../fakes/shared.h"

#include "base/text.h"
#include "cgroup/tree.h"

#include <inttypes.h>

#define MAX_CGROUPS 512
/* Above the kernel's highest, so that no real process has one of them. */
#define FIRST_PID 5000000

const char *const counter_names[COUNTERS] = {
	[ANON] = "anon",
	[FILE_PAGES] = "file",
	[KERNEL] = "kernel",
	[SOCK] = "sock",
	[SHMEM] = "shmem",
	[FILE_MAPPED] = "file_mapped",
	[INACTIVE_ANON] = "inactive_anon",
	[ACTIVE_ANON] = "active_anon",
	[INACTIVE_FILE] = "inactive_file",
	[ACTIVE_FILE] = "active_file",
	[UNEVICTABLE] = "unevictable",
	[SLAB_RECLAIMABLE] = "slab_reclaimable",
	[REFAULTS] = "workingset_refault_file",
	[STEALS] = "pgsteal",
	[FAULTS] = "pgfault",
	[HUGE_FAULTS] = "thp_fault_alloc",
	[HIGH_EVENTS] = "high",
	[MAX_EVENTS] = "max",
	[OOM_EVENTS] = "oom",
	[KILLS] = "oom_kill",
	[GROUP_KILLS] = "oom_group_kill",
	[USAGE] = "current",
	[SWAP] = "swap",
	[MEMORY_STALL_US] = "memory_stall_us",
	[IO_STALL_US] = "io_stall_us",
};

static struct cgroup cgroups[MAX_CGROUPS];
static size_t cgroup_count;

struct path cgroup_file(const struct cgroup *cgroup, const char *name)
{
	return node_path(cgroup->node, MM_CGROUP_MOUNT "%s/%s", cgroup->path, name);
}

struct cgroup *create_cgroup(size_t node, struct cgroup *parent, const char *name)
{
	struct cgroup *cgroup = &cgroups[cgroup_count];

	assert_true(++cgroup_count < MAX_CGROUPS);
	*cgroup = (struct cgroup){ .node = node, .parent = parent };
	MM_FORMAT(cgroup->path, "%s/%s", parent ? parent->path : "", name);
	write_limits(cgroup, (struct mm_limits){ MM_UNLIMITED, MM_UNLIMITED });
	write_file(cgroup_file(cgroup, "memory.swap.max"), "max\n");
	write_file(cgroup_file(cgroup, "memory.oom.group"), "0\n");
	write_file(cgroup_file(cgroup, "memory.reclaim"), "0\n");
	write_file(cgroup_file(cgroup, "cgroup.kill"), "0\n");
	write_file(cgroup_file(cgroup, "cgroup.events"), "populated 1\n");
	return cgroup;
}

struct cgroup *create_task(struct cgroup *step, size_t number)
{
	struct cgroup *task;
	char name[32];

	MM_FORMAT(name, "task_%zu", number);
	task = create_cgroup(step->node, step, name);
	task->pid = FIRST_PID + cgroup_count;
	task->program = "solver";
	write_file(cgroup_file(task, "cgroup.procs"), "%" PRIu64 "\n", task->pid);
	return task;
}

void remove_cgroup(struct cgroup *cgroup)
{
	for (size_t i = 0; i < cgroup_count; i++)
		for (const struct cgroup *above = &cgroups[i]; above; above = above->parent)
			cgroups[i].is_removed |= above == cgroup;
	remove_tree(cgroup_file(cgroup, ""));
}

void add_to_counter(struct cgroup *cgroup, enum counter counter, int64_t change)
{
	if (counter >= HIGH_EVENTS && counter <= GROUP_KILLS && change != 0)
		shared->events_changed[cgroup->node] = true;
	cgroup->own[counter] += (uint64_t)change;
	for (; cgroup; cgroup = cgroup->parent)
		cgroup->total[counter] += (uint64_t)change;
}

void note_peak(struct cgroup *cgroup)
{
	for (; cgroup; cgroup = cgroup->parent)
		cgroup->peak_bytes = mm_max(cgroup->peak_bytes, cgroup->total[USAGE]);
}

uint64_t setting_of(const struct cgroup *cgroup, const char *name)
{
	const char *text = read_file(cgroup_file(cgroup, name));

	assert_true(*text);
	return strncmp(text, "max", 3) == 0 ? MM_UNLIMITED : strtoull(text, NULL, 10);
}

struct mm_limits limits_of(const struct cgroup *cgroup)
{
	return (struct mm_limits){ setting_of(cgroup, "memory.high"),
				   setting_of(cgroup, "memory.max") };
}

static void write_number(const struct cgroup *cgroup, const char *name, uint64_t number)
{
	if (number == MM_UNLIMITED)
		write_file(cgroup_file(cgroup, name), "max\n");
	else
		write_file(cgroup_file(cgroup, name), "%" PRIu64 "\n", number);
}

void write_limits(const struct cgroup *cgroup, struct mm_limits limits)
{
	write_number(cgroup, "memory.high", limits.high_bytes);
	write_number(cgroup, "memory.max", limits.max_bytes);
}

static bool is_stale(const struct cgroup *cgroup, enum counter first, enum counter last)
{
	return !cgroup->has_files || memcmp(cgroup->total + first, cgroup->written + first,
					    (last + 1 - first) * sizeof(uint64_t)) != 0;
}

static void write_table(const struct cgroup *cgroup, const char *name, const uint64_t *values,
			enum counter first, enum counter last)
{
	char text[1024] = "";

	for (enum counter i = first; i <= last; i++)
		MM_APPEND(text, "%s %" PRIu64 "\n", counter_names[i], values[i]);
	write_file(cgroup_file(cgroup, name), "%s", text);
}

static void write_pressure(const struct cgroup *cgroup, const char *name, enum counter counter)
{
	if (is_stale(cgroup, counter, counter))
		write_file(cgroup_file(cgroup, name),
			   "some avg10=0.00 avg60=0.00 avg300=0.00 total=%" PRIu64 "\n",
			   cgroup->total[counter]);
}

static void write_process(const struct cgroup *task)
{
	uint64_t kib = task->total[ANON] / MM_KIB;

	write_file(node_path(task->node, "/proc/%" PRIu64 "/status", task->pid),
		   "Name:\t%s\nVmSize:\t%" PRIu64 " kB\nVmRSS:\t%" PRIu64 " kB\nRssAnon:\t%" PRIu64
		   " kB\nVmData:\t%" PRIu64 " kB\nSigBlk:\t10000\nSigIgn:\t4\nSigCgt:\t%s\n",
		   task->program, kib, kib, kib, mm_max(kib, task->allocated_bytes / MM_KIB),
		   task->traps_sigterm ? "14002" : "10002");
	write_file(node_path(task->node, "/proc/%" PRIu64 "/comm", task->pid), "%s\n",
		   task->program);
	write_file(node_path(task->node, "/proc/%" PRIu64 "/stat", task->pid),
		   "%" PRIu64 " (%s) S 1 1 1 0 -1 0\n", task->pid, task->program);
	write_file(node_path(task->node, "/proc/%" PRIu64 "/smaps", task->pid),
		   "10000000-f0000000 rw-p 00000000 00:00 0    [heap]\n"
		   "Rss: %" PRIu64 " kB\nAnonymous: %" PRIu64 " kB\nVmFlags: rd wr\n",
		   kib, kib);
}

void run_program(struct cgroup *task, const char *program)
{
	task->program = program;
	write_process(task);
}

static void write_cgroup(struct cgroup *cgroup)
{
	if (is_stale(cgroup, ANON, HUGE_FAULTS))
		write_table(cgroup, "memory.stat", cgroup->total, ANON, HUGE_FAULTS);
	if (is_stale(cgroup, HIGH_EVENTS, GROUP_KILLS)) {
		write_table(cgroup, "memory.events", cgroup->total, HIGH_EVENTS, GROUP_KILLS);
		write_table(cgroup, "memory.events.local", cgroup->own, HIGH_EVENTS, GROUP_KILLS);
	}
	if (is_stale(cgroup, USAGE, USAGE))
		write_number(cgroup, "memory.current", cgroup->total[USAGE]);
	if (is_stale(cgroup, SWAP, SWAP))
		write_number(cgroup, "memory.swap.current", cgroup->total[SWAP]);
	if (!cgroup->has_files || cgroup->peak_bytes != cgroup->written_peak_bytes)
		write_number(cgroup, "memory.peak", cgroup->peak_bytes);
	write_pressure(cgroup, "memory.pressure", MEMORY_STALL_US);
	write_pressure(cgroup, "io.pressure", IO_STALL_US);
	if (cgroup->pid != 0 && is_stale(cgroup, ANON, ANON))
		write_process(cgroup);
	memcpy(cgroup->written, cgroup->total, sizeof(cgroup->written));
	cgroup->written_peak_bytes = cgroup->peak_bytes;
	cgroup->has_files = true;
}

void cgroups_write(void)
{
	for (size_t i = 0; i < cgroup_count; i++)
		if (!cgroups[i].is_removed)
			write_cgroup(&cgroups[i]);
}

void cgroups_forget(void)
{
	cgroup_count = 0;
}
