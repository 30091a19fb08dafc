#include "profiler/processes.h"

#include "base/text.h"
#include "clock.h"
#include "host/proc-file.h"
#include "host/processes.h"
#include "profiler/tables.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The kernel counts a kill just before it sends the signal. */
#define DEATH_WAIT_MS 500
#define DEATH_POLL_MS 10

static uint64_t bytes_of(const struct mm_process_info *process)
{
	return process->private_bytes + process->shared_bytes + process->huge_bytes;
}

/* After exec, a process has a newer table. One that is in use goes before a stand-in. */
static struct mm_held_table *table_of(uint64_t pid)
{
	struct mm_held_table *found = NULL;

	for (struct mm_held_table *table = mm_held_tables; table; table = table->next)
		if (table->pid == pid && table->has_arrived &&
		    (!found || (found->fd < 0 && !table->ended_ms)))
			found = table;
	return found;
}

/* mpirun's ranks share one of Slurm's tasks, so MPI's own variables come first. */
static uint64_t read_rank(uint64_t pid)
{
	enum { OPEN_MPI, PMI, SLURM, SLURM_TASKS, VARIABLES };
	static const char *const prefixes[VARIABLES] = { "OMPI_COMM_WORLD_RANK=", "PMI_RANK=",
							 "SLURM_PROCID=", "SLURM_STEP_NUM_TASKS=" };
	uint64_t values[VARIABLES] = { MM_UNKNOWN, MM_UNKNOWN, MM_UNKNOWN, 1 };
	struct mm_proc_file environment = mm_proc_open(pid, "environ", '\0');

	while (mm_proc_next(&environment))
		for (size_t i = 0; i < VARIABLES; i++)
			if (mm_skip_prefix(environment.item, prefixes[i]))
				mm_parse_number(environment.item + strlen(prefixes[i]), &values[i]);
	mm_proc_close(&environment);
	return mm_known_or(
		values[OPEN_MPI],
		mm_known_or(values[PMI], values[SLURM_TASKS] > 1 ? values[SLURM] : MM_UNKNOWN));
}

/* Then it has no table only because it has not allocated much. */
static bool has_library(uint64_t pid)
{
	struct mm_proc_file maps = mm_proc_open(pid, "maps", '\n');
	bool found = false;

	while (!found && mm_proc_next(&maps))
		found = strstr(maps.item, basename(MM_HEAP_LIBRARY_PATH));
	mm_proc_close(&maps);
	return found;
}

static void locate(struct mm_profile *profile)
{
	char cgroup[MM_CGROUP_PATH_SIZE] = "";
	struct mm_error error;
	const char *step;

	mm_cgroup_of_process((pid_t)profile->pid, cgroup, &error);
	step = strstr(cgroup, "/step_");
	if (step)
		mm_cgroup_step_name(step, profile->step, sizeof(profile->step));
	profile->rank = read_rank(profile->pid);
}

/* False if the process has ended. Without one, the size stays. */
static bool update_size(struct mm_process_info *process, struct mm_profile *profile)
{
	if (process && !mm_process_read_sizes(process))
		return false;
	if (process)
		profile->bytes = bytes_of(process);
	return true;
}

/* With `process`, its pages are probed, and its size is read again to match. False if it ended. */
static bool add_allocations(struct mm_held_table *table, bool is_stalled,
			    struct mm_process_info *process, struct mm_profile *profile)
{
	static struct mm_residency sizes[MM_MAX_OWNERS];
	struct mm_heap_reading reading = { .sizes = sizes, .is_stalled = is_stalled };
	struct mm_samples samples;
	uint64_t before_bytes;
	int fd;

	if (table->fd < 0 || !mm_samples_read(table->fd, table->pid, &samples))
		return true;
	/* Naming the samples may have taken long. */
	if (!update_size(process, profile))
		return false;
	before_bytes = profile->bytes;
	fd = process ? mm_proc_open_pagemap(table->pid) : -1;
	reading.has_probed =
		mm_residency_measure(&samples, fd, profile->bytes, table->has_forks, sizes);
	reading.names = samples.owners;
	reading.count = samples.owner_count;
	if (fd >= 0)
		close(fd);
	if (!update_size(process, profile))
		return false;
	reading.gained_bytes = mm_sub_sat(profile->bytes, before_bytes);
	mm_owners_update(&table->owners, &reading, profile);
	return true;
}

static bool profile_process(struct mm_process_info *process,
			    const struct mm_profiler_request *request, struct mm_profile *profile)
{
	struct mm_held_table *table = table_of(process->pid);

	if (!table || table->ended_ms)
		table = mm_tables_add_stand_in(process->pid);
	if (!table)
		return false;
	*profile = (struct mm_profile){ .pid = process->pid,
					.elapsed_ms = request->elapsed_ms,
					.bytes = bytes_of(process),
					.unexplained_bytes = bytes_of(process) };
	MM_COPY(profile->command, process->name.text);
	if (table->profile && strcmp(table->profile->command, profile->command) == 0) {
		MM_COPY(profile->step, table->profile->step);
		profile->rank = table->profile->rank;
		profile->is_profiled = table->profile->is_profiled;
	} else {
		locate(profile);
		profile->is_profiled = table->fd < 0 && has_library(process->pid);
	}
	if (!add_allocations(table, request->is_stalled, request->is_near_max ? NULL : process,
			     profile))
		return false;
	table->profile = table->profile ? table->profile : malloc(sizeof(*profile));
	if (table->profile)
		*table->profile = *profile;
	table->file_bytes = process->file_bytes;
	table->need_bytes = request->need_bytes;
	return true;
}

static int largest_first(const void *left, const void *right)
{
	return mm_compare(bytes_of(right), bytes_of(left));
}

static void note_forks(uint64_t pid, const struct mm_process_info *processes, size_t count)
{
	struct mm_held_table *table = table_of(pid);

	for (size_t i = 0; table && i < count; i++)
		table->has_forks |= processes[i].is_forked &&
				    (processes[i].pid == pid || processes[i].parent_pid == pid);
}

size_t mm_profile_running(struct mm_process_info *processes, size_t count,
			  const struct mm_profiler_request *request,
			  struct mm_profile profiles[MM_MAX_PROFILES])
{
	size_t found = 0;

	if (count > 0)
		qsort(processes, count, sizeof(*processes), largest_first);
	for (size_t i = 0; i < mm_min(count, MM_MAX_PROFILES) &&
			   bytes_of(&processes[i]) >= MM_LEAST_PROFILED_BYTES;
	     i++) {
		note_forks(processes[i].pid, processes, count);
		found += profile_process(&processes[i], request, &profiles[found]);
	}
	return found;
}

/* A dying process loses its program at once, but keeps its table mapped for a while. */
static bool has_just_died(const struct mm_held_table *table)
{
	return (!table->ended_ms || mm_now_ms() < table->ended_ms + DEATH_WAIT_MS) &&
	       mm_process_is_exiting(table->pid);
}

/* Without the kernel's log: the kernel kills the largest, so it is the largest that just died. */
static struct mm_held_table *guess_victim(void)
{
	struct mm_held_table *victim = NULL;

	for (int ms = 0; !victim && ms < DEATH_WAIT_MS; ms += DEATH_POLL_MS) {
		poll(NULL, 0, DEATH_POLL_MS);
		for (struct mm_held_table *table = mm_held_tables; table; table = table->next)
			if (table->profile && !table->profile->was_killed &&
			    (!victim || table->profile->bytes > victim->profile->bytes) &&
			    has_just_died(table))
				victim = table;
	}
	return victim;
}

/* The kernel's figure includes mapped files, of which it has just evicted some or all. */
static uint64_t victim_bytes(const struct mm_held_table *table,
			     const struct mm_profiler_request *request)
{
	uint64_t resident_bytes = request->victim.resident_bytes;
	uint64_t likely_bytes = (table->profile ? table->profile->bytes : 0) +
				mm_sub_sat(request->need_bytes, table->need_bytes);

	return mm_max(mm_min(likely_bytes, resident_bytes),
		      table->profile ? mm_sub_sat(resident_bytes, table->file_bytes) : 0);
}

size_t mm_profile_victim(const struct mm_profiler_request *request, struct mm_profile *profile)
{
	const struct mm_process *victim = &request->victim;
	struct mm_held_table *table = victim->pid ? table_of(victim->pid) : guess_victim();

	if (!table)
		return 0;
	*profile = (struct mm_profile){ .pid = victim->pid, .rank = request->rank };
	MM_COPY(profile->command, victim->name);
	MM_COPY(profile->step, request->step);
	if (table->profile) {
		table->profile->was_killed = true;
		*profile = *table->profile;
	}
	/* If the kernel's log does not give its size, the last profile is all that is known. */
	if (victim->resident_bytes == 0)
		return profile->was_killed;
	profile->unexplained_bytes = profile->bytes = victim_bytes(table, request);
	profile->elapsed_ms = request->elapsed_ms;
	profile->was_killed = true;
	add_allocations(table, true, NULL, profile);
	return profile->bytes >= MM_LEAST_PROFILED_BYTES;
}
