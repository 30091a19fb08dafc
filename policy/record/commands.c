#include "record/commands.h"

#include "record/fields.h"

#include <stdlib.h>

#define COMMAND(member, type) MM_FIELD(#member, type, mm_command, member)
static const struct mm_field command_fields[] = {
	COMMAND(name, TEXT),
	COMMAND(peak_bytes, NUMBER),
	COMMAND(process_count, COUNT),
	COMMAND(at_peak_bytes, COUNT),
	COMMAND(at_peak_process_count, COUNT),
	COMMAND(need_bytes, COUNT),
	COMMAND(running_process_count, COUNT),
	MM_FIELD("worker_count", COUNT, mm_command, workers.count),
	MM_FIELD("per_worker_bytes", COUNT, mm_command, workers.each_bytes),
	MM_FIELD("shared_by_workers_bytes", COUNT, mm_command, workers.shared_bytes),
	COMMAND(peak_without_workers_bytes, COUNT),
	{ 0 },
};

static const struct mm_field peak_fields[] = {
	MM_FIELD("peak_elapsed_ms", MAYBE, mm_node_record, peak_elapsed_ms),
	{ 0 },
};

static const struct mm_field current_fields[] = {
	MM_FIELD("need_bytes", MAYBE, mm_current, need_bytes),
	MM_FIELD("bytes_per_hour", MAYBE, mm_current, bytes_per_hour),
	{ 0 },
};

static const struct mm_field rank_fields[] = {
	MM_FIELD("step", TEXT, mm_rank_need, step),
	MM_FIELD("rank", NUMBER, mm_rank_need, rank),
	MM_FIELD("need_bytes", NUMBER, mm_rank_need, need_bytes),
	{ 0 },
};

const struct mm_command *mm_node_peak_command(const struct mm_node_record *node)
{
	return mm_commands_at_peak(node->commands, node->command_count, node->peak.bytes);
}

static struct json_object *new_command(const struct mm_command *command)
{
	struct json_object *object = json_object_new_object();
	struct json_object *spans = json_object_new_array();

	mm_fields_write(command_fields, command, object);
	mm_json_add_number(object, "start_ms", mm_command_start_ms(command));
	mm_json_add_number(object, "end_ms", mm_command_end_ms(command));
	for (size_t i = 0; i < command->span_count; i++)
		json_object_array_add(spans, mm_numbers_write(command->spans_ms[i], 2));
	json_object_object_add(object, "spans_ms", spans);
	return object;
}

void mm_commands_write(const struct mm_node_record *node, struct json_object *object)
{
	const struct mm_command *top = mm_node_peak_command(node);
	struct json_object *array = json_object_new_array();

	mm_json_add_text(object, "peak_command", top ? top->name : "");
	mm_fields_write(peak_fields, node, object);
	for (size_t i = 0; i < node->command_count; i++)
		json_object_array_add(array, new_command(&node->commands[i]));
	json_object_object_add(object, "commands", array);
}

void mm_current_write(const struct mm_current *current, struct json_object *object)
{
	size_t count = 0;

	while (count < MM_CURRENT_RANKS && current->ranks[count].need_bytes > 0)
		count++;
	mm_fields_write(current_fields, current, object);
	mm_fields_write_list(rank_fields, object, "ranks", current->ranks, sizeof(*current->ranks),
			     count);
}

static int read_command(struct json_object *object, struct mm_command *command,
			struct mm_error *error)
{
	struct json_object *spans = json_object_object_get(object, "spans_ms");
	bool valid = (command->span_count = mm_json_length(spans, MM_MAX_SPANS)) > 0;

	for (size_t i = 0; valid && i < command->span_count; i++)
		valid = mm_numbers_read(json_object_array_get_idx(spans, i), command->spans_ms[i],
					2);
	return valid ? mm_fields_read(command_fields, command, object, error) :
		       mm_fail(error, "\"spans_ms\" is missing or invalid");
}

int mm_commands_read(struct json_object *object, struct mm_node_record *node,
		     struct mm_error *error)
{
	struct json_object *commands = json_object_object_get(object, "commands");
	struct json_object *ranks = json_object_object_get(object, "ranks");
	size_t count = mm_json_length(commands, MM_MAX_COMMANDS);

	node->commands = count ? calloc(count, sizeof(*node->commands)) : NULL;
	if (count && !node->commands)
		return mm_fail(error, "%m");
	for (; node->command_count < count; node->command_count++)
		if (read_command(json_object_array_get_idx(commands, node->command_count),
				 &node->commands[node->command_count], error) < 0)
			return -1;
	if (mm_fields_read_items(rank_fields, ranks, node->current.ranks,
				 sizeof(*node->current.ranks),
				 mm_json_length(ranks, MM_CURRENT_RANKS), error) < 0 ||
	    mm_fields_read(peak_fields, node, object, error) < 0)
		return -1;
	return mm_fields_read(current_fields, &node->current, object, error);
}
