#include "report/actions.h"

#include "core/units.h"
#include "report/phrases.h"

#include <string.h>

/* The summary reads these back from other nodes' records, to count the lines printed so far. */
#define SENDING "sending SIG"
#define CANCELLING "cancelling "
#define TASK_KILLED "the task's other processes "
#define FAILED "Slurm did not carry out the signal or cancel: "

void mm_explain_signal(const struct mm_signal *signal, const char *step, bool is_standalone,
		       struct mm_finding *finding)
{
	struct mm_phrase target = { "the job's srun steps" };

	if (is_standalone)
		target = mm_phrase_who("command", MM_UNKNOWN);
	else if (signal->batch_only || *step)
		target = mm_phrase_who(signal->batch_only ? "batch" : step, MM_UNKNOWN);
	mm_finding_add(finding, SENDING "%s to %s%s", signal->name, target.text,
		       is_standalone && !signal->batch_only ? " and all that it started" : "");
}

void mm_explain_missed_signal(const struct mm_signal *signal, struct mm_finding *finding)
{
	mm_finding_add(finding,
		       SENDING "%s to srun steps, but none runs here; for the script, use "
			       "signal=B:%s",
		       signal->name, signal->name);
}

void mm_explain_cancel(const char *step, struct mm_finding *finding)
{
	mm_finding_add(finding, CANCELLING "%s, as oom=job asks",
		       mm_phrase_who(step, MM_UNKNOWN).text);
}

void mm_explain_task_kill(struct mm_finding *finding)
{
	mm_finding_add(finding, TASK_KILLED "were killed too, as oom=task asks");
}

void mm_explain_failed_action(const char *reason, struct mm_finding *finding)
{
	mm_finding_add(finding, FAILED "%s", reason);
}

bool mm_is_action(const char *line)
{
	return mm_starts_with(line, SENDING) || mm_starts_with(line, CANCELLING) ||
	       mm_starts_with(line, TASK_KILLED) || mm_starts_with(line, FAILED);
}

size_t mm_count_actions(const struct mm_finding *finding)
{
	size_t count = 0;

	for (const char *line = finding->details, *end; (end = strchr(line, '\n')); line = end + 1)
		count += mm_is_action(line);
	return count;
}
