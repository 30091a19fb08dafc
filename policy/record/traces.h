/* Timelines as JSON. Private to this folder. */
#ifndef MM_RECORD_TRACES_H
#define MM_RECORD_TRACES_H

#include "record/node.h"

#include <json.h>

#define MM_TRACES_KEY "timelines"

/* NULL if the record has none. */
struct json_object *mm_traces_write(const struct mm_node_record *record);

int mm_traces_read(struct json_object *array, struct mm_node_record *record,
		   struct mm_error *error);

#endif
