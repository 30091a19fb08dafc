#include "monitor/detect/ranks.h"

#include "core/text.h"
#include "monitor/state/findings.h"

#include <string.h>

/* Start with `only` and `step` set: the scope, and the job's first step. */
struct walk {
	const struct mm_step *only;
	const struct mm_step *step;
	size_t next;
	const struct mm_meter *meter;
	uint64_t rank;
};

static bool is_in_scope(const struct mm_step *step, const struct mm_step *only)
{
	return step->phase == MM_STEP_RUNNING && (!only || step == only);
}

/* A step whose tasks have no meters stands for them all. */
static bool next_rank(struct walk *walk)
{
	for (; walk->step; walk->step = walk->step->next, walk->next = 0) {
		const struct mm_step *step = walk->step;
		bool is_split = step->known_tasks > 0 && step->tasks[0].has_cgroup;

		if (!is_in_scope(step, walk->only) ||
		    walk->next == (is_split ? step->known_tasks : 1))
			continue;
		walk->meter = is_split ? &step->tasks[walk->next].meter : &step->meter;
		walk->rank = is_split ? step->tasks[walk->next].rank : mm_step_only_rank(step);
		walk->next++;
		return true;
	}
	return false;
}

void mm_ranks_read(struct mm_job *job, const struct mm_step *step)
{
	for (struct mm_step *each = job->steps; each; each = each->next)
		if (is_in_scope(each, step))
			mm_job_read_step(job, each, true);
}

bool mm_ranks_fastest(const struct mm_job *job, const struct mm_step *step,
		      enum mm_occasion occasion, struct mm_grower *grower)
{
	struct mm_growth growth;
	uint64_t alike = 0;

	*grower = (struct mm_grower){ .rank = MM_UNKNOWN };
	for (struct walk at = { .only = step, .step = job->steps }; next_rank(&at);) {
		if (!mm_growth_find(&at.meter->timeline, occasion, &growth) ||
		    growth.bytes_per_second <= grower->growth.bytes_per_second)
			continue;
		MM_COPY(grower->step, at.step->record.step);
		grower->rank = at.rank;
		grower->growth = growth;
	}
	if (!*grower->step)
		return false;
	for (struct walk at = { .only = step, .step = job->steps }; next_rank(&at);)
		alike += mm_growth_find(&at.meter->timeline, occasion, &growth) &&
			 growth.bytes_per_second >= grower->growth.bytes_per_second / 2;
	grower->others = alike - 1;
	return true;
}

void mm_ranks_largest(const struct mm_job *job, const struct mm_step *step,
		      const struct mm_finding *finding, struct mm_rank_size largest[MM_OTHER_RANKS])
{
	for (struct walk at = { .only = step, .step = job->steps }; next_rank(&at);) {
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

void mm_ranks_note_growth(struct mm_job *job, const struct mm_grower *grower,
			  enum mm_occasion occasion)
{
	const struct mm_node_record *record = &job->state->record;
	struct mm_finding finding = mm_findings_new(job, MM_GROWTH);
	size_t count = 0;

	for (size_t i = 0; i < record->finding_count; i++) {
		if (!mm_finding_is(&record->findings[i], MM_GROWTH))
			continue;
		if (strcmp(record->findings[i].step, grower->step) == 0)
			return;
		count++;
	}
	/* Steps that ended well must leave room for one that is killed. */
	if (occasion == MM_AT_CLEAN_END && count >= 2)
		return;
	mm_explain_growth(grower, &finding);
	mm_findings_keep(job, &finding, occasion == MM_AT_TROUBLE ? MM_TELL_NOW : MM_TELL_AT_END);
}
