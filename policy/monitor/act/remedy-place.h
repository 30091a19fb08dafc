/* Where the user gets a finding's remedy. It is printed at once only if no summary will have it. */
#ifndef MM_MONITOR_ACT_REMEDY_PLACE_H
#define MM_MONITOR_ACT_REMEDY_PLACE_H

#include "monitor/state/step.h"

enum mm_remedy_place { MM_IN_SUMMARY, MM_IN_SUMMARY_IF_STORE_IS_SHARED, MM_WITH_FINDING };

/* `printer` is the step on whose stderr the finding goes. */
enum mm_remedy_place mm_remedy_place_of(const struct mm_step *printer,
					const struct mm_finding *finding);

#endif
