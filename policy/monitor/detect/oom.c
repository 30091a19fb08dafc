#include "monitor/detect/oom.h"

#include "core/text.h"
#include "host/clock.h"
#include "monitor/act/signal.h"
#include "monitor/detect/ranks.h"
#include "monitor/state/findings.h"

#include <string.h>

/* Reading as we go leaves little to wade through at a kill. */
#define LOG_TICK_MS 1000
/* Kills this close together share their cause, so only the first is explained. */
#define SAME_CAUSE_MS 10000

struct kill {
	char step_name[MM_WORD_SIZE];
	struct mm_step *step; /* NULL if we do not watch it */
	struct mm_task *task; /* NULL if not known */
	enum mm_bound_kind limit;
	const struct mm_kernel_kill *logged; /* or NULL */
};

static struct mm_kill_story story_of(const struct mm_job *job, const struct kill *kill)
{
	struct mm_kill_story story = {
		.bound = mm_findings_bound(job, kill->limit == MM_BOUND_STEP ? kill->step : NULL)
	};
	const struct mm_meter *meter = &job->state->meter;
	struct mm_limits limits;

	if (story.bound.kind == MM_BOUND_STEP && kill->step)
		meter = &kill->step->meter;
	if (kill->limit == MM_BOUND_NODE) {
		story.bound = (struct mm_bound){ .kind = MM_BOUND_NODE,
						 .bytes = MM_UNLIMITED,
						 .request_bytes = story.bound.request_bytes };
		story.is_enclosed = job->state->enforcer.outer_max_bytes != MM_UNLIMITED;
	} else if (kill->limit == MM_BOUND_TASK && kill->step && kill->task &&
		   kill->task->has_cgroup &&
		   mm_reader_limits(kill->task->meter.reader, &limits) == 0) {
		story.bound = (struct mm_bound){ .kind = MM_BOUND_TASK,
						 .bytes = limits.max_bytes,
						 .request_bytes = limits.max_bytes };
		if (kill->step->task_max_bytes != MM_UNLIMITED)
			story.bound = mm_findings_task_bound(job, kill->step);
		meter = &kill->task->meter;
	}
	story.before = mm_meter_recent(meter);
	if (kill->logged) {
		story.victim = kill->logged->victim;
		story.is_numa_bound = kill->logged->is_numa_bound;
		/* Where tasks have meters, the ranks are the better list. */
		if (!kill->task || !kill->task->has_cgroup)
			memcpy(story.processes, kill->logged->largest, sizeof(story.processes));
	}
	return story;
}

static void note_growth(struct mm_job *job, const struct mm_step *scope)
{
	struct mm_grower grower;

	if (mm_ranks_fastest(job, scope, MM_AT_TROUBLE, &grower) ||
	    mm_watch_growth(scope ? &scope->watch : &job->state->watch,
			    scope ? &scope->meter : &job->state->meter, &grower.growth)) {
		if (!*grower.step && scope)
			MM_COPY(grower.step, scope->record.step);
		mm_ranks_note_growth(job, &grower, MM_AT_TROUBLE);
	}
}

static size_t tell_one(struct mm_job *job, const struct kill *kill, struct mm_kill_story *story)
{
	const struct mm_step *scope = story->bound.kind < MM_BOUND_JOB ? kill->step : NULL;
	struct mm_kill_tally *tally = &job->state->kills;
	struct mm_finding finding = mm_findings_new(job, MM_OOM);
	bool explains = tally->explained_ms == 0 ||
			mm_now_ms() > tally->explained_ms + SAME_CAUSE_MS ||
			story->bound.kind != tally->explained_kind;
	size_t place;

	MM_COPY(finding.step, kill->step_name);
	if (kill->step)
		finding.rank = kill->task ? kill->task->rank : mm_step_only_rank(kill->step);
	mm_explain_kill(story, &finding);
	if (explains) {
		tally->explained_ms = mm_now_ms();
		tally->explained_kind = story->bound.kind;
		story->advice = mm_findings_advice(job, &finding);
		mm_ranks_largest(job, scope, &finding, story->other_ranks);
		mm_explain_kill_details(story, &finding);
	}
	if (kill->step && kill->step->kills_tasks)
		mm_finding_add(&finding,
			       "the task's other processes went with it, as oom=task asks");
	place = mm_findings_keep(job, &finding, MM_TELL_NOW);
	if (explains && !mm_kill_is_nodes_fault(story))
		note_growth(job, scope);
	return place;
}

/* One finding stands for all the rest. It is told again each time the count grows tenfold. */
static size_t tell_many(struct mm_job *job)
{
	struct mm_kill_tally *tally = &job->state->kills;
	struct mm_finding first = mm_findings_new(job, MM_OOM);
	struct mm_finding *finding;
	uint64_t power = 10;

	if (tally->events == MM_MOST_OOM_FINDINGS)
		tally->many_place = mm_findings_keep(job, &first, MM_TELL_NOW);
	finding = &job->state->findings[tally->many_place];
	mm_explain_many_kills(tally->events, finding);
	while (power < tally->events)
		power *= 10;
	if (power == tally->events)
		mm_findings_amend(job, tally->many_place)->printed = false;
	return tally->many_place;
}

static void cancel_if_asked(struct mm_job *job, struct mm_step *step, size_t place)
{
	struct mm_state *state = job->state;

	if (mm_job_spec_for(job, step).oom == MM_OOM_JOB && !state->kills.cancelled) {
		state->kills.cancelled = true;
		mm_order_cancel(job, NULL, place);
	} else if (step && step->spec.oom == MM_OOM_JOB && !step->cancelled &&
		   !state->kills.cancelled) {
		step->cancelled = true;
		mm_order_cancel(job, step, place);
	}
}

static void account_for(struct mm_job *job, const struct kill *kill, uint64_t count)
{
	job->state->kills.accounted += count;
	if (kill->step)
		kill->step->kills.accounted += count;
	if (kill->task)
		kill->task->kills.accounted += count;
}

static void tell(struct mm_job *job, const struct kill *kill)
{
	struct mm_kill_tally *tally = &job->state->kills;
	struct mm_kill_story story;
	size_t place;

	if (++tally->events < MM_MOST_OOM_FINDINGS)
		mm_ranks_read(job, NULL);
	story = story_of(job, kill);
	job->state->record.outgrew_share |= story.bound.is_share && !story.bound.is_imposed;
	place = tally->events < MM_MOST_OOM_FINDINGS ? tell_one(job, kill, &story) : tell_many(job);
	account_for(job, kill, 1);
	if (!mm_kill_is_nodes_fault(&story)) {
		tally->outgrew = true;
		if (kill->step)
			kill->step->outgrew = true;
	}
	cancel_if_asked(job, kill->step, place);
}

static struct kill locate(const struct mm_job *job, const struct mm_kernel_kill *logged)
{
	struct kill kill = { .logged = logged, .limit = MM_BOUND_NODE };

	mm_cgroup_step_name(logged->victim_place, kill.step_name, sizeof(kill.step_name));
	for (struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_RUNNING &&
		    strcmp(step->record.step, kill.step_name) == 0)
			kill.step = step;
	if (kill.step)
		kill.task = mm_step_task_at(kill.step, mm_cgroup_task_number(logged->victim_place));
	if (logged->limit_is_jobs && mm_cgroup_is_task(logged->limit_place))
		kill.limit = MM_BOUND_TASK;
	else if (logged->limit_is_jobs)
		kill.limit = *logged->limit_place ? MM_BOUND_STEP : MM_BOUND_JOB;
	return kill;
}

static void read_log(struct mm_job *job)
{
	enum mm_kmsg_news news;

	job->next_log_ms = mm_now_ms() + LOG_TICK_MS;
	while ((news = mm_kernel_log_next(&job->log)) != MM_KMSG_NOTHING) {
		struct kill kill = locate(job, &job->log.reader.kill);

		if (news == MM_KMSG_KILL) {
			tell(job, &kill);
			continue;
		}
		job->state->kills.counted_twice++;
		if (kill.step)
			kill.step->counted_twice++;
	}
}

/* The kernel counts upwards from the victim, so reading downwards never finds a kill half counted.
 */
static void read_counters(struct mm_job *job)
{
	for (struct mm_step *step = job->steps; step; step = step->next) {
		if (step->phase != MM_STEP_RUNNING)
			continue;
		step->kills.counts = mm_reader_count(step->meter.reader, false);
		if (step->kills.counts.oom_kills <= step->kills.accounted)
			continue;
		for (size_t i = 0; i < step->known_tasks; i++)
			step->tasks[i].kills.counts =
				mm_reader_count(step->tasks[i].meter.reader, false);
	}
}

static bool has_run_out(const struct mm_meter *meter)
{
	return mm_reader_count(meter->reader, true).oom > 0;
}

/* `as_one`: memory.oom.group took them, so only the first is news. */
static void tell_unlogged(struct mm_job *job, struct kill kill, uint64_t count, bool as_one,
			  uint64_t printed_before)
{
	uint64_t news = as_one ? mm_min(count, printed_before == 0) : count;

	if (count == 0)
		return;
	kill.limit = has_run_out(&job->state->meter) ? MM_BOUND_JOB : MM_BOUND_NODE;
	if (kill.step ? has_run_out(&kill.step->meter) : job->events.oom > 0)
		kill.limit = MM_BOUND_STEP;
	if (kill.task && has_run_out(&kill.task->meter))
		kill.limit = MM_BOUND_TASK;
	for (uint64_t i = 0; i < news; i++)
		tell(job, &kill);
	account_for(job, &kill, count - news);
}

static uint64_t unaccounted(const struct mm_kill_count *kills)
{
	return mm_sub_sat(kills->counts.oom_kills, kills->accounted);
}

static void tell_unlogged_of_step(struct mm_job *job, struct mm_step *step)
{
	/* Slurm's --oom-kill-step sets the flag on the whole step. */
	bool step_as_one = mm_reader_count(step->meter.reader, true).group_kills > 0;
	struct kill kill = { .step = step };

	MM_COPY(kill.step_name, step->record.step);
	for (size_t i = 0; i < step->known_tasks; i++) {
		const struct mm_kill_count *kills = &step->tasks[i].kills;

		kill.task = &step->tasks[i];
		tell_unlogged(job, kill, unaccounted(kills),
			      step_as_one || kills->counts.group_kills > 0,
			      step_as_one ? step->kills.accounted : kills->accounted);
	}
	kill.task = NULL;
	tell_unlogged(job, kill, unaccounted(&step->kills), step->kills.counts.group_kills > 0,
		      step->kills.accounted);
}

static void update_record(struct mm_job *job)
{
	const struct mm_kill_tally *tally = &job->state->kills;
	struct mm_node_record *record = &job->state->record;
	uint64_t kills = mm_sub_sat(job->events.oom_kills, tally->counted_twice);

	job->changed |= kills != record->oom_kills;
	record->oom_kills = kills;
	record->node_oom_kills = tally->outgrew ? 0 : mm_sub_sat(kills, tally->not_ours);
	record->ran_out = job->events.oom > 0 || kills > 0;
}

bool mm_kills_notice(struct mm_job *job)
{
	struct mm_kill_tally *tally = &job->state->kills;
	uint64_t events_before = tally->events;
	bool counted_more = job->events.oom_kills > tally->accounted;

	if (counted_more)
		read_counters(job);
	if (job->events.oom_kills > 0 || mm_now_ms() >= job->next_log_ms)
		read_log(job);
	for (struct mm_step *step = job->steps; counted_more && step; step = step->next)
		if (step->phase == MM_STEP_RUNNING && unaccounted(&step->kills) > 0)
			tell_unlogged_of_step(job, step);
	tell_unlogged(job, (struct kill){ 0 }, mm_sub_sat(job->events.oom_kills, tally->accounted),
		      false, 0);
	update_record(job);
	return tally->events > events_before;
}
