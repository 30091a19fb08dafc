/* What a job's next request must fit besides its peak: its steps, its keys and its address space.
 */
#ifndef MM_MONITOR_STATE_FLOOR_H
#define MM_MONITOR_STATE_FLOOR_H

#include "core/file-use.h"
#include "ipc/protocol.h"
#include "monitor/sample/sample.h"

/* Start from zeros. */
struct mm_address_space {
	double request_ratio; /* the request over the lowest limit that VSizeFactor set; else 0 */
	uint64_t top_virtual_bytes; /* these two are the most that a scan saw in any one process */
	uint64_t top_resident_bytes;
};

/* Call this once the step is in the job's list. */
void mm_floor_add_step(struct mm_node_record *record, struct mm_address_space *space,
		       const struct mm_job_sample *job, struct mm_step_sample *step,
		       const struct mm_message *start);

/* Under VSizeFactor, raise the record's floor to what the largest address space needs. */
void mm_floor_add_address_space(struct mm_node_record *record, const struct mm_address_space *space,
				const struct mm_file_use *use);

#endif
