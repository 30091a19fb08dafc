/*
 * How a job's processes and its monitor reach the profiler. It gets the monitor's packets on stdin
 * and answers there, and has the socket for the processes' tables as stdout.
 */
#ifndef MM_IPC_PROFILER_H
#define MM_IPC_PROFILER_H

#include "cgroup/tree.h"
#include "host/subprocess.h"
#include "measure/kmsg.h"
#include "measure/profile.h"

#include <limits.h>

#define MM_PRELOAD_VARIABLE "LD_PRELOAD"
#define MM_PRELOAD_SIZE 16384
/* Tables that wait count towards a limit on the descriptors that the user has in transit. */
#define MM_PROFILER_BACKLOG 512

/* The first packet. */
struct mm_profiler_setup {
	char release[16]; /* the structs below may differ between releases */
	uint64_t uid;
	uint64_t gid;
	char groups[MM_GROUPS_SIZE];
	char cgroup[MM_CGROUP_PATH_SIZE];
	char script[PATH_MAX];
};

enum mm_profiler_topic {
	MM_PROFILE_RUNNING, /* the largest processes */
	MM_PROFILE_VICTIM,
	MM_PROFILE_NOTHING, /* only free the tables of those that have ended */
};

/* Each gets one reply. */
struct mm_profiler_request {
	enum mm_profiler_topic topic;
	uint64_t elapsed_ms;
	bool is_near_max; /* so hold no process's memory, which could cause a second kill */
	bool is_stalled; /* by its limit, so what grew until then counts as growing */
	struct mm_process victim; /* zeros if the kernel's log did not say */
	char step[16]; /* these two are the victim's */
	uint64_t rank;
};

/* The packet ends after its last profile. */
struct mm_profiler_reply {
	enum mm_profiler_topic topic;
	uint64_t cpu_ms; /* that it took */
	struct mm_profile profiles[MM_MAX_PROFILES]; /* largest first */
};

struct mm_socket_name {
	char text[100];
};

/* The abstract name of the socket for tables, from the monitor's folder or its last part. */
struct mm_socket_name mm_profiler_socket_name(const char *folder);

/* Create that socket. Returns a descriptor that never blocks, or -1. */
int mm_profiler_listen(const char *folder);

/*
 * The new value of LD_PRELOAD, with the library first or without it. A job that another one
 * submits inherits the old value. False if it does not change, or would be too long.
 */
bool mm_preload_edit(const char *old, bool with_library, char value[MM_PRELOAD_SIZE]);

#endif
