/* The heap profiles of a job: which one stands for it, and their JSON. */
#ifndef MM_RECORD_PROFILES_H
#define MM_RECORD_PROFILES_H

#include "record/fields.h"
#include "record/job.h"

struct mm_placed_profile {
	const struct mm_profile *profile; /* NULL if there is none */
	const struct mm_node_record *node;
};

/* The killed process, or else the largest at the job's peak. With a step, of that step alone. */
struct mm_placed_profile mm_job_main_profile(const struct mm_job_record *job, const char *step);

/* The largest process now, on any node. */
struct mm_placed_profile mm_job_current_profile(const struct mm_job_record *job);

/* Add `allocations` and `unexplained_bytes`, which are null if the process was not profiled. */
void mm_allocations_write(const struct mm_profile *profile, struct json_object *object);

/* The second adds `profiles`, and `current_profiles` as the first does, if the node has any. */
void mm_current_profiles_write(const struct mm_node_record *node, struct json_object *object);
void mm_profiles_write(const struct mm_node_record *node, struct json_object *object);

int mm_profiles_read(struct json_object *object, struct mm_node_record *node,
		     struct mm_error *error);

#endif
