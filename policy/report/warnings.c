#include "report/warnings.h"

#include "core/size.h"
#include "core/text.h"
#include "core/units.h"
#include "report/phrases.h"

#include <inttypes.h>

void mm_explain_smaps(const struct mm_smaps_result *smaps, struct mm_finding *finding)
{
	const struct mm_mappings *mappings = &smaps->mappings;
	uint64_t fixed_bytes = mm_max(mappings->locked_bytes, smaps->largest.pinned_bytes);
	struct mm_phrase groups = { "" };

	for (size_t i = 0; i < MM_MAPPED_GROUPS; i++)
		if (i == MM_MAPPED_HEAP || mappings->resident_bytes[i] >= MM_MIB)
			MM_APPEND(groups.text, "%s%s %s", *groups.text ? ", " : "",
				  mm_mapping_group_names[i],
				  mm_size_human(mappings->resident_bytes[i]).text);
	if (fixed_bytes >= MM_MIB)
		MM_APPEND(groups.text, "; of these, %s locked or pinned",
			  mm_size_human(fixed_bytes).text);
	mm_finding_add(finding, "largest process, %s (pid %" PRIu64 "): %s%s",
		       mm_phrase_process(smaps->largest.comm).text, smaps->largest.pid, groups.text,
		       smaps->cut_short ? " (its first mappings only)" : "");
	if (mappings->uses_mpi)
		mm_finding_add(finding,
			       "the heap includes MPI's copies of messages not yet received");
}
