#include "record/finding.h"

#include "base/text.h"
#include "base/units.h"
#include "measure/command-name.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define IS(item, word) (strcmp((item)->kind, word) == 0)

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

void mm_finding_set_level(struct mm_finding *finding, struct mm_level level)
{
	finding->bytes = mm_level_bytes(level);
	finding->private_bytes = level.private_bytes;
	finding->shared_bytes = level.shared_bytes;
	finding->kernel_bytes = level.kernel_bytes;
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

struct mm_phrase mm_phrase_who(const char *step, uint64_t rank)
{
	struct mm_phrase phrase;

	if (!*step)
		MM_COPY(phrase.text, "the job");
	else if (strcmp(step, "batch") == 0)
		MM_COPY(phrase.text, MM_BATCH_SCRIPT);
	else if (strcmp(step, "command") == 0)
		MM_COPY(phrase.text, "the command");
	else if (strcmp(step, "interactive") == 0)
		MM_COPY(phrase.text, "the interactive shell");
	else if (strcmp(step, "extern") == 0)
		MM_COPY(phrase.text, "an ssh session or Slurm's extern step");
	else if (rank == MM_UNKNOWN)
		MM_FORMAT(phrase.text, "step %s", step);
	else
		MM_FORMAT(phrase.text, "rank %" PRIu64 " of step %s", rank, step);
	return phrase;
}

struct mm_phrase mm_phrase_limit_change(const struct mm_remedy *remedy)
{
	struct mm_size_text size = mm_size_option(remedy->bytes);
	struct mm_phrase change = { "" };

	if (IS(remedy, MM_REMEDY_STEP_REQUEST))
		MM_FORMAT(change.text, ", and use srun --mem=%s", size.text);
	else if (IS(remedy, MM_REMEDY_KEY))
		MM_FORMAT(change.text, ", and set %s=%s", remedy->key, size.text);
	else if (IS(remedy, MM_REMEDY_TASK_LIMIT))
		MM_FORMAT(change.text, ", and raise each task's limit to %s", size.text);
	else if (IS(remedy, MM_REMEDY_OUTER_LIMIT))
		MM_COPY(change.text, ", and raise the limit of the cgroup that it was started in");
	else if (!IS(remedy, MM_REMEDY_REQUEST))
		return change;
	if (*change.text && *remedy->step)
		MM_APPEND(change.text, " for step %s", remedy->step);
	if (*remedy->remove_key)
		MM_APPEND(change.text, ", and remove %s", remedy->remove_key);
	return change;
}

struct mm_phrase mm_phrase_other_remedy(const struct mm_remedy *remedy)
{
	if (IS(remedy, MM_REMEDY_UNBIND))
		return (struct mm_phrase){ "loosen --mem-bind or numactl --membind" };
	if (IS(remedy, MM_REMEDY_MOVE))
		return (struct mm_phrase){ "start it where more memory is free" };
	if (IS(remedy, MM_REMEDY_RERUN))
		return (struct mm_phrase){ "run it again, and tell the cluster's admins" };
	return (struct mm_phrase){ "" };
}

static struct mm_phrase phrase_remedy(const struct mm_remedy *remedy)
{
	struct mm_phrase other = mm_phrase_other_remedy(remedy);
	struct mm_phrase change = mm_phrase_limit_change(remedy);
	struct mm_phrase phrase = { "" };

	if (*other.text)
		MM_FORMAT(phrase.text, MM_MEM_WILL_NOT_HELP "%s", other.text);
	else if (*change.text || IS(remedy, MM_REMEDY_REQUEST))
		MM_FORMAT(phrase.text, "try %s%s", *remedy->option ? remedy->option : "more memory",
			  change.text);
	return phrase;
}

struct mm_phrase mm_phrase_action(const struct mm_action *action)
{
	struct mm_phrase target = mm_phrase_who(action->step, MM_UNKNOWN);
	struct mm_phrase phrase = { "" };

	if (IS(action, MM_ACTION_SIGNAL))
		MM_FORMAT(phrase.text, "sending SIG%s to %s", action->signal,
			  *action->step ? target.text : "the job's srun steps");
	else if (IS(action, MM_ACTION_SIGNAL_ALL))
		MM_FORMAT(phrase.text, "sending SIG%s to %s and all that it started",
			  action->signal, target.text);
	else if (IS(action, MM_ACTION_MISSED_SIGNAL))
		MM_FORMAT(phrase.text,
			  "sending SIG%s to srun steps, but none runs here; for the script, use "
			  "signal=B:%s",
			  action->signal, action->signal);
	else if (IS(action, MM_ACTION_CANCEL))
		MM_FORMAT(phrase.text, "cancelling %s, as oom=job asks", target.text);
	else if (IS(action, MM_ACTION_KILL_TASK))
		MM_COPY(phrase.text,
			"the task's other processes were killed too, as oom=task asks");
	return phrase;
}

bool mm_finding_next_detail(const struct mm_finding *finding, struct mm_detail *detail)
{
	const char *stored = finding->details + detail->length;
	const char *end = strchr(stored, '\n');
	struct mm_phrase words = { "" };

	if (!end)
		return false;
	detail->role = MM_FACTS;
	if (*finding->remedy.kind && finding->remedy.line == detail->count) {
		detail->role = MM_REMEDY;
		words = phrase_remedy(&finding->remedy);
	}
	for (size_t i = 0; i < finding->action_count; i++) {
		if (finding->actions[i].line == detail->count) {
			detail->role = MM_ACTIONS;
			words = mm_phrase_action(&finding->actions[i]);
		}
	}
	if (*words.text)
		MM_COPY(detail->text, words.text);
	else
		MM_FORMAT(detail->text, "%.*s", (int)(end - stored), stored);
	detail->count++;
	detail->length = (size_t)(end + 1 - finding->details);
	return true;
}
