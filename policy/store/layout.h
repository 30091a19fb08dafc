/*
 * The record folder: STORE/CLUSTER/UID/BUCKET/JOB/NODE.START.CGROUP.json. docs/store.md says why.
 * Any call in this folder may block.
 */
#ifndef MM_STORE_LAYOUT_H
#define MM_STORE_LAYOUT_H

#include "config/site.h"
#include "record/node.h"

#include <limits.h>
#include <sys/types.h>

/* In the folder of an array's id, a link of this name and a member's number gives its raw id. */
#define MM_MEMBER_LINK "member."
#define MM_LOCK_LINK "seat."
#define MM_PARTIAL_LINK "published-in-part"
/* After a record's name, while it is written. */
#define MM_TEMP_SUFFIX ".new"

/* Enough to find a job's folder. */
struct mm_job_key {
	const char *cluster; /* NULL for any */
	uint64_t uid; /* MM_UNKNOWN for any */
	uint64_t job_id;
};

struct mm_job_key mm_job_key_of(const struct mm_job_facts *facts);

/*
 * If the caller is root, use files as the site's account from here on. Programs that it starts are
 * root's again. Call it before anything else in this folder.
 */
int mm_store_enter(const struct mm_store *store, struct mm_error *error);

/* Whether it is root, or the account that the caller uses files as. */
bool mm_store_is_account(uid_t uid);

/* With * for what the key leaves open. */
void mm_store_name_folder(const struct mm_store *store, struct mm_job_key key,
			  char folder[PATH_MAX]);

uint64_t mm_store_bucket_of(uint64_t job_id);

#endif
