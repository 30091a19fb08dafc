#include "report/bound.h"

#include "core/text.h"

static const char *const kinds[] = { [MM_BOUND_TASK] = "task",
				     [MM_BOUND_STEP] = "step",
				     [MM_BOUND_JOB] = "job",
				     [MM_BOUND_NODE] = "node" };

void mm_bound_enter(const struct mm_bound *bound, struct mm_level level, struct mm_finding *finding)
{
	MM_COPY(finding->limit, kinds[bound->kind]);
	MM_COPY(finding->step, bound->step);
	finding->limit_bytes = bound->bytes;
	finding->bytes = mm_level_bytes(level);
	finding->private_bytes = level.private_bytes;
	finding->shared_bytes = level.shared_bytes;
	finding->kernel_bytes = level.kernel_bytes;
}
