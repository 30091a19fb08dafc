/* What a job's next request must fit beyond its peak: its steps, its keys and its address space. */
#ifndef MM_MONITOR_STATE_FLOOR_H
#define MM_MONITOR_STATE_FLOOR_H

#include "core/file-use.h"
#include "ipc/protocol.h"
#include "record/node.h"

struct mm_job;
struct mm_step;

/* Start from zeros. */
struct mm_address_space {
	double request_ratio; /* the request over the lowest limit that VSizeFactor set; else 0 */
	uint64_t top_virtual_bytes; /* these two are of any one process that a census saw */
	uint64_t top_resident_bytes;
};

/* Once the step runs. */
void mm_shape_note_step(struct mm_job *job, struct mm_step *step, const struct mm_message *start);

/* Under VSizeFactor, raise the record's floor to what the largest address space needs. */
void mm_shape_enter_address_space(const struct mm_address_space *space,
				  const struct mm_file_use *use, struct mm_node_record *record);

#endif
