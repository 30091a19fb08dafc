/* Finds shared memory left behind by exited processes. Reads only names and sizes. */
#ifndef MM_HOST_SHM_H
#define MM_HOST_SHM_H

#include <stdbool.h>
#include <stdint.h>

#define MM_SHM_NAMED 3

struct mm_shm_search {
	uint64_t job_id;
	uint64_t uid;
	uint64_t gid;
	uint64_t since_time;
	uint64_t max_size_bytes; /* a larger object is another job's */
};

/* The kernel does not say which job's pages an object holds, so these are candidates. */
struct mm_shm_list {
	/* Slurm gave the job its own /dev/shm and /tmp, and will clear them. */
	bool has_private_mounts;
	uint64_t count;
	uint64_t bytes;
	struct mm_shm_object {
		char name[128]; /* scrubbed */
		uint64_t bytes;
	} largest[MM_SHM_NAMED];
};

/* List the user's tmpfs files and SysV segments changed since `since_time`. Runs as that user. */
int mm_shm_find(const struct mm_shm_search *search, struct mm_shm_list *list);

#endif
