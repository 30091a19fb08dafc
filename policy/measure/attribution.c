#include "measure/attribution.h"

#include "base/text.h"
#include "base/units.h"

#include <string.h>

/* Half of the least tolerance for a command. */
#define MOVEMENT_BYTES (4 * MM_MIB)
/* A smaller rise does not move the time of the peak. */
#define NOISE_BYTES MM_MIB

/* Page faults beyond the rise refilled memory that was freed, perhaps by another command. */
static uint64_t freed_bytes(const struct mm_attribution *attribution, struct mm_need_sample sample)
{
	const struct mm_per_command *last = &attribution->last;
	uint64_t rise_bytes = sample.top_bytes - last->need_bytes;
	uint64_t bytes = mm_sub_sat(last->need_bytes, attribution->since.least_bytes);

	if (rise_bytes > mm_command_tolerance_bytes(last->need_bytes))
		bytes = mm_max(bytes,
			       mm_sub_sat(sample.faulted_bytes,
					  last->faulted_bytes + rise_bytes + MOVEMENT_BYTES));
	return bytes;
}

/* Files outlive processes. Count them as gone only when the need is under half their size. */
static bool seems_gone(const struct mm_per_command *last, const struct mm_command_memory *memory,
		       uint64_t need_bytes)
{
	return memory->process_count > 0 ? need_bytes + memory->bytes / 2 <= last->need_bytes :
					   need_bytes < memory->bytes / 2;
}

void mm_attribution_add_sample(struct mm_attribution *attribution, struct mm_need_sample sample)
{
	const struct mm_per_command *last = &attribution->last;
	struct mm_since_scan *since = &attribution->since;

	if (sample.top_bytes > since->top_bytes + NOISE_BYTES) {
		since->freed_before_top_bytes = freed_bytes(attribution, sample);
		since->top_bytes = since->least_after_top_bytes = sample.top_bytes;
		since->top_ms = sample.time_ms;
		since->top_timing = attribution->sample_ms >= last->time_ms ? MM_TOP_AFTER_SCAN :
									      MM_TOP_AROUND_SCAN;
	}
	attribution->sample_ms = sample.time_ms;
	attribution->top_bytes = mm_max(attribution->top_bytes, sample.top_bytes);
	since->least_bytes = mm_min(since->least_bytes, sample.need_bytes);
	since->least_after_top_bytes = mm_min(since->least_after_top_bytes, sample.need_bytes);
	/* The scan may have missed what came while it ran. */
	since->has_moved |= since->top_bytes >= last->began.need_bytes + MOVEMENT_BYTES ||
			    since->least_bytes + MOVEMENT_BYTES <= last->need_bytes;
	since->has_faulted |= sample.faulted_bytes >= last->began.faulted_bytes + MOVEMENT_BYTES;
	if (!since->has_moved && !since->has_faulted)
		since->still_until_ms = sample.time_ms;
	for (size_t i = 0; since->has_moved && i < last->count; i++)
		if (since->fell_ms[i] == 0 && seems_gone(last, &last->list[i], sample.need_bytes))
			since->fell_ms[i] = sample.time_ms;
}

static struct mm_command *find_command(struct mm_attribution *attribution, const char *name)
{
	size_t at = mm_commands_index_of(attribution->commands, attribution->count, name);

	return at < attribution->count ? &attribution->commands[at] : NULL;
}

/* Those at the job's peak stay the longest. */
static uint64_t importance_of(const struct mm_command *command)
{
	return command->at_peak_bytes > 0 ? MM_UNLIMITED : command->peak_bytes;
}

/* In a full list it replaces the smallest. NULL if it is the smallest. */
static struct mm_command *add_command(struct mm_attribution *attribution, const char *name,
				      uint64_t bytes)
{
	struct mm_command *command = attribution->commands;

	if (attribution->count < MM_MAX_COMMANDS) {
		command += attribution->count++;
	} else {
		for (size_t i = 1; i < attribution->count; i++)
			if (importance_of(&attribution->commands[i]) < importance_of(command))
				command = &attribution->commands[i];
		if (importance_of(command) >= bytes)
			return NULL;
	}
	*command = (struct mm_command){ 0 };
	MM_COPY(command->name, name);
	return command;
}

/* `from_ms` begins its first span, if it is new. */
static struct mm_command *record_memory(struct mm_attribution *attribution,
					const struct mm_command_memory *memory, uint64_t from_ms)
{
	struct mm_command *command = find_command(attribution, memory->name);

	if (!command && memory->bytes > 0) {
		command = add_command(attribution, memory->name, memory->bytes);
		if (command)
			mm_command_add_span(command, from_ms);
	}
	if (command) {
		command->peak_bytes = mm_max(command->peak_bytes, memory->bytes);
		command->process_count = mm_max(command->process_count, memory->process_count);
		command->peak_without_workers_bytes =
			mm_max(command->peak_without_workers_bytes,
			       mm_sub_sat(memory->bytes, memory->workers_bytes));
	}
	return command;
}

static bool is_near(uint64_t need_bytes, uint64_t peak_bytes)
{
	return need_bytes + mm_peak_tolerance_bytes(peak_bytes) >= peak_bytes;
}

static uint64_t explained_bytes(const struct mm_attribution *attribution)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < attribution->count; i++)
		bytes += attribution->commands[i].at_peak_bytes;
	return bytes;
}

/* Of the moments that equal the peak within its accuracy, keep the one that is best explained. */
static void consider(struct mm_attribution *attribution, const struct mm_per_command *moment)
{
	bool is_better =
		is_near(moment->need_bytes, attribution->top_bytes) &&
		(attribution->peak_need_bytes == 0 ||
		 !is_near(attribution->peak_need_bytes, attribution->top_bytes) ||
		 mm_per_command_total_bytes(moment) > explained_bytes(attribution) + NOISE_BYTES);

	if (is_better) {
		attribution->peak_need_bytes = moment->need_bytes;
		attribution->peak_ms = moment->time_ms;
		for (size_t i = 0; i < attribution->count; i++)
			attribution->commands[i].at_peak_bytes =
				attribution->commands[i].at_peak_process_count = 0;
	}
	for (const struct mm_command_memory *memory = moment->list;
	     memory < moment->list + moment->count; memory++) {
		struct mm_command *command = record_memory(attribution, memory, moment->time_ms);

		if (!command || memory->bytes == 0)
			continue;
		mm_command_extend_span(command, moment->time_ms);
		if (is_better) {
			command->at_peak_bytes = memory->bytes;
			command->at_peak_process_count = memory->process_count;
		}
	}
}

/* What of `base`, a scan from before the top, must still have been there at the top. */
static struct mm_per_command memory_at_top(const struct mm_attribution *attribution,
					   const struct mm_per_command *base,
					   const struct mm_per_command *next)
{
	const struct mm_since_scan *since = &attribution->since;
	uint64_t freed = base == &attribution->last ? since->freed_before_top_bytes : MM_UNLIMITED;
	struct mm_per_command top = *base;

	top.time_ms = since->top_ms;
	top.need_bytes = since->top_bytes;
	for (struct mm_command_memory *memory = top.list; memory < top.list + top.count; memory++) {
		const struct mm_command_memory *later =
			next ? mm_per_command_find(next, memory->name) : NULL;
		bool has_stayed = later && later->pids[0] == memory->pids[0];

		memory->bytes = mm_max(mm_sub_sat(memory->bytes, freed),
				       has_stayed ? mm_min(memory->bytes, later->bytes) : 0);
	}
	return top;
}

/* What the other commands leave of the need. */
static uint64_t bytes_left_for(const struct mm_per_command *top, const char *name)
{
	const struct mm_command_memory *own = mm_per_command_find(top, name);

	return mm_sub_sat(top->need_bytes,
			  mm_per_command_total_bytes(top) - (own ? own->bytes : 0));
}

static void raise_memory(struct mm_per_command *top, const struct mm_command_memory *memory,
			 uint64_t bytes)
{
	const struct mm_command_memory *found = mm_per_command_find(top, memory->name);
	size_t at =
		found ? (size_t)(found - top->list) : mm_min(top->count, MM_MAX_PER_COMMAND - 1);

	bytes = mm_min(bytes, bytes_left_for(top, memory->name));
	if (bytes <= (at < top->count ? top->list[at].bytes : 0))
		return;
	top->list[at] = *memory;
	top->list[at].bytes = bytes;
	top->count = mm_max(top->count, at + 1);
}

/* How far the need had risen again after the top, by the end of the next scan. */
static uint64_t later_rise_bytes(const struct mm_since_scan *since,
				 const struct mm_per_command *next)
{
	bool has_need_of_start = next->need_bytes < next->began.need_bytes + MOVEMENT_BYTES;

	if (has_need_of_start && next->began.time_ms < since->top_ms)
		return 0;
	return mm_sub_sat(next->need_bytes, since->least_after_top_bytes);
}

/* What a command of the next scan must have held at the top. */
static uint64_t held_at_top_bytes(const struct mm_attribution *attribution,
				  const struct mm_per_command *base,
				  const struct mm_per_command *next,
				  const struct mm_command_memory *memory)
{
	const struct mm_command_memory *before = mm_per_command_find(base, memory->name);
	uint64_t bytes = mm_sub_sat(memory->bytes, later_rise_bytes(&attribution->since, next));
	bool has_spiked = memory->mark_bytes > memory->largest_bytes + MOVEMENT_BYTES &&
			  (!before || memory->mark_bytes > before->mark_bytes + NOISE_BYTES);

	if (next->time_ms > attribution->since.top_ms + memory->age_ms)
		return 0;
	return has_spiked ? mm_max(bytes, memory->mark_bytes) : bytes;
}

static void explain_top_from(struct mm_attribution *attribution, const struct mm_per_command *base,
			     const struct mm_per_command *next)
{
	struct mm_per_command top = memory_at_top(attribution, base, next);

	for (size_t i = 0; next && i < next->count; i++) {
		const struct mm_command_memory *memory = &next->list[i];
		uint64_t bytes = held_at_top_bytes(attribution, base, next, memory);
		uint64_t left_bytes = bytes_left_for(&top, memory->name);

		/* A mark that does not fit includes a mapped file, or is from another moment. */
		if (bytes <= left_bytes + mm_command_tolerance_bytes(left_bytes))
			raise_memory(&top, memory, bytes);
	}
	mm_per_command_fit(&top);
	consider(attribution, &top);
}

/* If the last scan overlapped the top, it may have read the new mark already. */
static void explain_top(struct mm_attribution *attribution, const struct mm_per_command *next)
{
	if (attribution->since.top_timing != MM_TOP_BEFORE_SCAN_ENDED)
		explain_top_from(attribution, &attribution->last, next);
	if (attribution->since.top_timing != MM_TOP_AFTER_SCAN && next)
		explain_top_from(attribution, &attribution->earlier, next);
}

static void end_missing_commands(struct mm_attribution *attribution,
				 const struct mm_per_command *scan, uint64_t now_ms)
{
	const struct mm_since_scan *since = &attribution->since;

	for (size_t i = 0; i < attribution->last.count; i++) {
		struct mm_command *command =
			find_command(attribution, attribution->last.list[i].name);

		if (!command || (scan && mm_per_command_find(scan, command->name)))
			continue;
		mm_command_extend_span(command, mm_max(since->fell_ms[i], since->still_until_ms));
		if (!scan && command->process_count == 0 && since->fell_ms[i] == 0)
			mm_command_extend_span(command, now_ms);
		command->need_bytes = command->running_process_count = 0;
	}
}

static struct mm_worker_split split_of(const struct mm_command_memory *memory)
{
	if (memory->worker_count == 0)
		return (struct mm_worker_split){ 0 };
	return (struct mm_worker_split){
		.shared_bytes = mm_sub_sat(memory->bytes, memory->workers_bytes),
		.count = memory->worker_count,
		.each_bytes = memory->workers_bytes / memory->worker_count,
	};
}

static void record_running_commands(struct mm_attribution *attribution,
				    const struct mm_per_command *scan)
{
	for (const struct mm_command_memory *memory = scan->list; memory < scan->list + scan->count;
	     memory++) {
		/* A process keeps its age through exec. */
		uint64_t from_ms = mm_min(mm_max(mm_sub_sat(scan->time_ms, memory->age_ms),
						 attribution->since.still_until_ms),
					  scan->time_ms);
		bool is_back = find_command(attribution, memory->name) &&
			       !mm_per_command_find(&attribution->last, memory->name);
		struct mm_command *command = record_memory(attribution, memory, from_ms);

		if (!command)
			continue;
		if (is_back)
			mm_command_add_span(command, from_ms);
		mm_command_extend_span(command, scan->time_ms);
		mm_command_add_workers(command, split_of(memory));
		command->need_bytes = memory->bytes;
		command->running_process_count = memory->process_count;
	}
}

static void take_scan(struct mm_attribution *attribution, const struct mm_per_command *scan)
{
	const struct mm_since_scan *since = &attribution->since;
	struct mm_per_command moment = *scan;
	struct mm_since_scan fresh = { .still_until_ms = scan->time_ms,
				       .least_bytes = scan->need_bytes,
				       .top_bytes = scan->need_bytes,
				       .least_after_top_bytes = scan->need_bytes };
	bool has_missed_top = since->top_bytes > scan->need_bytes + NOISE_BYTES;

	attribution->top_bytes = mm_max(attribution->top_bytes, scan->need_bytes);
	end_missing_commands(attribution, scan, scan->time_ms);
	record_running_commands(attribution, scan);
	/* The need has stayed at this level since the top. */
	if (scan->need_bytes <= since->top_bytes + NOISE_BYTES &&
	    is_near(since->least_after_top_bytes, since->top_bytes))
		moment.time_ms = since->top_ms;
	consider(attribution, &moment);
	fresh.top_ms = moment.time_ms;
	if (has_missed_top)
		explain_top(attribution, scan);
	/* The scan may have read the processes before that top, so the next one looks again. */
	if (has_missed_top && since->top_ms > scan->began.time_ms) {
		fresh.top_timing = MM_TOP_BEFORE_SCAN_ENDED;
		fresh.top_bytes = since->top_bytes;
		fresh.top_ms = since->top_ms;
		fresh.least_after_top_bytes = since->least_after_top_bytes;
	}
	attribution->earlier = attribution->last;
	attribution->last = *scan;
	attribution->since = fresh;
}

/* A command that exits as a scan starts is in that scan's need, but not in its list. */
static bool has_met_exit(const struct mm_per_command *scan, const struct mm_per_command *last)
{
	return mm_per_command_total_bytes(scan) <
	       mm_min(scan->need_bytes, mm_per_command_total_bytes(last)) / 2;
}

void mm_attribution_add_scan(struct mm_attribution *attribution, const struct mm_per_command *scan)
{
	struct mm_since_scan *since = &attribution->since;

	if (!since->has_dropped_scan && has_met_exit(scan, &attribution->last))
		since->has_dropped_scan = since->has_moved = true;
	else
		take_scan(attribution, scan);
}

/* NULL if no scan saw the process, or it could belong to more than one command. */
static const struct mm_command_memory *memory_with(const struct mm_per_command *per_command,
						   const struct mm_process *process)
{
	const struct mm_command_memory *found = NULL;
	size_t count = 0;

	for (const struct mm_command_memory *memory = per_command->list;
	     memory < per_command->list + per_command->count; memory++) {
		if (strcmp(memory->comm, process->name) != 0 || process->pid < memory->pids[0] ||
		    process->pid > memory->pids[1])
			continue;
		if (process->pid == memory->largest_pid)
			return memory;
		found = memory;
		count++;
	}
	return count == 1 ? found : NULL;
}

const char *mm_attribution_script_of(const struct mm_attribution *attribution,
				     const struct mm_process *process)
{
	const struct mm_command_memory *memory = memory_with(&attribution->last, process);
	const char *rest = memory ? mm_skip_prefix(memory->name, process->name) : NULL;

	return rest && *rest == ' ' ? memory->name : NULL;
}

void mm_attribution_add_kill(struct mm_attribution *attribution, const struct mm_process *victim)
{
	const struct mm_command_line line = { victim->name, "", "", 0, "" };
	struct mm_per_command top = memory_at_top(attribution, &attribution->last, NULL);
	const struct mm_command_memory *seen = memory_with(&top, victim);
	struct mm_command_memory memory = { .process_count = 1 };

	if (seen)
		memory = *seen;
	else if (strcmp(victim->name, MM_SCRIPT_PROCESS) == 0)
		MM_COPY(memory.name, MM_BATCH_SCRIPT);
	else
		MM_COPY(memory.name, mm_command_name_of(&line).text);
	raise_memory(&top, &memory, victim->resident_bytes);
	consider(attribution, &top);
}

void mm_attribution_conclude(struct mm_attribution *copy, uint64_t now_ms, bool has_ended,
			     uint64_t peak_bytes)
{
	uint64_t total_bytes;

	explain_top(copy, NULL);
	if (has_ended)
		end_missing_commands(copy, NULL, now_ms);
	total_bytes = explained_bytes(copy);
	for (struct mm_command *command = copy->commands; command < copy->commands + copy->count;
	     command++) {
		if (command->need_bytes > 0)
			mm_command_extend_span(command, now_ms);
		command->peak_bytes = mm_min(command->peak_bytes, peak_bytes);
		command->peak_without_workers_bytes =
			mm_min(command->peak_without_workers_bytes, peak_bytes);
		if (total_bytes > peak_bytes)
			command->at_peak_bytes =
				mm_scale_down(command->at_peak_bytes, peak_bytes, total_bytes);
	}
	mm_commands_sort(copy->commands, copy->count);
}
