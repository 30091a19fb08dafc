#include "record/fields.h"

#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

/* Beyond any real size, count or time, and small enough that sums and margins cannot overflow. */
#define MAX_NUMBER (INT64_C(1) << 60)

static struct json_object *new_number(uint64_t number)
{
	return number == MM_UNKNOWN ? NULL : json_object_new_int64((int64_t)number);
}

static struct json_object *new_text(const char *text)
{
	return *text ? json_object_new_string(text) : NULL;
}

void mm_json_add_number(struct json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, new_number(number));
}

void mm_json_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, new_text(text));
}

struct json_object *mm_json_add_array(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

size_t mm_json_length(struct json_object *array, size_t most)
{
	return json_object_is_type(array, json_type_array) ?
		       mm_min(json_object_array_length(array), most) :
		       0;
}

void mm_json_finish(struct json_object *object, FILE *out)
{
	fprintf(out, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

struct json_object *mm_numbers_write(const uint64_t *numbers, size_t count)
{
	struct json_object *array = json_object_new_array();

	for (size_t i = 0; i < count; i++)
		json_object_array_add(array, new_number(numbers[i]));
	return array;
}

static struct json_object *new_value(const struct mm_field *field, const void *member)
{
	const uint64_t *numbers = member;

	switch (field->type) {
	case MM_FIELD_RANGE:
		return mm_numbers_write(numbers, 2);
	case MM_FIELD_TEXT:
		return new_text(member);
	case MM_FIELD_FLAG:
	case MM_FIELD_MARK:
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
	return json_object_is_type(value, json_type_int) && read >= 0 && read < MAX_NUMBER;
}

bool mm_numbers_read(struct json_object *array, uint64_t *numbers, size_t count)
{
	bool valid = json_object_is_type(array, json_type_array);

	for (size_t i = 0; valid && i < count; i++)
		valid = read_number(json_object_array_get_idx(array, i), &numbers[i]);
	return valid;
}

static bool read_text(struct json_object *value, char *text, size_t size)
{
	mm_format(text, size, "%s", value ? json_object_get_string(value) : "");
	mm_scrub(text);
	return !value || json_object_is_type(value, json_type_string);
}

static bool read_value(const struct mm_field *field, void *member, struct json_object *value)
{
	uint64_t *numbers = member;

	switch (field->type) {
	case MM_FIELD_MAYBE:
		*numbers = MM_UNKNOWN;
		return !value || read_number(value, numbers);
	case MM_FIELD_COUNT:
		*numbers = 0;
		return !value || read_number(value, numbers);
	case MM_FIELD_RANGE:
		return mm_numbers_read(value, numbers, 2);
	case MM_FIELD_TEXT:
		return read_text(value, member, field->size);
	case MM_FIELD_FLAG:
	case MM_FIELD_MARK:
		*(bool *)member = json_object_get_boolean(value);
		return json_object_is_type(value, json_type_boolean) ||
		       (!value && field->type == MM_FIELD_MARK);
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

void mm_fields_write_list(const struct mm_field *fields, struct json_object *object,
			  const char *name, const void *items, size_t item_size, size_t count)
{
	struct json_object *array = mm_json_add_array(object, name);

	for (size_t i = 0; i < count; i++) {
		struct json_object *item = json_object_new_object();

		mm_fields_write(fields, (const char *)items + i * item_size, item);
		json_object_array_add(array, item);
	}
}

int mm_fields_read_items(const struct mm_field *fields, struct json_object *array, void *items,
			 size_t item_size, size_t count, struct mm_error *error)
{
	for (size_t i = 0; i < count; i++)
		if (mm_fields_read(fields, (char *)items + i * item_size,
				   json_object_array_get_idx(array, i), error) < 0)
			return -1;
	return 0;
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
	*count = length;
	return mm_fields_read_items(fields, array, *items, item_size, length, error);
}
