#include "monitor/detect/oom.h"

#include "base/text.h"
#include "clock.h"
#include "limits/advice.h"
#include "monitor/detect/bound.h"
#include "report/findings.h"

#include <inttypes.h>
#include <string.h>

#define OTHER_RANKS 3
/* Kills this close together, at one limit, have the same cause, so only the first gets details. */
#define SAME_CAUSE_MS 10000

struct story {
	struct mm_process victim; /* zeros if the kernel's log did not say */
	const char *command; /* a fuller name for the victim; or NULL */
	struct mm_bound bound;
	bool is_enclosed; /* in a limited cgroup; the kernel logs a kill there as the node's */
	bool is_numa_bound;
	bool is_only_task; /* of its step, so its rank is not worth naming */
	struct mm_level before; /* the use under that limit; the job's, if the node ran out */
};

static struct story story_of(const struct mm_job_sample *job, const struct mm_kill *kill)
{
	bool is_steps = kill->limit == MM_BOUND_STEP || mm_bound_is_repeated_by(job, kill->step);
	struct story story = { .bound = mm_bound_of(job, is_steps ? kill->step : NULL) };
	const struct mm_meter *meter =
		mm_sample_meter(job, story.bound.kind == MM_BOUND_STEP ? kill->step : NULL);

	if (kill->limit == MM_BOUND_NODE) {
		story.bound = (struct mm_bound){ .kind = MM_BOUND_NODE,
						 .bytes = MM_UNLIMITED,
						 .request_bytes = story.bound.request_bytes };
		story.is_enclosed = job->limits.outer_max_bytes != MM_UNLIMITED;
	} else if (kill->has_task_max && kill->step && kill->task) {
		story.bound = (struct mm_bound){ .kind = MM_BOUND_TASK,
						 .bytes = kill->task_max_bytes,
						 .request_bytes = kill->task_max_bytes };
		if (kill->step->task_limit.max_bytes != MM_UNLIMITED)
			story.bound = mm_bound_of_tasks(job, kill->step);
		meter = &kill->task->meter;
	}
	story.is_only_task = kill->step && kill->step->has_one_task;
	story.before = mm_meter_recent(meter);
	if (kill->logged) {
		story.victim = kill->logged->victim;
		story.is_numa_bound = kill->logged->is_numa_bound;
	}
	return story;
}

static struct mm_phrase cause_of(const struct story *story)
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

static struct mm_phrase victim_of(const struct story *story, const struct mm_finding *finding)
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

static void explain(const struct story *story, struct mm_finding *finding)
{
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

static bool is_worth_naming(const struct story *story, uint64_t bytes)
{
	return bytes >= mm_max(4 * MM_MIB, mm_level_bytes(story->before) / 200);
}

/* Of the step, or of all if it is NULL; without the rank that was killed. */
static void list_ranks(const struct story *story, const struct mm_job_sample *job,
		       const struct mm_step_sample *step, struct mm_finding *finding)
{
	struct mm_rank_need largest[OTHER_RANKS] = { 0 };
	struct mm_phrase list = { "" };

	for (struct mm_rank_cursor at = { .only = step, .step = job->steps };
	     mm_sample_next_rank(&at);) {
		const char *name = at.step->record.step;

		if (strcmp(name, finding->step) != 0 ||
		    (at.rank != finding->rank && at.rank != MM_UNKNOWN))
			mm_ranks_keep_largest(largest, OTHER_RANKS, name, at.rank,
					      mm_level_bytes(mm_meter_recent(at.meter)));
	}
	for (size_t i = 0; i < OTHER_RANKS && is_worth_naming(story, largest[i].need_bytes); i++)
		MM_APPEND(list.text, "%s%s (%s)", i ? ", " : "",
			  mm_phrase_who(largest[i].step, largest[i].rank).text,
			  mm_size_human(largest[i].need_bytes).text);
	if (*list.text)
		mm_finding_add(finding, "largest others: %s", list.text);
}

static void list_processes(const struct story *story, const struct mm_kernel_kill *logged,
			   struct mm_finding *finding)
{
	struct mm_phrase list = { "" };

	for (size_t i = 0; i < MM_KMSG_LARGEST; i++) {
		const struct mm_process *other = &logged->largest[i];

		if (is_worth_naming(story, other->resident_bytes) &&
		    other->pid != story->victim.pid && strcmp(other->name, "slurmstepd") != 0)
			MM_APPEND(list.text, "%s%s (pid %" PRIu64 ", %s)", *list.text ? ", " : "",
				  mm_phrase_process(other->name).text, other->pid,
				  mm_size_human(other->resident_bytes).text);
	}
	if (*list.text)
		mm_finding_add(finding, "largest other processes, by resident size: %s", list.text);
}

static struct mm_remedy remedy_of(const struct story *story, bool outgrew)
{
	const struct mm_bound *bound = &story->bound;
	uint64_t had_bytes = mm_max(mm_known_or(bound->bytes, 0),
				    mm_known_or(bound->key ? 0 : bound->request_bytes, 0));

	if (story->is_numa_bound)
		return (struct mm_remedy){ MM_REMEDY_UNBIND, .bytes = MM_UNKNOWN };
	if (story->is_enclosed)
		return (struct mm_remedy){ MM_REMEDY_MOVE, .bytes = MM_UNKNOWN };
	if (!outgrew)
		return (struct mm_remedy){ MM_REMEDY_RERUN, .bytes = MM_UNKNOWN };
	return mm_remedy_for(bound, mm_advise_after_kill_bytes(had_bytes));
}

static void explain_cause(const struct story *story, const struct mm_job_sample *job,
			  const struct mm_kill *kill, struct mm_oom *oom)
{
	struct mm_finding *finding = &oom->finding;

	mm_finding_add(finding, "just before: %s", mm_phrase_level(story->before).text);
	if (story->bound.kind == MM_BOUND_NODE && oom->outgrew)
		mm_finding_add(finding, "the job was above its request of %s",
			       mm_size_human(story->bound.request_bytes).text);
	if (story->before.shared_bytes > mm_level_bytes(story->before) / 2)
		mm_finding_add(finding, "shared memory includes files in /dev/shm and any other "
					"tmpfs, which a kill does not free");
	list_ranks(story, job, oom->step, finding);
	/* Where tasks have meters, the list of ranks is more accurate than the kernel's. */
	if (kill->logged && (!kill->task || !kill->task->has_cgroup))
		list_processes(story, kill->logged, finding);
	mm_finding_set_remedy(finding, remedy_of(story, oom->outgrew));
}

bool mm_oom_lists_next(const struct mm_oom_detector *detector)
{
	return detector->kills + 1 < MM_MAX_OOM_FINDINGS;
}

static bool has_new_cause(const struct mm_oom_detector *detector, const struct mm_bound *bound)
{
	return detector->detailed_ms == 0 || mm_now_ms() > detector->detailed_ms + SAME_CAUSE_MS ||
	       bound->kind != detector->detailed_limit ||
	       strcmp(bound->step, detector->detailed_step) != 0;
}

void mm_detect_oom(struct mm_oom_detector *detector, const struct mm_job_sample *job,
		   const struct mm_attribution *attribution, const struct mm_kill *kill,
		   struct mm_oom *oom)
{
	struct story story = story_of(job, kill);
	struct mm_finding *finding = &oom->finding;

	*oom = (struct mm_oom){ .finding = mm_sample_finding(job, MM_OOM),
				.bound = story.bound,
				.step = story.bound.kind < MM_BOUND_JOB ? kill->step : NULL,
				.is_listed = mm_oom_lists_next(detector),
				.outgrew =
					story.bound.kind != MM_BOUND_NODE ||
					mm_level_bytes(story.before) > story.bound.request_bytes };
	detector->kills++;
	detector->outgrew |= oom->outgrew;
	if (!oom->is_listed) {
		MM_FORMAT(finding->text,
			  "out of memory: %" PRIu64
			  " kills on %s so far; the rest are counted, not listed",
			  detector->kills, finding->node);
		return;
	}
	mm_bound_enter(&story.bound, story.before, finding);
	MM_COPY(finding->step, kill->step_name);
	if (kill->step)
		finding->rank = kill->task ? kill->task->rank : mm_sample_only_rank(kill->step);
	story.command = mm_attribution_script_of(attribution, &story.victim);
	explain(&story, finding);
	if (has_new_cause(detector, &story.bound)) {
		detector->detailed_ms = mm_now_ms();
		detector->detailed_limit = story.bound.kind;
		MM_COPY(detector->detailed_step, story.bound.step);
		explain_cause(&story, job, kill, oom);
	}
	if (kill->step && kill->step->task_limit.kills_task)
		mm_finding_add_action(finding, (struct mm_action){ .kind = MM_ACTION_KILL_TASK },
				      "");
}
