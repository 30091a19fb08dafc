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

#define MM_VARIABLE_SIZE 16384
/* Tables that wait count towards a limit on the descriptors that the user has in transit. */
#define MM_PROFILER_BACKLOG 256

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
	uint64_t need_bytes; /* the job's */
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

/* Create the socket for tables. `folder` is the monitor's. Returns -1, or a descriptor that never
 * blocks. */
int mm_profiler_listen(const char *folder);

struct mm_environment {
	/* "" if it is unset, and NULL if it is too long. Valid until the next call. */
	const char *(*get)(void *context, const char *name);
	/* "" unsets it. */
	void (*set)(void *context, const char *name, const char *value);
	void *context;
};

/* That of this process. */
extern const struct mm_environment mm_own_environment;

/*
 * Have new processes load that library first, and send their tables to the monitor's profiler. With
 * no `folder`, undo that: a job inherits the environment of the one that submitted it.
 */
void mm_preload(const struct mm_environment *environment, const char *library, const char *folder);

#endif
