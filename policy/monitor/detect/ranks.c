#include "monitor/detect/ranks.h"

#include "core/text.h"

#include <string.h>

bool mm_ranks_fastest(const struct mm_job_sample *job, const struct mm_step_sample *step,
		      enum mm_growth_trigger occasion, struct mm_grower *grower)
{
	struct mm_growth growth;
	uint64_t alike = 0;

	*grower = (struct mm_grower){ .rank = MM_UNKNOWN };
	for (struct mm_rank_cursor at = { .only = step, .step = job->steps };
	     mm_sample_next_rank(&at);) {
		if (!mm_growth_find(&at.meter->timeline, occasion, &growth) ||
		    growth.bytes_per_second <= grower->growth.bytes_per_second)
			continue;
		MM_COPY(grower->step, at.step->record.step);
		grower->rank = at.rank;
		grower->is_only_task = at.step->has_one_task;
		grower->growth = growth;
	}
	if (!*grower->step)
		return false;
	for (struct mm_rank_cursor at = { .only = step, .step = job->steps };
	     mm_sample_next_rank(&at);)
		alike += mm_growth_find(&at.meter->timeline, occasion, &growth) &&
			 growth.bytes_per_second >= grower->growth.bytes_per_second / 2;
	grower->others = alike - 1;
	return true;
}

void mm_ranks_largest(const struct mm_job_sample *job, const struct mm_step_sample *step,
		      const struct mm_finding *finding, struct mm_rank_size largest[MM_OTHER_RANKS])
{
	for (struct mm_rank_cursor at = { .only = step, .step = job->steps };
	     mm_sample_next_rank(&at);) {
		struct mm_rank_size size = { .rank = at.rank,
					     .bytes = mm_level_bytes(mm_meter_recent(at.meter)) };

		MM_COPY(size.step, at.step->record.step);
		if (strcmp(size.step, finding->step) == 0 &&
		    (size.rank == finding->rank || size.rank == MM_UNKNOWN))
			continue;
		for (size_t i = 0; i < MM_OTHER_RANKS; i++) {
			struct mm_rank_size displaced = largest[i];

			if (size.bytes > displaced.bytes) {
				largest[i] = size;
				size = displaced;
			}
		}
	}
}
