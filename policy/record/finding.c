#include "record/finding.h"

#include "core/text.h"
#include "core/units.h"

#include <stdarg.h>
#include <string.h>

/* The `most` add up to MM_MAX_FINDINGS. An imbalance is found when records are merged. */
const struct mm_finding_kind mm_finding_kinds[] = {
	{ MM_OOM, .most = MM_MAX_OOM_FINDINGS, .goes_with_kills = true },
	{ MM_CACHE_STARVED, .most = 1, .is_trouble = true },
	{ MM_LEFTOVER_SHM, .most = 1, .is_trouble = true },
	{ MM_NEAR_LIMIT, .most = 5 },
	{ MM_GROWTH, .most = 3, .goes_with_kills = true },
	{ MM_IMBALANCE, .most = 0 },
	{ 0 },
};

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

const struct mm_finding_kind *mm_finding_kind_of(const struct mm_finding *finding)
{
	const struct mm_finding_kind *kind = mm_finding_kinds;

	while (kind->name && !mm_finding_is(finding, kind->name))
		kind++;
	return kind;
}

uint64_t mm_finding_add(struct mm_finding *finding, const char *format, ...)
{
	char line[MM_DETAIL_SIZE];
	uint64_t place = 0;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	mm_scrub(line);
	if (strlen(finding->details) + strlen(line) + 1 >= sizeof(finding->details))
		return MM_UNKNOWN;
	for (const char *at = finding->details; *at; at++)
		place += *at == '\n';
	MM_APPEND(finding->details, "%s\n", line);
	return place;
}

void mm_finding_set_remedy(struct mm_finding *finding, struct mm_remedy remedy)
{
	finding->remedy = remedy;
	finding->remedy.line = mm_finding_add(finding, "%s", "");
}

void mm_finding_add_action(struct mm_finding *finding, struct mm_action action, const char *words)
{
	if (finding->action_count == MM_MAX_ACTIONS)
		return;
	action.line = mm_finding_add(finding, "%s", words);
	if (action.line != MM_UNKNOWN)
		finding->actions[finding->action_count++] = action;
}
