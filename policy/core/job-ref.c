#include "core/job-ref.h"

#include "core/text.h"
#include "core/units.h"

#include <string.h>
#include <strings.h>

static bool parse_step(const char *text, struct mm_job_ref *ref)
{
	static const char *const names[] = { "batch", "interactive" };
	uint64_t number;

	for (size_t i = 0; i < MM_COUNT(names); i++)
		if (strcasecmp(text, names[i]) == 0)
			return MM_COPY(ref->step, names[i]);
	return mm_parse_number(text, &number) &&
	       MM_FORMAT(ref->step, "%llu", (unsigned long long)number);
}

bool mm_job_ref_parse(const char *text, struct mm_job_ref *ref)
{
	char copy[64];
	char *step = copy;
	char *part;

	*ref = (struct mm_job_ref){ .kind = MM_REF_RAW, .part = MM_UNKNOWN };
	if (!MM_COPY(copy, text))
		return false;
	strsep(&step, ".");
	part = strpbrk(copy, "_+");
	if (part) {
		ref->kind = *part == '_' ? MM_REF_MEMBER : MM_REF_COMPONENT;
		*part++ = '\0';
		if (!(ref->kind == MM_REF_MEMBER && strcmp(part, "*") == 0) &&
		    !(mm_parse_number(part, &ref->part) && ref->part <= UINT32_MAX))
			return false;
	}
	return mm_parse_number(copy, &ref->id) && (!step || parse_step(step, ref));
}
