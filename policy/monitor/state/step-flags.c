#include "monitor/state/step-flags.h"

#include "core/text.h"

#include <string.h>

static struct mm_flagged_step *find(struct mm_step_flags *flags, const char *step)
{
	for (size_t i = 0; i < MM_MAX_FLAGGED_STEPS; i++)
		if (strcmp(flags->entries[i].step, step) == 0)
			return &flags->entries[i];
	return NULL;
}

void mm_step_flags_save(struct mm_step_flags *flags, const struct mm_step *step)
{
	struct mm_flagged_step *entry;

	if (!step)
		return;
	entry = find(flags, step->sample.record.step);
	if (!entry)
		entry = find(flags, "");
	if (!entry)
		return;
	*entry = (struct mm_flagged_step){ .near_limit = step->near_limit,
					   .lifted = step->sample.limits.lifted,
					   .throttled = step->sample.limits.throttled,
					   .signalled = step->signalled,
					   .cancelled = step->cancelled,
					   .outgrew = step->outgrew };
	MM_COPY(entry->step, step->sample.record.step);
}

void mm_step_flags_restore(struct mm_step_flags *flags, struct mm_step *step)
{
	const struct mm_flagged_step *entry = find(flags, step->sample.record.step);

	if (!entry)
		return;
	step->near_limit = entry->near_limit;
	step->sample.limits.lifted |= entry->lifted;
	step->sample.limits.throttled = entry->throttled;
	step->signalled = entry->signalled;
	step->cancelled = entry->cancelled;
	step->outgrew = entry->outgrew;
}

void mm_step_flags_forget(struct mm_step_flags *flags, const struct mm_step *step)
{
	struct mm_flagged_step *entry = find(flags, step->sample.record.step);

	if (entry)
		*entry = (struct mm_flagged_step){ 0 };
}
