#include "monitor/resize.h"

void mm_resize_job(struct mm_job *job, uint64_t request_bytes)
{
	struct mm_node_record *record = &job->state->record;
	struct mm_job_sample *sample = &job->state->sample;

	if (request_bytes == 0 || request_bytes >= record->request_bytes)
		return;
	record->request_bytes = sample->limits.request_bytes = request_bytes;
	/* The new request is for the node, however the first was given. */
	record->request_per_cpu_bytes = record->request_per_gpu_bytes = MM_UNKNOWN;
	record->floor_bytes = record->floor_bytes == MM_UNKNOWN ?
				      MM_UNKNOWN :
				      mm_min(record->floor_bytes, request_bytes);
	for (struct mm_step_sample *step = sample->steps; step; step = step->next)
		step->record.request_bytes = step->limits.request_bytes =
			mm_min(step->record.request_bytes, request_bytes);
	job->needs_save = true;
	job->next_enforce_ms = job->next_tick_ms = 0;
}
