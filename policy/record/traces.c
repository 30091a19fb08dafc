#include "record/traces.h"

#include "record/fields.h"

#include <stdlib.h>

static const struct mm_field trace_fields[] = {
	MM_FIELD("step", TEXT, mm_trace, step),
	MM_FIELD("rank", MAYBE, mm_trace, rank),
	{ 0 },
};

static struct json_object *new_point(struct mm_level level)
{
	const uint64_t numbers[] = { level.time_ms, level.private_bytes, level.shared_bytes,
				     level.kernel_bytes };

	return mm_numbers_write(numbers, MM_COUNT(numbers));
}

struct json_object *mm_traces_write(const struct mm_node_record *record)
{
	struct json_object *array = record->trace_count ? json_object_new_array() : NULL;

	for (size_t i = 0; i < record->trace_count; i++) {
		const struct mm_timeline *timeline = &record->traces[i].timeline;
		struct json_object *object = json_object_new_object();
		struct json_object *points = json_object_new_array();

		mm_fields_write(trace_fields, &record->traces[i], object);
		for (size_t k = 0; k < timeline->count; k++)
			json_object_array_add(points, new_point(mm_timeline_at(timeline, k)));
		json_object_object_add(object, "points", points);
		json_object_array_add(array, object);
	}
	return array;
}

static bool read_points(struct json_object *points, struct mm_timeline *timeline)
{
	if (!json_object_is_type(points, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(points); i++) {
		uint64_t numbers[4];

		if (!mm_numbers_read(json_object_array_get_idx(points, i), numbers,
				     MM_COUNT(numbers)) ||
		    !mm_timeline_restore(timeline, (struct mm_level){ numbers[0], numbers[1],
								      numbers[2], numbers[3] }))
			return false;
	}
	return true;
}

int mm_traces_read(struct json_object *array, struct mm_node_record *record, struct mm_error *error)
{
	size_t count;

	if (!array)
		return 0;
	if (!json_object_is_type(array, json_type_array))
		return mm_fail(error, "\"" MM_TRACES_KEY "\" is invalid");
	count = mm_min(json_object_array_length(array), MM_MAX_TRACES);
	record->traces = calloc(MM_MAX_TRACES, sizeof(*record->traces));
	if (!record->traces)
		return mm_fail(error, "%m");
	for (; record->trace_count < count; record->trace_count++) {
		struct json_object *object = json_object_array_get_idx(array, record->trace_count);
		struct mm_trace *trace = &record->traces[record->trace_count];

		if (mm_fields_read(trace_fields, trace, object, error) < 0 ||
		    !read_points(json_object_object_get(object, "points"), &trace->timeline))
			return mm_fail(error, "\"" MM_TRACES_KEY "\" is invalid");
	}
	return 0;
}
