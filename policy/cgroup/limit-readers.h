/*
 * Reports the processes that read a cgroup's limit, through fanotify. It only listens, so it never
 * delays them. It needs root.
 */
#ifndef MM_CGROUP_LIMIT_READERS_H
#define MM_CGROUP_LIMIT_READERS_H

#include <stdint.h>

/* Returns a descriptor, or -1. It counts against the quota of that user, and not root's. */
int mm_limit_readers_open(uint64_t uid);

/* A watched file stays in memory, so unwatch it before its cgroup goes. */
void mm_limit_readers_watch(int fd, const char *cgroup);
void mm_limit_readers_unwatch(int fd, const char *cgroup);

/* Visit the readers since the last call, but for this process. Never blocks. */
void mm_limit_readers_each(int fd, void (*visit)(uint64_t pid, void *data), void *data);

#endif
