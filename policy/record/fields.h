/* Copying between structs and JSON objects by a table of fields. */
#ifndef MM_RECORD_FIELDS_H
#define MM_RECORD_FIELDS_H

#include "base/log.h"

#include <json.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum mm_field_type {
	MM_FIELD_NUMBER, /* uint64_t */
	MM_FIELD_MAYBE, /* uint64_t; MM_UNKNOWN is null */
	MM_FIELD_COUNT, /* uint64_t; absent is 0 */
	MM_FIELD_RANGE, /* uint64_t[2] */
	MM_FIELD_TEXT, /* char[]; empty is null */
	MM_FIELD_FLAG, /* bool */
	MM_FIELD_MARK, /* bool; absent is false */
};

/* A table ends with a field that has no name. */
struct mm_field {
	const char *name;
	enum mm_field_type type;
	size_t offset;
	size_t size;
};

#define MM_FIELD(name, type, owner, member) \
	{ \
		name, MM_FIELD_##type, offsetof(struct owner, member), \
			sizeof(((struct owner *)0)->member) \
	}

/* MM_UNKNOWN and empty text are null. */
void mm_json_add_number(struct json_object *object, const char *key, uint64_t number);
void mm_json_add_text(struct json_object *object, const char *key, const char *text);

/* Returns the new, empty array. */
struct json_object *mm_json_add_array(struct json_object *object, const char *key);

/* 0 unless it is an array. A later release may keep more items, so only the first are read. */
size_t mm_json_length(struct json_object *array, size_t most);

/* Print the object as one line, and free it. */
void mm_json_finish(struct json_object *object, FILE *out);

struct json_object *mm_numbers_write(const uint64_t *numbers, size_t count);
bool mm_numbers_read(struct json_object *array, uint64_t *numbers, size_t count);

void mm_fields_write(const struct mm_field *fields, const void *item, struct json_object *object);

/* A nullable field may also be absent, so that later formats can add such fields. */
int mm_fields_read(const struct mm_field *fields, void *item, struct json_object *object,
		   struct mm_error *error);

/* Add the items to the object, as the array `name`. */
void mm_fields_write_list(const struct mm_field *fields, struct json_object *object,
			  const char *name, const void *items, size_t item_size, size_t count);

/* Read the first `count` items of an array that has at least so many. */
int mm_fields_read_items(const struct mm_field *fields, struct json_object *array, void *items,
			 size_t item_size, size_t count, struct mm_error *error);

/* Read the array `name` of the object into a new heap list of at most `capacity` items. */
int mm_fields_read_list(const struct mm_field *fields, struct json_object *object, const char *name,
			size_t item_size, size_t capacity, void **items, size_t *count,
			struct mm_error *error);

#endif
