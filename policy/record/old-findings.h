/* Releases up to 0.4 stored a finding's remedy and actions only as English, in its details. */
#ifndef MM_RECORD_OLD_FINDINGS_H
#define MM_RECORD_OLD_FINDINGS_H

#include "record/finding.h"

/* Fill in those fields, for a finding that was stored without them. */
void mm_old_finding_convert(struct mm_finding *finding);

#endif
