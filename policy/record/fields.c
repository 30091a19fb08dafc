#include "record/fields.h"

#include "core/text.h"
#include "core/units.h"

#include <stdlib.h>

/* Beyond any real size, count or time, and small enough that sums and margins cannot overflow. */
#define LARGEST_NUMBER (INT64_C(1) << 60)

static struct json_object *new_number(uint64_t number)
{
	return number == MM_UNKNOWN ? NULL : json_object_new_int64((int64_t)number);
}

static struct json_object *new_value(const struct mm_field *field, const void *member)
{
	const uint64_t *numbers = member;
	struct json_object *range;

	switch (field->type) {
	case MM_FIELD_RANGE:
		range = json_object_new_array();
		json_object_array_add(range, new_number(numbers[0]));
		json_object_array_add(range, new_number(numbers[1]));
		return range;
	case MM_FIELD_TEXT:
		return *(const char *)member ? json_object_new_string(member) : NULL;
	case MM_FIELD_FLAG:
		return json_object_new_boolean(*(const bool *)member);
	default:
		return new_number(*numbers);
	}
}

void mm_fields_write(const struct mm_field *fields, const void *item, struct json_object *object)
{
	for (; fields->name; fields++)
		json_object_object_add(object, fields->name,
				       new_value(fields, (const char *)item + fields->offset));
}

static bool read_number(struct json_object *value, uint64_t *number)
{
	int64_t read = json_object_get_int64(value);

	*number = (uint64_t)read;
	return json_object_is_type(value, json_type_int) && read >= 0 && read < LARGEST_NUMBER;
}

static bool read_value(const struct mm_field *field, void *member, struct json_object *value)
{
	uint64_t *numbers = member;

	switch (field->type) {
	case MM_FIELD_MAYBE:
		*numbers = MM_UNKNOWN;
		return !value || read_number(value, numbers);
	case MM_FIELD_RANGE:
		return json_object_is_type(value, json_type_array) &&
		       read_number(json_object_array_get_idx(value, 0), &numbers[0]) &&
		       read_number(json_object_array_get_idx(value, 1), &numbers[1]);
	case MM_FIELD_TEXT:
		mm_format(member, field->size, "%s", value ? json_object_get_string(value) : "");
		mm_scrub(member);
		return !value || json_object_is_type(value, json_type_string);
	case MM_FIELD_FLAG:
		*(bool *)member = json_object_get_boolean(value);
		return json_object_is_type(value, json_type_boolean);
	default:
		return read_number(value, numbers);
	}
}

int mm_fields_read(const struct mm_field *fields, void *item, struct json_object *object,
		   struct mm_error *error)
{
	for (; fields->name; fields++)
		if (!read_value(fields, (char *)item + fields->offset,
				json_object_object_get(object, fields->name)))
			return mm_fail(error, "\"%s\" is missing or invalid", fields->name);
	return 0;
}

void mm_fields_write_list(const struct mm_field *fields, const void *items, size_t item_size,
			  size_t count, struct json_object *array)
{
	for (size_t i = 0; i < count; i++) {
		struct json_object *object = json_object_new_object();

		mm_fields_write(fields, (const char *)items + i * item_size, object);
		json_object_array_add(array, object);
	}
}

int mm_fields_read_list(const struct mm_field *fields, struct json_object *object, const char *name,
			size_t item_size, size_t capacity, void **items, size_t *count,
			struct mm_error *error)
{
	struct json_object *array = json_object_object_get(object, name);
	size_t length;

	if (!json_object_is_type(array, json_type_array) ||
	    json_object_array_length(array) > capacity)
		return mm_fail(error, "\"%s\" is missing or invalid", name);
	length = json_object_array_length(array);
	*items = length ? calloc(length, item_size) : NULL;
	if (length && !*items)
		return mm_fail(error, "%m");
	for (*count = 0; *count < length; ++*count)
		if (mm_fields_read(fields, (char *)*items + *count * item_size,
				   json_object_array_get_idx(array, *count), error) < 0)
			return -1;
	return 0;
}
