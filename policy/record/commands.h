/* A node's commands, and its current use, as JSON. */
#ifndef MM_RECORD_COMMANDS_H
#define MM_RECORD_COMMANDS_H

#include "base/log.h"
#include "record/node.h"

#include <json.h>

/* NULL if it was not seen, as for mm_commands_at_peak. */
const struct mm_command *mm_node_peak_command(const struct mm_node_record *node);

/* These add their fields to the object. */
void mm_commands_write(const struct mm_node_record *node, struct json_object *object);
void mm_current_write(const struct mm_current *current, struct json_object *object);

/* Reads the fields of both. Older releases wrote neither. */
int mm_commands_read(struct json_object *object, struct mm_node_record *node,
		     struct mm_error *error);

#endif
