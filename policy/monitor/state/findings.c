#include "monitor/state/findings.h"

#include "monitor/detect/oom.h"

#include <string.h>

#define MAX_GROWTH_FINDINGS 3

/* These leave room for `leftover-shm`, which is added when the record is saved. */
static const struct {
	const char *kind;
	size_t most;
} quotas[] = { { MM_OOM, MM_MAX_OOM_FINDINGS },
	       { MM_NEAR_LIMIT, 5 },
	       { MM_GROWTH, MAX_GROWTH_FINDINGS },
	       { MM_CACHE_STARVED, 1 } };

static size_t count_of(const struct mm_node_record *record, const char *kind)
{
	size_t count = 0;

	for (size_t i = 0; i < record->finding_count; i++)
		count += mm_finding_is(&record->findings[i], kind);
	return count;
}

static bool has_room(const struct mm_node_record *record, const struct mm_finding *finding)
{
	size_t count = count_of(record, finding->kind);

	/* Steps must leave room for the job's own two: its warning, and reaching memory.high. */
	if (mm_finding_is(finding, MM_NEAR_LIMIT) && *finding->step)
		count += 2;
	for (size_t i = 0; i < MM_COUNT(quotas); i++)
		if (mm_finding_is(finding, quotas[i].kind))
			return count < quotas[i].most;
	return false;
}

size_t mm_findings_add(struct mm_node_record *record, const struct mm_finding *finding)
{
	size_t index = record->finding_count;

	if (!has_room(record, finding))
		return MM_NO_FINDING;
	mm_node_record_add_finding(record, finding);
	return index;
}

bool mm_findings_have_room_for_growth(const struct mm_node_record *record, const char *step,
				      enum mm_growth_trigger occasion)
{
	for (size_t i = 0; i < record->finding_count; i++)
		if (mm_finding_is(&record->findings[i], MM_GROWTH) &&
		    strcmp(record->findings[i].step, step) == 0)
			return false;
	/* Steps that ended well must leave room for one that is killed. */
	return count_of(record, MM_GROWTH) + (occasion == MM_AT_CLEAN_END) < MAX_GROWTH_FINDINGS;
}
