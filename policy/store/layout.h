/*
 * The store: STORE/CLUSTER/UID/BUCKET/JOB/NODE.START.CGROUP.json. docs/internals.md has the rest.
 * Any function in policy/store may block.
 */
#ifndef MM_STORE_LAYOUT_H
#define MM_STORE_LAYOUT_H

#include "config/site.h"
#include "record/node.h"

#include <limits.h>
#include <sys/types.h>

/* In an array's folder, the symlink member.TASK points to that task's raw job id. */
#define MM_MEMBER_LINK "member."
/* The prefix of a lock's name. */
#define MM_LOCK_LINK "seat."
/* Only releases 0.3 and 0.4 made this one. */
#define MM_PARTIAL_LINK "published-in-part"
/* In an array's folder, for its members to agree on its sizing. */
#define MM_REQUEST_LINK "typed-request"
#define MM_TURN_LINK "sized."
/* Appended to a record's name while it is being written. */
#define MM_TEMP_SUFFIX ".new"

/* Enough to find a job's folder. */
struct mm_job_key {
	const char *cluster; /* NULL for any */
	uint64_t uid; /* MM_UNKNOWN for any */
	uint64_t job_id;
};

struct mm_job_key mm_job_key_of(const struct mm_job_facts *facts);

/*
 * If the caller is root, switch its fsuid and fsgid to store-user. Programs that it executes run as
 * root again. Call this before any other store function.
 */
int mm_store_enter(const struct mm_store *store, struct mm_error *error);

/* Whether `uid` is root or the caller's fsuid. */
bool mm_store_is_account(uid_t uid);

/* The job's folder, with * for any part that the key leaves unspecified. */
void mm_store_name_folder(const struct mm_store *store, struct mm_job_key key,
			  char folder[PATH_MAX]);

uint64_t mm_store_bucket_of(uint64_t job_id);

#endif
