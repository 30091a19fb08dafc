#include "monitor/auto/members.h"

#include "core/member-size.h"
#include "monitor/auto/plan.h"
#include "monitor/auto/resize.h"
#include "record/payoff.h"
#include "slurm/lowering.h"
#include "slurm/note.h"
#include "store/array-turns.h"
#include "store/history.h"
#include "store/load.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Members differ only if someone has changed them, so there is usually one group. */
#define MAX_GROUPS 4
/* The kernel's limit on one argument is 128 KiB. */
#define MAX_TARGET_LENGTH 100000
/* These take 18 s. */
#define LOOKS 4

struct pass {
	const struct mm_job *job;
	struct mm_family family;
	struct mm_member_facts facts;
	struct mm_history history; /* of this array alone */
	struct mm_unit_sizing sizing;
	uint64_t units; /* of the request, on the largest node */
	bool is_per_cpu;
	bool *is_handled; /* for each job of the family */
};

/* Queued members that are alike. */
struct group {
	const struct mm_answer *member; /* the first */
	char *target; /* ARRAY_[TASKS] */
	uint64_t last_task_id;
	enum mm_wait wait; /* the worst; the scheduler may have tried only one of them */
	struct mm_note note; /* as it stands */
};

static uint64_t units_of(const struct mm_node_record *node, uint64_t unit_bytes)
{
	return mm_max(mm_known_or(node->request_bytes, 0) / unit_bytes, 1);
}

/* With less, a node would refuse the job's option, or its steps would not start. */
static void add_floors(struct pass *pass, const struct mm_job_record *record)
{
	const struct mm_enforcer *limits = &pass->job->state->sample.limits;
	uint64_t least_bytes = mm_limits_least_accepted_bytes(&limits->spec, &limits->rules);

	for (size_t i = 0; i < record->node_count; i++) {
		const struct mm_node_record *node = &record->nodes[i];
		uint64_t units = units_of(node, pass->job->state->retry.bytes);

		pass->units = mm_max(pass->units, units);
		pass->facts.floor_bytes =
			mm_max(pass->facts.floor_bytes,
			       mm_divide_up(mm_max(least_bytes, mm_known_or(node->floor_bytes, 0)),
					    units));
	}
}

static void add_running_member(struct pass *pass, const struct mm_answer *member)
{
	struct mm_job_key key = mm_job_key_of(&pass->job->state->record.job);
	struct mm_member_facts *facts = &pass->facts;
	const struct mm_job_record *last;
	struct mm_attempts all = { 0 };

	key.job_id = member->job_id;
	facts->proven_bytes = mm_max(facts->proven_bytes, member->request.bytes);
	mm_store_load(&pass->job->site.store, key, MM_TOTALS, &all, NULL, MM_LOG_ONLY);
	last = all.count > 0 ? &all.attempts[all.count - 1] : NULL;
	for (size_t i = 0; last && i < last->node_count; i++) {
		const struct mm_node_record *node = &last->nodes[i];

		facts->running_peak_bytes =
			mm_max(facts->running_peak_bytes,
			       mm_divide_up(mm_max(node->peak.bytes,
						   mm_known_or(node->least_request_bytes, 0)),
					    units_of(node, mm_max(member->request.bytes, 1))));
	}
	mm_attempts_release(&all);
}

/* Not one that was retried, or that the user has changed. */
static bool is_ours_to_size(const struct pass *pass, const struct mm_answer *member)
{
	const struct mm_state *state = pass->job->state;
	const struct mm_submission *own = &state->submission;
	const struct mm_request *request = &member->request;
	uint64_t expected_bytes = state->retry.submitted.size_bytes > 0 ?
					  state->retry.submitted.size_bytes :
					  pass->facts.typed_bytes;
	struct mm_note note;

	if (mm_note_find(member, &note))
		expected_bytes = note.size_bytes;
	return mm_answer_is_in(member, "PENDING") && member->facts.restart_count == 0 &&
	       request->bytes == expected_bytes && request->is_per_cpu == pass->is_per_cpu &&
	       request->cpus_per_task == own->cpus_per_task && request->tasks == own->tasks;
}

static bool is_like(const struct mm_answer *a, const struct mm_answer *b)
{
	return a->request.bytes == b->request.bytes && a->may_requeue == b->may_requeue &&
	       a->request.is_exclusive == b->request.is_exclusive &&
	       a->has_deadline == b->has_deadline && strcmp(a->partition, b->partition) == 0 &&
	       strcmp(a->qos, b->qos) == 0 && strcmp(a->comment, b->comment) == 0 &&
	       strcmp(a->admin_comment, b->admin_comment) == 0;
}

/* Slurm lists a record's tasks in rising order, as in "1,4-20:2%3". */
static uint64_t last_task_id(const struct mm_answer *member)
{
	const char *tasks = member->queued_tasks;
	const char *digits = tasks + strcspn(tasks, ":%");

	while (digits > tasks && isdigit((unsigned char)digits[-1]))
		digits--;
	return *tasks ? strtoull(digits, NULL, 10) : member->facts.array_task_id;
}

/* Take the members like `first`. A whole record's range leaves that in one piece. */
static struct group take_group(struct pass *pass, size_t first)
{
	struct group group = { .member = &pass->family.jobs[first] };
	size_t length;
	FILE *out = open_memstream(&group.target, &length);

	mm_note_find(group.member, &group.note);
	if (!out)
		return group;
	fprintf(out, "%" PRIu64 "_[", pass->job->state->record.job.array_job_id);
	for (size_t i = first; i < pass->family.count && ftell(out) < MAX_TARGET_LENGTH; i++) {
		const struct mm_answer *member = &pass->family.jobs[i];
		const char *tasks = member->queued_tasks;

		if (pass->is_handled[i] || !is_like(member, group.member))
			continue;
		pass->is_handled[i] = true;
		group.last_task_id = mm_max(group.last_task_id, last_task_id(member));
		group.wait = member->wait > group.wait ? member->wait : group.wait;
		fprintf(out, "%s%.*s%s", i > first ? "," : "", (int)strcspn(tasks, "%"), tasks,
			*tasks ? "" : mm_digits_of(member->facts.array_task_id).text);
	}
	fputc(']', out);
	fclose(out);
	return group;
}

static bool read_slurm_conf(struct mm_slurm_conf *conf)
{
	const char *given = getenv("SLURM_CONF");
	char path[PATH_MAX];

	return (given || mm_slurm_conf_find(path)) &&
	       mm_slurm_conf_read(given ? given : path, conf, MM_LOG_ONLY) == 0;
}

static struct mm_lowering lowering_to(const struct pass *pass, const struct group *group,
				      uint64_t bytes)
{
	const struct mm_answer *member = group->member;
	const struct mm_place place = { member->facts.uid, member->partition, member->qos,
					member->facts.account };
	const struct mm_lowering_facts facts = {
		.spec = &pass->job->state->sample.limits.spec,
		.typed_bytes = pass->facts.typed_bytes,
		.units = pass->is_per_cpu ? member->request.cpus : mm_answer_layout(member).nodes,
		.may_requeue = member->may_requeue,
		.is_exclusive = member->request.is_exclusive,
		.has_deadline = member->has_deadline,
		.is_array = true,
		/* The history soon forgets the reruns, once none is lowered. */
		.reruns_often = group->note.obstacle == MM_OBSTACLE_RERUNS ||
				mm_payoff_reruns_often(&pass->history, member->request.bytes),
		.is_rising = mm_payoff_is_rising(&pass->history, group->last_task_id, bytes),
	};
	struct mm_slurm_conf conf;

	return mm_lowering_decide(facts, &pass->job->site, read_slurm_conf(&conf) ? &conf : NULL,
				  bytes < member->request.bytes ? &place : NULL);
}

/* The member that ran with more may have been moved to another partition or QOS. */
static uint64_t room_bytes(const struct mm_job *job, const struct mm_answer *member)
{
	const struct mm_state *state = job->state;
	struct mm_slurm_limits limits;

	if (mm_plan_limits(job, member, *state->node_list ? state->node_list : state->record.name,
			   &limits, MM_LOG_ONLY) < 0)
		return 0;
	return mm_plan_room(job, member, &state->retry.note, &limits).bytes;
}

static uint64_t size_for(const struct pass *pass, const struct group *group, uint64_t *obstacle)
{
	const struct mm_answer *member = group->member;
	const struct mm_job *job = pass->job;
	struct mm_member_facts facts = pass->facts;
	const struct mm_room room = mm_room_by_settings(
		job->state->sample.limits.spec.retry_max,
		mm_retry_cap_bytes(&job->site.retry_caps, member->partition),
		facts.typed_bytes * pass->units, job->state->retry.note.is_default);
	uint64_t bytes;

	facts.proven_bytes = mm_min(facts.proven_bytes, room.bytes / pass->units);
	bytes = mm_member_size_bytes(&facts, pass->sizing.bytes, member->request.bytes);
	if (bytes < facts.typed_bytes) {
		const struct mm_lowering lowering = lowering_to(pass, group, bytes);

		facts.floor_bytes = mm_max(facts.floor_bytes, lowering.least_bytes);
		*obstacle = lowering.obstacle;
	} else if (bytes > mm_max(facts.typed_bytes, member->request.bytes)) {
		facts.proven_bytes = mm_min(facts.proven_bytes, room_bytes(job, member));
	}
	return mm_member_size_bytes(&facts, pass->sizing.bytes, member->request.bytes);
}

/* A share of `bytes`. The history's is of its own size or, with none, of the typed request. */
static uint64_t warn_share_at(const struct pass *pass, uint64_t bytes)
{
	uint64_t basis_bytes = mm_known_or(pass->sizing.bytes, pass->facts.typed_bytes);

	return (uint64_t)((double)pass->sizing.warn_share * (double)mm_min(basis_bytes, bytes) /
			  (double)bytes);
}

static struct mm_change change_to(const struct pass *pass, const struct group *group,
				  uint64_t bytes)
{
	return (struct mm_change){ group->target,
				   group->member,
				   { .typed_bytes = pass->facts.typed_bytes,
				     .is_default = pass->job->state->retry.note.is_default,
				     .size_bytes = bytes } };
}

/* The note goes first: a member must never run below its typed request without one. */
static uint64_t size_group(const struct pass *pass, const struct group *group)
{
	const struct mm_answer *member = group->member;
	uint64_t obstacle = group->note.obstacle;
	struct mm_change change = change_to(pass, group, size_for(pass, group, &obstacle));
	struct mm_note *note = &change.note;
	bool is_resized = note->size_bytes != member->request.bytes;
	bool has_news;

	note->previous_bytes = is_resized ? member->request.bytes : 0;
	note->warn_share = warn_share_at(pass, note->size_bytes);
	note->obstacle = obstacle;
	/* Members that nearly fill their request keep it, with a later warning. */
	has_news = obstacle != group->note.obstacle ||
		   (note->warn_share > MM_NOTABLE_WARN_SHARE && group->note.typed_bytes == 0);
	if ((is_resized || has_news) &&
	    mm_note_write(&pass->job->site, group->target, member, note, MM_LOG_ONLY) == 0 &&
	    is_resized)
		mm_change_apply(pass->job, &change);
	return note->size_bytes;
}

/* Slurm does not check every limit at an update. The note then keeps later passes away. */
static void undo_group(const struct pass *pass, const struct group *group)
{
	struct mm_change change = change_to(pass, group, group->member->request.bytes);

	change.note.previous_bytes = pass->facts.typed_bytes;
	mm_change_undo(pass->job, &change, group->member, MM_NEVER_STARTS);
}

static bool is_other_running(const struct pass *pass, const struct mm_answer *member)
{
	return mm_answer_is_running(member) &&
	       member->job_id != pass->job->state->record.job.job_id;
}

/*
 * The first round sizes the members, and each round frees those that their size has stranded.
 * Returns whether another is due: the scheduler has yet to try a size, and no later member would
 * look.
 */
static bool run_round(struct pass *pass, bool is_first)
{
	bool has_any = false;
	bool has_running = false;
	bool is_untried = false;

	for (size_t i = 0; i < pass->family.count; i++) {
		pass->is_handled[i] = !is_ours_to_size(pass, &pass->family.jobs[i]);
		has_any |= !pass->is_handled[i];
		has_running |= is_other_running(pass, &pass->family.jobs[i]);
	}
	for (size_t i = 0; is_first && has_any && i < pass->family.count; i++)
		if (mm_answer_is_running(&pass->family.jobs[i]))
			add_running_member(pass, &pass->family.jobs[i]);
	for (size_t i = 0, groups = 0; i < pass->family.count && groups < MAX_GROUPS; i++) {
		bool is_sized = pass->family.jobs[i].request.bytes != pass->facts.typed_bytes;
		struct group group;

		if (pass->is_handled[i])
			continue;
		group = take_group(pass, i);
		if (group.target && is_sized && group.wait == MM_WAIT_FOR_EVER)
			undo_group(pass, &group);
		else if (group.target && is_first)
			is_untried |= size_group(pass, &group) != pass->facts.typed_bytes;
		else
			is_untried |= is_sized && group.wait == MM_WAIT_UNEXAMINED;
		free(group.target);
		groups++;
	}
	return is_untried && !has_running;
}

static bool load_and_run_round(struct pass *pass, bool is_first)
{
	bool needs_another;

	mm_await_family(&pass->family, pass->job, pass->job->state->record.job.array_job_id);
	pass->is_handled = calloc(pass->family.count + 1, sizeof(*pass->is_handled));
	needs_another = pass->is_handled && run_round(pass, is_first);
	free(pass->is_handled);
	mm_family_release(&pass->family);
	return needs_another;
}

static void read_history(struct pass *pass, const struct mm_job_record *record)
{
	struct mm_history_entry own;

	if (!mm_history_entry_of(record, &own))
		return;
	mm_history_read(&pass->job->site.store, record->facts.cluster, record->facts.uid, own.key,
			&pass->history);
	mm_history_keep_array(&pass->history, own.array_job_id);
}

void mm_members_size(const struct mm_job *job, const struct mm_job_record *record)
{
	const struct mm_state *state = job->state;
	const struct mm_store *store = &job->site.store;
	struct mm_job_key array = mm_job_key_of(&state->record.job);
	struct pass pass = { .job = job,
			     .is_per_cpu = record->advice.form == MM_PER_CPU,
			     .facts = { .typed_bytes = state->retry.note.typed_bytes,
					.proven_bytes = state->retry.bytes } };

	array.job_id = state->record.job.array_job_id;
	if (state->sample.limits.spec.model != MM_MODEL_AUTO || array.job_id == MM_UNKNOWN ||
	    state->retry.bytes == 0 ||
	    !mm_array_has_request(store, array, pass.facts.typed_bytes) ||
	    mm_history_size_members(store, record).run_count < MM_MEMBERS_BEFORE_SIZING ||
	    !mm_array_await_turn(store, array))
		return;
	pass.sizing = mm_history_size_members(store, record);
	add_floors(&pass, record);
	read_history(&pass, record);
	for (unsigned look = 0; load_and_run_round(&pass, look == 0) && look < LOOKS; look++)
		mm_pause_for_scheduler(look);
}
