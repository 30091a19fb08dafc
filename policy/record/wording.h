/* The words for a finding's remedy and actions, in reports and in JSON. They may change. */
#ifndef MM_RECORD_WORDING_H
#define MM_RECORD_WORDING_H

#include "record/finding.h"

#define MM_MEM_WILL_NOT_HELP "more --mem will not help: "

/* Returned by value, so that it can stand in a list of printf arguments. */
struct mm_phrase {
	char text[256];
};

/* "rank 1 of step 0", "step 0", "the batch script"; with no step, "the job". */
struct mm_phrase mm_phrase_who(const char *step, uint64_t rank);

/* What it asks for besides a new request: ", and set task-max=150M". May be empty. */
struct mm_phrase mm_phrase_limit_change(const struct mm_remedy *remedy);

/* What helps if a larger request will not: "start it where more memory is free". Else empty. */
struct mm_phrase mm_phrase_other_remedy(const struct mm_remedy *remedy);

/* Empty for a failure, and for a kind that this release does not know. */
struct mm_phrase mm_phrase_action(const struct mm_action *action);

/* These combine as flags. */
enum mm_detail_role { MM_FACTS = 1, MM_ACTIONS = 2, MM_REMEDY = 4 };

/* Zero-initialize. */
struct mm_detail {
	char text[MM_DETAIL_SIZE];
	enum mm_detail_role role;
	size_t count; /* of the lines so far, with this one */
	size_t length; /* that they take up in the finding's details */
};

/* Step through the details. A line that cannot be worded from fields keeps its stored words. */
bool mm_finding_next_detail(const struct mm_finding *finding, struct mm_detail *detail);

#endif
