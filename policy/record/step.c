#include "record/step.h"

#include <string.h>

struct mm_step_total mm_step_total_of(const struct mm_job_record *job, const char *step)
{
	struct mm_step_total total = { 0 };

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		for (size_t i = 0; i < node->step_count; i++) {
			if (strcmp(node->steps[i].step, step) != 0)
				continue;
			total.node_count++;
			total.oom_kills += node->steps[i].oom_kills;
			if (!total.highest_node ||
			    node->steps[i].peak_bytes > total.highest.peak_bytes) {
				total.highest = node->steps[i];
				total.highest_node = node;
			}
		}
	}
	return total;
}

void mm_job_narrow_to(struct mm_job_record *job, const char *step)
{
	for (struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		size_t steps = 0;
		size_t tasks = 0;

		for (size_t i = 0; i < node->step_count; i++)
			if (strcmp(node->steps[i].step, step) == 0)
				node->steps[steps++] = node->steps[i];
		for (size_t i = 0; i < node->task_count; i++)
			if (strcmp(node->tasks[i].step, step) == 0)
				node->tasks[tasks++] = node->tasks[i];
		node->step_count = steps;
		node->task_count = tasks;
	}
	mm_job_find_highest_task(job);
}
