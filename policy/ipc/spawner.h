/*
 * With namespace/linux, a step and all that it starts may be in the job's pid namespace, and are
 * killed with it before the job has ended. The extern step is outside, so it starts the monitor.
 */
#ifndef MM_IPC_SPAWNER_H
#define MM_IPC_SPAWNER_H

#include "ipc/address.h"

struct mm_spawner;

/* For the extern step: a thread that serves the job's other steps. */
struct mm_spawner *mm_spawner_create(const struct mm_address *address, struct mm_error *error);
void mm_spawner_destroy(struct mm_spawner *spawner);

/* Whether the job has a spawner, and it is outside the caller's pid namespace. */
bool mm_spawner_is_outside(const struct mm_address *address);

/* As mm_spawn_monitor, but done by the spawner. */
int mm_spawner_ask(const struct mm_address *address, int listener, struct mm_error *error);

#endif
