#include "monitor/act/remedy-place.h"

#include <string.h>

enum mm_remedy_place mm_remedy_place_of(const struct mm_step *printer,
					const struct mm_finding *finding)
{
	if (!mm_finding_is(finding, MM_OOM) && !mm_finding_is(finding, MM_CACHE_STARVED))
		return MM_IN_SUMMARY;
	/* Such a step's summary covers only its own kills. */
	if (printer->role == MM_ROLE_STEP_ONLY && mm_finding_is(finding, MM_OOM) &&
	    strcmp(finding->step, printer->sample.record.step) != 0)
		return MM_WITH_FINDING;
	if (printer->role == MM_ROLE_INNER)
		return printer->job_report_level == MM_REPORT_NONE ?
			       MM_WITH_FINDING :
			       MM_IN_SUMMARY_IF_STORE_IS_SHARED;
	if (printer->report_level == MM_REPORT_NONE)
		return MM_WITH_FINDING;
	if (printer->node_index == 0)
		return MM_IN_SUMMARY;
	return mm_step_peers(printer) > 0 ? MM_IN_SUMMARY_IF_STORE_IS_SHARED : MM_WITH_FINDING;
}
