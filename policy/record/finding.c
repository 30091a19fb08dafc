#include "record/finding.h"

#include "core/text.h"
#include "core/units.h"

#include <stdarg.h>
#include <string.h>

struct mm_finding mm_finding_blank(const char *kind, const char *node)
{
	struct mm_finding finding = { .rank = MM_UNKNOWN,
				      .bytes = MM_UNKNOWN,
				      .elapsed_ms = MM_UNKNOWN,
				      .private_bytes = MM_UNKNOWN,
				      .shared_bytes = MM_UNKNOWN,
				      .kernel_bytes = MM_UNKNOWN,
				      .bytes_per_hour = MM_UNKNOWN,
				      .limit_bytes = MM_UNKNOWN,
				      .pid = MM_UNKNOWN };

	MM_COPY(finding.kind, kind);
	MM_COPY(finding.node, node);
	return finding;
}

bool mm_finding_is(const struct mm_finding *finding, const char *kind)
{
	return strcmp(finding->kind, kind) == 0;
}

void mm_finding_add(struct mm_finding *finding, const char *format, ...)
{
	char line[640];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	mm_scrub(line);
	if (strlen(finding->details) + strlen(line) + 1 < sizeof(finding->details))
		MM_APPEND(finding->details, "%s\n", line);
}
