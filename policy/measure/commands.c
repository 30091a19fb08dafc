#include "measure/commands.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

uint64_t mm_command_tolerance_bytes(uint64_t bytes)
{
	return 8 * MM_MIB + bytes / 10;
}

size_t mm_commands_index_of(const struct mm_command *commands, size_t count, const char *name)
{
	size_t at = 0;

	while (at < count && strcmp(commands[at].name, name) != 0)
		at++;
	return at;
}

static uint64_t bytes_with(struct mm_worker_split workers, uint64_t count)
{
	return workers.shared_bytes + count * workers.each_bytes;
}

void mm_command_add_workers(struct mm_command *command, struct mm_worker_split workers)
{
	if (bytes_with(workers, workers.count) >
	    bytes_with(command->workers, command->workers.count))
		command->workers = workers;
}

uint64_t mm_command_peak_with_bytes(const struct mm_command *command, uint64_t worker_count)
{
	return mm_max(bytes_with(command->workers, worker_count),
		      command->peak_without_workers_bytes);
}

void mm_command_add_span(struct mm_command *command, uint64_t from_ms)
{
	uint64_t(*spans)[2] = command->spans_ms;
	size_t last = MM_MAX_SPANS - 1;

	if (command->span_count > 0)
		from_ms = mm_max(from_ms, mm_command_end_ms(command));
	if (command->span_count == MM_MAX_SPANS) {
		uint64_t least_gap_ms = from_ms - spans[last][1];
		size_t closest = last;

		for (size_t i = 0; i < last; i++) {
			if (spans[i + 1][0] - spans[i][1] < least_gap_ms) {
				least_gap_ms = spans[i + 1][0] - spans[i][1];
				closest = i;
			}
		}
		if (closest == last) {
			spans[last][1] = from_ms;
			return;
		}
		spans[closest + 1][0] = spans[closest][0];
		memmove(spans + closest, spans + closest + 1, (last - closest) * sizeof(*spans));
		command->span_count--;
	}
	spans[command->span_count][0] = spans[command->span_count][1] = from_ms;
	command->span_count++;
}

void mm_command_extend_span(struct mm_command *command, uint64_t to_ms)
{
	uint64_t *end_ms = &command->spans_ms[command->span_count - 1][1];

	*end_ms = mm_max(*end_ms, to_ms);
}

static int largest_first(const void *left, const void *right)
{
	const struct mm_command *a = left;
	const struct mm_command *b = right;

	return a->peak_bytes != b->peak_bytes ? mm_compare(b->peak_bytes, a->peak_bytes) :
						strcmp(a->name, b->name);
}

void mm_commands_sort(struct mm_command *commands, size_t count)
{
	qsort(commands, count, sizeof(*commands), largest_first);
}

static void add_later_run(struct mm_command *command, const struct mm_command *later,
			  uint64_t delay_ms)
{
	memcpy(command->name, later->name, sizeof(command->name));
	command->peak_bytes = mm_max(command->peak_bytes, later->peak_bytes);
	command->process_count = mm_max(command->process_count, later->process_count);
	mm_command_add_workers(command, later->workers);
	command->peak_without_workers_bytes =
		mm_max(command->peak_without_workers_bytes, later->peak_without_workers_bytes);
	command->need_bytes = later->need_bytes;
	command->running_process_count = later->running_process_count;
	for (size_t i = 0; i < later->span_count; i++) {
		mm_command_add_span(command, delay_ms + later->spans_ms[i][0]);
		mm_command_extend_span(command, delay_ms + later->spans_ms[i][1]);
	}
}

void mm_commands_add_later(struct mm_command commands[MM_MAX_COMMANDS], size_t *count,
			   const struct mm_command *later, size_t later_count, uint64_t delay_ms)
{
	for (size_t i = 0; i < later_count; i++) {
		size_t at = mm_commands_index_of(commands, *count, later[i].name);

		if (at == MM_MAX_COMMANDS) {
			mm_commands_sort(commands, at--);
			if (commands[at].at_peak_bytes > 0 ||
			    commands[at].peak_bytes >= later[i].peak_bytes)
				continue;
			--*count;
		}
		if (at == *count)
			commands[(*count)++] = (struct mm_command){ 0 };
		add_later_run(&commands[at], &later[i], delay_ms);
	}
	mm_commands_sort(commands, *count);
}

uint64_t mm_command_start_ms(const struct mm_command *command)
{
	return command->spans_ms[0][0];
}

uint64_t mm_command_end_ms(const struct mm_command *command)
{
	return command->spans_ms[command->span_count - 1][1];
}

uint64_t mm_commands_unseen_bytes(const struct mm_command *commands, size_t count,
				  uint64_t peak_bytes)
{
	for (size_t i = 0; i < count; i++)
		peak_bytes = mm_sub_sat(peak_bytes, commands[i].at_peak_bytes);
	return peak_bytes;
}

const struct mm_command *mm_commands_at_peak(const struct mm_command *commands, size_t count,
					     uint64_t peak_bytes)
{
	uint64_t unseen_bytes = mm_commands_unseen_bytes(commands, count, peak_bytes);
	const struct mm_command *top = NULL;

	for (size_t i = 0; i < count; i++)
		if (commands[i].at_peak_bytes > (top ? top->at_peak_bytes : 0))
			top = &commands[i];
	return top && unseen_bytes <= mm_max(top->at_peak_bytes, peak_bytes / 10) ? top : NULL;
}

/* The harder a source is to work around, the higher. A later release's counts as the highest. */
static int priority_of(const char *source)
{
	if (!*source)
		return 0;
	if (strcmp(source, MM_SIZED_BY_JAVA) == 0)
		return 1;
	return strcmp(source, MM_SIZED_BY_LIMIT) == 0 ? 2 : 3;
}

bool mm_sizer_is_final(const struct mm_sizer *sizer)
{
	return priority_of(sizer->source) == priority_of(MM_SIZED_BY_REQUEST);
}

bool mm_sizer_add(struct mm_sizer *sizer, const char *source, const char *command)
{
	if (priority_of(source) <= priority_of(sizer->source))
		return false;
	MM_COPY(sizer->source, source);
	MM_COPY(sizer->command, command);
	return true;
}
