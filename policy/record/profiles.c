#include "record/profiles.h"

#include <stdlib.h>
#include <string.h>

#define ALLOCATION(member, type) MM_FIELD(#member, type, mm_allocation, member)
static const struct mm_field allocation_fields[] = {
	ALLOCATION(library, TEXT),
	ALLOCATION(function, TEXT),
	ALLOCATION(bytes, NUMBER),
	ALLOCATION(bytes_per_hour, COUNT),
	ALLOCATION(purpose, TEXT),
	MM_FIELD("filling", MARK, mm_allocation, is_filling),
	MM_FIELD("internal", MARK, mm_allocation, is_internal),
	{ 0 },
};

#define PROFILE(member, type) MM_FIELD(#member, type, mm_profile, member)
static const struct mm_field profile_fields[] = {
	PROFILE(pid, NUMBER),
	PROFILE(command, TEXT),
	PROFILE(step, TEXT),
	PROFILE(rank, MAYBE),
	PROFILE(elapsed_ms, NUMBER),
	PROFILE(bytes, NUMBER),
	PROFILE(unexplained_bytes, NUMBER),
	MM_FIELD("profiled", MARK, mm_profile, is_profiled),
	MM_FIELD("killed", MARK, mm_profile, was_killed),
	MM_FIELD("at_peak", MARK, mm_profile, is_at_peak),
	{ 0 },
};

static const struct mm_field node_fields[] = {
	MM_FIELD("profile_has_gap", MARK, mm_profiles, have_gap),
	{ 0 },
};

struct mm_placed_profile mm_job_main_profile(const struct mm_job_record *job, const char *step)
{
	struct mm_placed_profile best = { 0 };

	/* The node with the highest peak comes first. */
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		for (size_t i = 0; node->profiles && i < node->profiles->count; i++) {
			const struct mm_profile *profile = &node->profiles->list[i];

			if ((!step || strcmp(profile->step, step) == 0) &&
			    (!best.profile || (profile->was_killed && !best.profile->was_killed)))
				best = (struct mm_placed_profile){ profile, node };
		}
	}
	return best;
}

struct mm_placed_profile mm_job_current_profile(const struct mm_job_record *job)
{
	struct mm_placed_profile best = { 0 };

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++)
		if (node->profiles && node->profiles->current.count > 0 &&
		    (!best.profile || node->profiles->current.list->bytes > best.profile->bytes))
			best = (struct mm_placed_profile){ node->profiles->current.list, node };
	return best;
}

void mm_allocations_write(const struct mm_profile *profile, struct json_object *object)
{
	if (profile && profile->is_profiled)
		mm_fields_write_list(allocation_fields, object, "allocations", profile->allocations,
				     sizeof(*profile->allocations), profile->count);
	else
		json_object_object_add(object, "allocations", NULL);
	mm_json_add_number(object, "unexplained_bytes",
			   profile ? profile->unexplained_bytes : MM_UNKNOWN);
}

static void write_list(const struct mm_profile *list, size_t count, struct json_object *array)
{
	for (const struct mm_profile *profile = list; profile < list + count; profile++) {
		struct json_object *object = json_object_new_object();

		mm_fields_write(profile_fields, profile, object);
		mm_allocations_write(profile, object);
		json_object_array_add(array, object);
	}
}

void mm_current_profiles_write(const struct mm_node_record *node, struct json_object *object)
{
	if (node->profiles)
		write_list(node->profiles->current.list, node->profiles->current.count,
			   mm_json_add_array(object, "current_profiles"));
}

void mm_profiles_write(const struct mm_node_record *node, struct json_object *object)
{
	const struct mm_profiles *profiles = node->profiles;

	if (!profiles)
		return;
	mm_fields_write(node_fields, profiles, object);
	write_list(profiles->list, profiles->count, mm_json_add_array(object, "profiles"));
	mm_current_profiles_write(node, object);
}

static int read_profile(struct json_object *object, struct mm_profile *profile,
			struct mm_error *error)
{
	struct json_object *allocations = json_object_object_get(object, "allocations");

	profile->count = mm_json_length(allocations, MM_MAX_ALLOCATIONS);
	if (mm_fields_read_items(allocation_fields, allocations, profile->allocations,
				 sizeof(*profile->allocations), profile->count, error) < 0)
		return -1;
	return mm_fields_read(profile_fields, profile, object, error);
}

static int read_list(struct json_object *array, struct mm_profile *list, size_t most, size_t *count,
		     struct mm_error *error)
{
	for (*count = 0; *count < mm_json_length(array, most); ++*count)
		if (read_profile(json_object_array_get_idx(array, *count), &list[*count], error) <
		    0)
			return -1;
	return 0;
}

int mm_profiles_read(struct json_object *object, struct mm_node_record *node,
		     struct mm_error *error)
{
	struct json_object *array = json_object_object_get(object, "profiles");
	struct mm_profiles *profiles;

	if (!array)
		return 0;
	profiles = node->profiles = calloc(1, sizeof(*profiles));
	if (!profiles)
		return mm_fail(error, "%m");
	if (mm_fields_read(node_fields, profiles, object, error) < 0 ||
	    read_list(array, profiles->list, MM_MAX_PROFILES, &profiles->count, error) < 0)
		return -1;
	return read_list(json_object_object_get(object, "current_profiles"), profiles->current.list,
			 MM_CURRENT_PROFILES, &profiles->current.count, error);
}
