/* What slurmstepd itself knows of the job and the step. */
#ifndef MM_SPANK_IDENTITY_H
#define MM_SPANK_IDENTITY_H

#include "ipc/address.h"
#include "ipc/connection.h"
#include "ipc/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

/* The START message's ids, counts, requests and names. */
void mm_identity_read(spank_t spank, uint32_t step_id, struct mm_message *start);

/* An address whose paths are yet to be found. */
struct mm_address mm_identity_address(struct mm_arguments settings);

/* Whether Slurm may put the job's steps in a pid namespace. */
bool mm_identity_has_namespaces(void);

/* Whether none of Slurm's plugins on this node will put a task in a cgroup. */
bool mm_identity_has_no_cgroups(void);

/* Whether the site has JobFileAppend=1. */
bool mm_identity_appends_by_default(void);

/* Set JobFileAppend in this slurmstepd, which runs only this step. */
void mm_identity_set_append(void);

/* Read the site's settings, and start to log about the job at their level. Logs a bad file. */
void mm_identity_read_site(uint64_t job_id, struct mm_arguments settings, struct mm_site *site);

/*
 * From 26.05, Slurm can lower a running job's memory. It calls no hook, and may write no limit.
 * Call this from init_post_opt, to have the connection's thread tell the monitor of any change.
 */
void mm_identity_watch_request(spank_t spank, struct mm_connection *connection);

#endif
