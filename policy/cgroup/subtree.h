/*
 * A tree of our own, under a cgroup that is delegated to us. Its base can hold no process while it
 * hands down the memory controller, so our own processes live in BASE/system.
 */
#ifndef MM_CGROUP_SUBTREE_H
#define MM_CGROUP_SUBTREE_H

#include "cgroup/tree.h"

/* Whether the caller, which is in it, is alone there and may make a tree under it. */
bool mm_subtree_is_possible(const char *base);

/* Move the caller to BASE/system, and have the base hand down the memory controller. */
int mm_subtree_enter(const char *base, struct mm_error *error);

/* Put the base back as it was, once the job's part is removed. */
void mm_subtree_leave(const char *base);

/* Create the cgroup and those between, touching nothing above the base. */
int mm_subtree_create(const char *base, const char *path, struct mm_error *error);

/* Remove the cgroup and all below it. Its processes go to `refuge`; with NULL, they keep theirs. */
void mm_subtree_remove(const char *path, const char *destination);

/* Signal every process in the cgroup and below it. */
void mm_subtree_signal(const char *path, int number);

#endif
