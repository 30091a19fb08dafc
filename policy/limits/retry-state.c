#include "limits/retry-state.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char *const texts[] = {
	[MM_OBSTACLE_NONE] = "",
	[MM_OBSTACLE_NO_REQUEUE] = "Slurm may not requeue it; submit it with --requeue",
	[MM_OBSTACLE_EXCLUSIVE] = "it has whole nodes",
	[MM_OBSTACLE_DEADLINE] = "its reservation or deadline may end before a rerun",
	[MM_OBSTACLE_UNREAD_CONF] = "slurm.conf could not be read",
	[MM_OBSTACLE_OVER_MEMORY_KILL] = "the site's OverMemoryKill would cancel it before a rerun",
	[MM_OBSTACLE_SHORT_DELAY] = "the site restarts a requeued job before it can be resized",
	[MM_OBSTACLE_JOB_SUBMIT] = "the site's job_submit plugin might not give the memory back",
	[MM_OBSTACLE_RERUNS] = "over a quarter of the lowered runs had to start again",
	[MM_OBSTACLE_RISING] = "the later members of its array need more and more",
	[MM_OBSTACLE_NO_ANSWER] = "slurmctld did not give its limits",
	[MM_OBSTACLE_FEDERATION] = "it may run on another cluster, which could not requeue it",
	[MM_OBSTACLE_MINIMUM] = "its QOS has a minimum of memory or billing",
	[MM_OBSTACLE_UNDONE] = "Slurm would not take or start it with less",
	[MM_OBSTACLE_NOT_ASKED] = "it was not submitted with lower=yes",
	[MM_OBSTACLE_NO_HISTORY] = "no run like it has completed with as large a request",
	[MM_OBSTACLE_SMALL_SAVING] = "it needs so much that less than a tenth would be saved",
	[MM_OBSTACLE_SIZES_ITSELF] = "a program in it sizes itself from its request",
	[MM_OBSTACLE_FAILED_WITH_LESS] = "a run like it has failed with less",
	[MM_OBSTACLE_STARTED_EARLY] =
		"it started before its array was sized, which takes three completed members",
	[MM_OBSTACLE_NO_HEADROOM] =
		"it needs more, but the raise would be under a tenth or over its cap",
	[MM_OBSTACLE_DEFAULT] = "it has Slurm's default request",
};

const char *mm_obstacle_text(uint64_t obstacle)
{
	return obstacle < MM_COUNT(texts) ? texts[obstacle] : "";
}

#define REFUSAL_KEY "refusal"

static const struct field {
	const char *key;
	size_t offset;
	uint64_t unit;
	uint64_t most;
} fields[] = {
#define FIELD(key, member, unit, most) \
	{ \
		key, offsetof(struct mm_retry_state, member), unit, most \
	}
	FIELD("typed", typed_bytes, MM_MIB, UINT32_MAX),
	FIELD("default", is_default, 1, 1),
	FIELD("size", size_bytes, MM_MIB, UINT32_MAX),
	FIELD("previous", previous_bytes, MM_MIB, UINT32_MAX),
	FIELD("warn", warn_share, 1, MM_FULL_SHARE),
	FIELD("obstacle", obstacle, 1, UINT16_MAX),
	FIELD("retries", retries, 1, UINT16_MAX),
	FIELD("retried", retried_attempt, 1, UINT32_MAX),
	FIELD("cause", cause, 1, MM_CAUSE_TIMEOUT),
	FIELD("killed", killed_attempt, 1, UINT32_MAX),
	FIELD("kill-cause", kill_cause, 1, MM_CAUSE_FAILURE),
	FIELD("failed-below", failed_below_typed, 1, 1),
	FIELD("placement", placement, 1, UINT32_MAX),
	FIELD("kill-peak", kill_peak_bytes, MM_MIB, UINT32_MAX),
	FIELD("killed-at", killed_bytes, MM_MIB, UINT32_MAX),
	FIELD("runs-on", runs_on, 1, 1),
	FIELD("stops", stops_at_kill, 1, 1),
};

/* Slurm's reason may be any text, and a comment must stay one plain word. */
static void replace_all_but_alnum(char *text, char replacement)
{
	for (; *text; text++)
		if (!isascii(*text) || !isalnum((unsigned char)*text))
			*text = replacement;
}

struct mm_retry_state_text mm_retry_state_format(const struct mm_retry_state *retry_state)
{
	struct mm_retry_state_text out = { MM_RETRY_STATE_PREFIX };
	char refusal[sizeof(retry_state->refusal)];
	const char *comma = "";

	for (const struct field *field = fields; field < fields + MM_COUNT(fields); field++) {
		uint64_t value = *(const uint64_t *)((const char *)retry_state + field->offset);

		if (value == 0)
			continue;
		MM_APPEND(out.text, "%s%s=%" PRIu64, comma, field->key, value / field->unit);
		comma = ",";
	}
	MM_COPY(refusal, retry_state->refusal);
	replace_all_but_alnum(refusal, '_');
	if (*refusal)
		MM_APPEND(out.text, "%s" REFUSAL_KEY "=%s", comma, refusal);
	return out;
}

/* An unknown key may be a later release's. */
static bool parse_pair(char *value, struct mm_retry_state *retry_state)
{
	const char *key = strsep(&value, "=");
	uint64_t number;

	if (!value)
		return false;
	if (strcmp(key, REFUSAL_KEY) == 0) {
		MM_COPY(retry_state->refusal, value);
		replace_all_but_alnum(retry_state->refusal, ' ');
	}
	for (const struct field *field = fields; field < fields + MM_COUNT(fields); field++) {
		if (strcmp(key, field->key) != 0)
			continue;
		if (!mm_parse_number(value, &number) || number > field->most)
			return false;
		*(uint64_t *)((char *)retry_state + field->offset) = number * field->unit;
	}
	return true;
}

bool mm_retry_state_parse(const char *text, struct mm_retry_state *retry_state)
{
	const char *start = strstr(text, MM_RETRY_STATE_PREFIX);
	char copy[MM_RETRY_STATE_SIZE];
	char *rest = copy;
	bool is_valid = start && !strpbrk(start, " \t\n") &&
			MM_COPY(copy, start + strlen(MM_RETRY_STATE_PREFIX));

	*retry_state = (struct mm_retry_state){ 0 };
	while (is_valid && rest)
		is_valid = parse_pair(strsep(&rest, ","), retry_state);
	if (!is_valid)
		*retry_state = (struct mm_retry_state){ 0 };
	return is_valid;
}

struct mm_retry_state mm_retry_state_for_request(struct mm_retry_state found,
						 const struct mm_retry_state *earlier,
						 uint64_t bytes, bool is_default)
{
	struct mm_retry_state retry_state = found.typed_bytes > 0 ? found : *earlier;

	retry_state.killed_attempt = found.killed_attempt;
	retry_state.kill_cause = found.kill_cause;
	retry_state.kill_peak_bytes = found.kill_peak_bytes;
	if (retry_state.typed_bytes > 0 &&
	    (bytes == retry_state.size_bytes || bytes == retry_state.previous_bytes))
		return retry_state;
	if (retry_state.size_bytes >= retry_state.typed_bytes || bytes >= retry_state.typed_bytes) {
		retry_state.typed_bytes = bytes;
		retry_state.is_default = is_default;
	}
	retry_state.size_bytes = bytes;
	retry_state.previous_bytes = retry_state.warn_share = retry_state.runs_on = 0;
	*retry_state.refusal = '\0';
	return retry_state;
}
