/* The words in this file are those of stored records, and must not follow today's wording. */
#include "record/old-findings.h"

#include "base/text.h"
#include "base/units.h"

#include <fnmatch.h>
#include <string.h>

#define NO_HELP "more --mem will not help: "
#define NO_FAULT "this is not your job's fault, and "

struct pattern {
	const char *glob;
	const char *kind;
};

/* In both tables the first match counts. */
static const struct pattern remedies[] = {
	{ "try *, and use srun --mem=*", MM_REMEDY_STEP_REQUEST },
	{ "try *, and set *=*", MM_REMEDY_KEY },
	{ "try *, and raise each task's limit to *", MM_REMEDY_TASK_LIMIT },
	{ "try *, and raise the limit of the cgroup *", MM_REMEDY_OUTER_LIMIT },
	{ "try *", MM_REMEDY_REQUEST },
	{ NO_HELP "loosen *", MM_REMEDY_UNBIND },
	{ NO_HELP "start it *", MM_REMEDY_MOVE },
	{ NO_HELP "run it again*", MM_REMEDY_RERUN },
	{ NO_FAULT NO_HELP "run it again*", MM_REMEDY_RERUN },
	{ 0 },
};

/* An action of the kind "other" keeps its words: those of release 0.2, or a rare target. */
static const struct pattern actions[] = {
	{ "sending SIG* to the job's srun steps", MM_ACTION_SIGNAL },
	{ "sending SIG* to the batch script", MM_ACTION_SIGNAL },
	{ "sending SIG* to step *", MM_ACTION_SIGNAL },
	{ "sending SIG* to srun steps, but none runs here*", MM_ACTION_MISSED_SIGNAL },
	{ "sending SIG*", "other" },
	{ "cancelling the job, *", MM_ACTION_CANCEL },
	{ "cancelling step *", MM_ACTION_CANCEL },
	{ "cancelling *", "other" },
	{ "the task's other processes were killed too*", MM_ACTION_KILL_TASK },
	{ "the task's other processes *", "other" },
	{ "Slurm did not carry out the signal or cancel: *", MM_ACTION_FAILURE },
	{ 0 },
};

static const char *kind_of(const char *line, const struct pattern *pattern)
{
	while (pattern->glob && fnmatch(pattern->glob, line, 0) != 0)
		pattern++;
	return pattern->kind;
}

/* The word after the first `start` in the line, without a final comma. Empty if there is none. */
static void copy_word(const char *line, const char *start, char *word, size_t size)
{
	const char *found = strstr(line, start);
	const char *from = found ? found + strlen(start) : "";
	size_t length = strcspn(from, " ");

	mm_format(word, size, "%.*s", (int)length - (length > 0 && from[length - 1] == ','), from);
}
#define COPY_WORD(line, start, word) copy_word(line, start, word, sizeof(word))

static struct mm_remedy remedy_in(const char *line, const char *kind, uint64_t place)
{
	struct mm_remedy remedy = { .line = place, .bytes = MM_UNKNOWN };
	struct mm_size size;
	char setting[64];
	char *equals;

	MM_COPY(remedy.kind, kind);
	/* Release 0.2 gave this one in the middle of a sentence, which stays a fact. */
	if (strstr(line, NO_FAULT))
		remedy.line = MM_UNKNOWN;
	if (strstr(line, "try --"))
		COPY_WORD(line, "try ", remedy.option);
	COPY_WORD(line, " for step ", remedy.step);
	COPY_WORD(line, ", and remove ", remedy.remove_key);
	if (strcmp(kind, MM_REMEDY_KEY) == 0)
		COPY_WORD(line, ", and set ", setting);
	else if (strcmp(kind, MM_REMEDY_STEP_REQUEST) == 0)
		COPY_WORD(line, ", and use srun --mem", setting);
	else
		COPY_WORD(line, "task's limit to ", setting);
	equals = strrchr(setting, '=');
	if (equals)
		MM_FORMAT(remedy.key, "%.*s", (int)(equals - setting), setting);
	if (*setting && mm_size_parse(equals ? equals + 1 : setting, &size, MM_LOG_ONLY) == 0)
		remedy.bytes = size.amount;
	return remedy;
}

static struct mm_action action_in(const char *line, const char *kind, uint64_t place)
{
	struct mm_action action = { .line = place };

	MM_COPY(action.kind, kind);
	if (strcmp(kind, MM_ACTION_FAILURE) == 0)
		return action;
	COPY_WORD(line, "sending SIG", action.signal);
	COPY_WORD(line, " step ", action.step);
	if (strstr(line, " to the batch script"))
		MM_COPY(action.step, "batch");
	return action;
}

void mm_old_finding_convert(struct mm_finding *finding)
{
	char details[sizeof(finding->details)];
	char *rest = details;

	MM_COPY(details, finding->details);
	finding->names_files = fnmatch("probably*", details, 0) == 0;
	for (uint64_t place = 0; rest; place++) {
		const char *line = strsep(&rest, "\n");
		const char *remedy = kind_of(line, remedies);
		const char *action = kind_of(line, actions);

		if (action && finding->action_count < MM_MAX_ACTIONS)
			finding->actions[finding->action_count++] = action_in(line, action, place);
		else if (remedy)
			finding->remedy = remedy_in(line, remedy, place);
	}
}
