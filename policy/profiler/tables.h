/* The tables that the job's processes have handed in. Holding one keeps it after a kill. */
#ifndef MM_PROFILER_TABLES_H
#define MM_PROFILER_TABLES_H

#include "profiler/owners.h"

struct mm_held_table {
	struct mm_held_table *next;
	uint64_t pid;
	int fd; /* the connection, until the table has come through it; -1 in a stand-in */
	bool has_arrived;
	uint64_t ended_ms; /* when its process was seen to have exited or called exec; else 0 */
	bool was_large; /* at its end, though it was never profiled */
	bool has_forks; /* its process is one, or has had one */
	struct mm_owners owners;
	struct mm_profile *profile; /* the latest, or NULL */
	uint64_t file_bytes; /* these two are from that time: the process's mapped files, */
	uint64_t need_bytes; /* and the job's need */
};

/* Newest first. */
extern struct mm_held_table *mm_held_tables;

/* Take the connections that wait, if they come from our own user. False if it has no room. */
bool mm_tables_accept(int listener);

/* For a process that has no table, to hold its profile. NULL if there is no room. */
struct mm_held_table *mm_tables_add_stand_in(uint64_t pid);

/* Receive the tables that have come, and free those that ended at least `keep_ms` ago. */
void mm_tables_review(uint64_t keep_ms);

/* Whether a process that has been profiled is still held. */
bool mm_tables_have_profiles(void);

#endif
