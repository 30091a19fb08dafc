#include "monitor/sample/sample.h"

#include "clock.h"

#include <string.h>

const struct mm_meter *mm_sample_meter(const struct mm_job_sample *job,
				       const struct mm_step_sample *step)
{
	return step ? &step->meter : &job->meter;
}

struct mm_spec mm_sample_job_spec(const struct mm_job_sample *job,
				  const struct mm_step_sample *step)
{
	struct mm_spec spec = job->limits.spec;

	if (spec.by_default && step && step->has_spec) {
		spec.oom = MM_OOM_PROCESS;
		spec.signal = (struct mm_signal){ 0 };
	}
	return spec;
}

uint64_t mm_sample_only_rank(const struct mm_step_sample *step)
{
	bool has_one = step->record.task_count == 1 && step->known_tasks == 1;

	return has_one ? step->tasks[0].rank : MM_UNKNOWN;
}

bool mm_sample_next_rank(struct mm_rank_cursor *cursor)
{
	for (; cursor->step; cursor->step = cursor->step->next, cursor->next = 0) {
		const struct mm_step_sample *step = cursor->step;
		bool has_meters = step->known_tasks > 0 && step->tasks[0].has_cgroup;

		if ((cursor->only && step != cursor->only) ||
		    cursor->next == (has_meters ? step->known_tasks : 1))
			continue;
		cursor->meter = has_meters ? &step->tasks[cursor->next].meter : &step->meter;
		cursor->rank =
			has_meters ? step->tasks[cursor->next].rank : mm_sample_only_rank(step);
		cursor->next++;
		return true;
	}
	return false;
}

bool mm_sample_is_script(const struct mm_step_sample *step)
{
	return strcmp(step->record.step, "batch") == 0 ||
	       strcmp(step->record.step, "interactive") == 0;
}

struct mm_finding mm_sample_finding(const struct mm_job_sample *job, const char *kind)
{
	struct mm_finding finding = mm_finding_blank(kind, job->node);

	finding.elapsed_ms = mm_sub_sat(mm_now_ms(), job->meter.origin_ms);
	return finding;
}
