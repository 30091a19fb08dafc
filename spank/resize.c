#include "resize.h"

#include "identity.h"

#include <slurm/slurm.h>
#include <string.h>

/*
 * Only S_JOB_ALLOC_MEM shows the change, and a handle lasts only for its hook. It is 48 bytes on
 * the hook's stack, which point to what slurmstepd keeps until it unloads us, so a copy stays
 * valid.
 * Its size is private, so we copy more of that stack than it needs.
 */
static void *handle[16];

static uint64_t read_request_bytes(void)
{
	return mm_identity_job_request_bytes((spank_t)handle);
}

void mm_resize_watch(spank_t spank, struct mm_connection *connection)
{
	if (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0) || !connection)
		return;
	memcpy(handle, spank, sizeof(handle));
	mm_connection_watch_request(connection, read_request_bytes);
}
