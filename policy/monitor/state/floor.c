#include "monitor/state/floor.h"

#include "core/size-clues.h"
#include "core/text.h"

#include <math.h>
#include <string.h>

#define VIRTUAL_HEADROOM 1.15
/* A task starts as a copy of slurmstepd, whose size counts as its own. */
#define UNSEEN_RESIDENT_BYTES (16 * MM_MIB)

/* With memory per CPU or GPU, a step gets its CPUs' or GPUs' share, unless srun asks otherwise. */
static bool has_less_than_share(const struct mm_node_record *record, const struct mm_message *start)
{
	uint64_t bytes = start->step_request_bytes;
	bool by_cpu = start->request_per_cpu_bytes == record->request_per_cpu_bytes &&
		      bytes % record->request_per_cpu_bytes == 0;
	bool by_gpu = start->request_per_gpu_bytes == record->request_per_gpu_bytes &&
		      bytes % record->request_per_gpu_bytes == 0;

	return bytes < mm_known_or(record->request_bytes, 0) && !by_cpu && !by_gpu;
}

static bool has_own_request(const struct mm_node_record *record, const struct mm_message *start)
{
	if (start->has_own_memory == MM_STEP_MEMORY_FOLLOWS || record->request_bytes == MM_UNKNOWN)
		return false;
	return start->has_own_memory || has_less_than_share(record, start);
}

/* With less than their sum, steps that ran side by side would wait for each other, or fail. */
static void add_running_steps(struct mm_node_record *record, const struct mm_job_sample *job)
{
	uint64_t own_bytes = 0;
	uint64_t tasks = 0;

	for (const struct mm_step_sample *step = job->steps; step; step = step->next) {
		own_bytes += step->record.own_request ? step->record.request_bytes : 0;
		tasks += mm_sample_is_script(step) ? 0 : step->record.task_count;
	}
	mm_node_record_raise_floor(record, own_bytes, MM_FLOOR_STEPS);
	record->concurrent_tasks = mm_higher_known(record->concurrent_tasks, mm_max(tasks, 1));
}

void mm_floor_add_step(struct mm_node_record *record, struct mm_address_space *space,
		       const struct mm_job_sample *job, struct mm_step_sample *step,
		       const struct mm_message *start)
{
	/* How many times the job's request is the step's. */
	double times = (double)record->request_bytes / (double)mm_max(start->step_request_bytes, 1);

	step->record.own_request = has_own_request(record, start);
	add_running_steps(record, job);
	/* The script computes this step's part, and what it would make of less is not known. */
	if (!step->record.own_request && has_less_than_share(record, start))
		mm_node_record_raise_floor(record, record->request_bytes, MM_FLOOR_STEPS);
	mm_node_record_raise_floor(record, mm_limits_fixed_bytes(&job->limits.spec), MM_FLOOR_KEYS);
	record->concurrent_tasks = mm_max(record->concurrent_tasks, start->planned_tasks);
	if (record->request_per_cpu_bytes != MM_UNKNOWN)
		record->cpus = record->request_bytes / record->request_per_cpu_bytes;
	else if (start->cpus > 0)
		record->cpus = mm_higher_known(record->cpus, start->cpus);
	if (start->address_limit_bytes > 0)
		record->ending.address_limit_bytes =
			mm_min(record->ending.address_limit_bytes, start->address_limit_bytes);
	if (step->record.own_request || record->request_bytes == MM_UNKNOWN)
		return;
	mm_node_record_raise_floor(
		record, (uint64_t)fmin((double)mm_limits_fixed_bytes(&step->spec) * times, 0x1p60),
		MM_FLOOR_KEYS);
	if (start->vsize_factor > 0)
		space->request_ratio =
			fmax(space->request_ratio, times * 100 / (double)start->vsize_factor);
}

/* If the largest process came and went between two scans, its virtual size is not known. */
void mm_floor_add_address_space(struct mm_node_record *record, const struct mm_address_space *space,
				const struct mm_file_use *use)
{
	double bytes = (double)space->top_virtual_bytes * VIRTUAL_HEADROOM * space->request_ratio;
	bool saw_largest = space->top_virtual_bytes > 0 &&
			   use->totals.largest_resident_bytes <=
				   space->top_resident_bytes / 10 * 11 + UNSEEN_RESIDENT_BYTES;

	if (space->request_ratio > 0)
		mm_node_record_raise_floor(
			record, saw_largest ? (uint64_t)fmin(bytes, 0x1p60) : MM_UNLIMITED,
			MM_FLOOR_VIRTUAL_SIZE);
}
