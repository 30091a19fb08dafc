/* Starting a thread, or the monitor, from inside slurmstepd. */
#ifndef MM_IPC_SPAWN_H
#define MM_IPC_SPAWN_H

#include "ipc/address.h"

#include <pthread.h>

/* The thread blocks all signals, so that slurmstepd's own threads receive them. Sets errno. */
int mm_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Start it as a daemon outside the job's cgroup. It inherits only the listening socket. */
int mm_spawn_monitor(const struct mm_address *address, int listener, struct mm_error *error);

/*
 * With namespace/linux, a step and all that it starts may be in the job's pid namespace, and are
 * killed with it before the job has ended. The extern step is outside, so it starts the monitor.
 */
struct mm_spawner;

/* For the extern step: a thread that serves the job's other steps. */
struct mm_spawner *mm_spawner_create(const struct mm_address *address, struct mm_error *error);
void mm_spawner_destroy(struct mm_spawner *spawner);

/* Whether the job has a spawner, and it is outside the caller's pid namespace. */
bool mm_spawner_is_outside(const struct mm_address *address);

/* As mm_spawn_monitor, but done by the spawner. */
int mm_spawner_ask(const struct mm_address *address, int listener, struct mm_error *error);

#endif
