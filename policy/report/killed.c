#include "report/killed.h"

#include "core/advice.h"
#include "core/size.h"
#include "core/text.h"
#include "core/units.h"
#include "report/remedy.h"

#include <inttypes.h>
#include <string.h>

bool mm_kill_is_nodes_fault(const struct mm_kill_story *story)
{
	return story->bound.kind == MM_BOUND_NODE &&
	       mm_level_bytes(story->before) <= story->bound.request_bytes;
}

static struct mm_phrase cause_of(const struct mm_kill_story *story)
{
	const struct mm_bound *bound = &story->bound;
	struct mm_phrase cause;

	if (story->is_numa_bound)
		MM_COPY(cause.text, "because the NUMA memory that it is bound to ran out");
	else if (story->is_enclosed)
		MM_COPY(cause.text,
			"because the cgroup that it was started in, or the node, ran out");
	else if (bound->kind == MM_BOUND_NODE)
		MM_COPY(cause.text, "because the node itself ran out");
	else
		MM_FORMAT(cause.text, "at the %s's limit",
			  bound->kind == MM_BOUND_JOB  ? "job" :
			  bound->kind == MM_BOUND_STEP ? "step" :
							 "task");
	if (bound->bytes != MM_UNLIMITED)
		MM_APPEND(cause.text, " of %s", mm_size_human(bound->bytes).text);
	return cause;
}

static struct mm_phrase victim_of(const struct mm_kill_story *story,
				  const struct mm_finding *finding)
{
	struct mm_phrase victim = { "a process" };
	bool is_script = strcmp(finding->process, MM_SCRIPT_PROCESS) == 0;

	if (finding->pid != MM_UNKNOWN)
		victim = mm_phrase_process(story->command ? story->command : finding->process);
	if (*finding->step && strcmp(finding->step, "command") != 0 && !is_script)
		MM_APPEND(victim.text, " in %s",
			  mm_phrase_who(finding->step,
					story->is_only_task ? MM_UNKNOWN : finding->rank)
				  .text);
	return victim;
}

void mm_explain_kill(const struct mm_kill_story *story, struct mm_finding *finding)
{
	mm_bound_enter(&story->bound, story->before, finding);
	if (story->victim.pid != 0) {
		finding->pid = story->victim.pid;
		MM_COPY(finding->process, story->victim.name);
	}
	MM_FORMAT(finding->text, "out of memory: %s was killed on %s, %s",
		  victim_of(story, finding).text, finding->node, cause_of(story).text);
	if (story->victim.pid == 0)
		mm_finding_add(finding, "the kernel's log did not say which process");
	else if (story->victim.resident_bytes == 0)
		mm_finding_add(finding, "it was pid %" PRIu64, finding->pid);
	else
		mm_finding_add(finding, "it was pid %" PRIu64 ", and had %s resident", finding->pid,
			       mm_size_human(story->victim.resident_bytes).text);
}

static bool is_worth_naming(const struct mm_kill_story *story, uint64_t bytes)
{
	return bytes >= mm_max(4 * MM_MIB, mm_level_bytes(story->before) / 200);
}

static void list_ranks(const struct mm_kill_story *story, struct mm_finding *finding)
{
	struct mm_phrase list = { "" };

	for (size_t i = 0; i < MM_OTHER_RANKS; i++) {
		const struct mm_rank_size *other = &story->other_ranks[i];

		if (is_worth_naming(story, other->bytes))
			MM_APPEND(list.text, "%s%s (%s)", *list.text ? ", " : "",
				  mm_phrase_who(other->step, other->rank).text,
				  mm_size_human(other->bytes).text);
	}
	if (*list.text)
		mm_finding_add(finding, "largest others: %s", list.text);
}

static void list_processes(const struct mm_kill_story *story, struct mm_finding *finding)
{
	struct mm_phrase list = { "" };

	for (size_t i = 0; i < MM_KMSG_LARGEST; i++) {
		const struct mm_process *other = &story->processes[i];

		if (is_worth_naming(story, other->resident_bytes) &&
		    other->pid != story->victim.pid && strcmp(other->name, "slurmstepd") != 0)
			MM_APPEND(list.text, "%s%s (pid %" PRIu64 ", %s)", *list.text ? ", " : "",
				  mm_phrase_process(other->name).text, other->pid,
				  mm_size_human(other->resident_bytes).text);
	}
	if (*list.text)
		mm_finding_add(finding, "largest other processes, by resident size: %s", list.text);
}

static void advise(const struct mm_kill_story *story, struct mm_finding *finding)
{
	const struct mm_bound *bound = &story->bound;
	uint64_t had_bytes = mm_max(mm_known_or(bound->bytes, 0),
				    mm_known_or(bound->key ? 0 : bound->request_bytes, 0));

	if (story->is_numa_bound)
		mm_remedy_add_other("loosen --mem-bind or numactl --membind", finding);
	else if (story->is_enclosed)
		mm_remedy_add_other("start it where more memory is free", finding);
	else if (mm_kill_is_nodes_fault(story))
		mm_remedy_add_other("run it again, and tell the cluster's admins", finding);
	else
		mm_remedy_add(bound, mm_advise_after_kill_bytes(had_bytes), &story->advice,
			      finding);
}

void mm_explain_kill_details(const struct mm_kill_story *story, struct mm_finding *finding)
{
	mm_finding_add(finding, "just before: %s", mm_phrase_level(story->before).text);
	if (story->bound.kind == MM_BOUND_NODE && !mm_kill_is_nodes_fault(story))
		mm_finding_add(finding, "the job was above its request of %s",
			       mm_size_human(story->bound.request_bytes).text);
	if (story->before.shared_bytes > mm_level_bytes(story->before) / 2)
		mm_finding_add(finding, "shared memory includes files in /dev/shm and any other "
					"tmpfs, which a kill does not free");
	list_ranks(story, finding);
	list_processes(story, finding);
	advise(story, finding);
}

void mm_explain_kill_count(uint64_t kills, struct mm_finding *finding)
{
	MM_FORMAT(finding->text,
		  "out of memory: %" PRIu64 " kills on %s so far; the rest are counted, not listed",
		  kills, finding->node);
}
