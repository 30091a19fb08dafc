#include "limits/retry-state.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define REFUSAL_KEY "refusal"

static const char *const obstacle_texts[] = {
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
	[MM_OBSTACLE_SMALL_SAVING] = "the least size that is safe would save less than a tenth",
	[MM_OBSTACLE_SIZES_ITSELF] = "a program in it sizes itself from its request",
	[MM_OBSTACLE_FAILED_WITH_LESS] = "a run like it has failed with less",
	[MM_OBSTACLE_STARTED_EARLY] = "its array had not been sized yet when it started",
	[MM_OBSTACLE_NO_HEADROOM] =
		"it needs more, but the raise would be under a tenth or over its cap",
	[MM_OBSTACLE_DEFAULT] = "it has Slurm's default request",
	[MM_OBSTACLE_NO_BORROWING] = "Slurm's settings here do not let it borrow memory",
	[MM_OBSTACLE_LOANS_FAIL] =
		"runs like it were stopped, since they could not borrow what they needed",
};

const char *mm_obstacle_text(uint64_t obstacle)
{
	return obstacle < MM_COUNT(obstacle_texts) ? obstacle_texts[obstacle] : "";
}

#define AT(member) offsetof(struct mm_retry_state, member)

static const struct field {
	const char *key;
	size_t offset;
	uint64_t unit;
	uint64_t most;
} fields[] = {
	{ "typed", AT(typed_bytes), MM_MIB, UINT32_MAX },
	{ "default", AT(is_default), 1, 1 },
	{ "size", AT(size_bytes), MM_MIB, UINT32_MAX },
	{ "previous", AT(previous_bytes), MM_MIB, UINT32_MAX },
	{ "warn", AT(warn_share), 1, MM_FULL_SHARE },
	{ "obstacle", AT(obstacle), 1, UINT16_MAX },
	{ "retries", AT(retries), 1, UINT16_MAX },
	{ "retried", AT(retried_attempt), 1, UINT32_MAX },
	{ "cause", AT(cause), 1, MM_CAUSE_TAKEN_BACK },
	{ "killed", AT(killed_attempt), 1, UINT32_MAX },
	{ "kill-cause", AT(kill_cause), 1, MM_CAUSE_FAILURE },
	{ "failed-below", AT(failed_below_typed), 1, 1 },
	{ "placement", AT(placement), 1, UINT32_MAX },
	{ "kill-peak", AT(kill_peak_bytes), MM_MIB, UINT32_MAX },
	{ "killed-at", AT(killed_bytes), MM_MIB, UINT32_MAX },
	{ "runs-on", AT(runs_on), 1, 1 },
	{ "taken-back", AT(taken_back), 1, UINT16_MAX },
	{ "outgrown-loan", AT(outgrown_loan_bytes), MM_MIB, UINT32_MAX },
	{ "needs-loan", AT(needs_loan), 1, 1 },
	{ "loan", AT(loan_bytes), MM_MIB, UINT32_MAX },
	{ "start", AT(start_time), 1, UINT64_MAX / 1000 },
	{ "nodes", AT(nodes), 1, UINT32_MAX },
	{ "stops", AT(stops_at_kill), 1, 1 },
};

/* Slurm's reason may be any text, and a comment must stay one plain word. */
static void replace_all_but_alnum(char *text, char replacement)
{
	for (; *text; text++)
		if (!isascii(*text) || !isalnum((unsigned char)*text))
			*text = replacement;
}

struct mm_retry_state_text mm_retry_state_format(const struct mm_retry_state *state)
{
	struct mm_retry_state_text out = { MM_RETRY_STATE_PREFIX };
	char refusal[sizeof(state->refusal)];
	const char *comma = "";

	for (const struct field *field = fields; field < fields + MM_COUNT(fields); field++) {
		uint64_t value = *(const uint64_t *)((const char *)state + field->offset);

		if (value == 0)
			continue;
		MM_APPEND(out.text, "%s%s=%" PRIu64, comma, field->key, value / field->unit);
		comma = ",";
	}
	MM_COPY(refusal, state->refusal);
	replace_all_but_alnum(refusal, '_');
	if (*refusal)
		MM_APPEND(out.text, "%s" REFUSAL_KEY "=%s", comma, refusal);
	return out;
}

/* An unknown key may be a later release's. */
static bool parse_pair(char *value, struct mm_retry_state *state)
{
	const char *key = strsep(&value, "=");
	uint64_t number;

	if (!value)
		return false;
	if (strcmp(key, REFUSAL_KEY) == 0) {
		MM_COPY(state->refusal, value);
		replace_all_but_alnum(state->refusal, ' ');
	}
	for (const struct field *field = fields; field < fields + MM_COUNT(fields); field++) {
		if (strcmp(key, field->key) != 0)
			continue;
		if (!mm_parse_number(value, &number) || number > field->most)
			return false;
		*(uint64_t *)((char *)state + field->offset) = number * field->unit;
	}
	return true;
}

bool mm_retry_state_parse(const char *text, struct mm_retry_state *state)
{
	const char *start = strstr(text, MM_RETRY_STATE_PREFIX);
	char copy[MM_RETRY_STATE_SIZE];
	char *rest = copy;
	bool is_valid = start && !strpbrk(start, " \t\n") &&
			MM_COPY(copy, start + strlen(MM_RETRY_STATE_PREFIX));

	*state = (struct mm_retry_state){ 0 };
	while (is_valid && rest)
		is_valid = parse_pair(strsep(&rest, ","), state);
	if (!is_valid)
		*state = (struct mm_retry_state){ 0 };
	return is_valid;
}

struct mm_retry_state mm_retry_state_for_request(struct mm_retry_state found,
						 const struct mm_retry_state *earlier,
						 uint64_t bytes, bool is_default)
{
	struct mm_retry_state state = found.typed_bytes > 0 ? found : *earlier;

	state.killed_attempt = found.killed_attempt;
	state.kill_cause = found.kill_cause;
	state.kill_peak_bytes = found.kill_peak_bytes;
	if (state.typed_bytes > 0 && (bytes == state.size_bytes || bytes == state.previous_bytes))
		return state;
	if (state.size_bytes >= state.typed_bytes || bytes >= state.typed_bytes) {
		state.typed_bytes = bytes;
		state.is_default = is_default;
	}
	state.size_bytes = bytes;
	state.previous_bytes = state.warn_share = state.runs_on = 0;
	*state.refusal = '\0';
	return state;
}
