#include "monitor/auto/members.h"

#include "config/slurm-conf.h"
#include "core/member-size.h"
#include "monitor/auto/plan.h"
#include "monitor/auto/resize.h"
#include "slurm/note.h"
#include "store/array-turns.h"
#include "store/history.h"
#include "store/load.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Members differ only if someone has changed them, so there is usually one group. */
#define MAX_GROUPS 4
/* The kernel's limit on one argument is 128 KiB. */
#define MAX_TARGET_LENGTH 100000

struct pass {
	const struct mm_job *job;
	struct mm_family family;
	struct mm_member_facts facts;
	struct mm_unit_sizing sizing;
	uint64_t units; /* of the request, on the largest node */
	bool is_per_cpu;
	bool *is_handled; /* for each job of the family */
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
	struct mm_error ignored;

	key.job_id = member->job_id;
	facts->proven_bytes = mm_max(facts->proven_bytes, member->request.bytes);
	mm_store_load(&pass->job->site.store, key, MM_TOTALS, &all, NULL, &ignored);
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
	       strcmp(a->comment, b->comment) == 0 &&
	       strcmp(a->admin_comment, b->admin_comment) == 0;
}

/* ARRAY_[TASKS] for the members like `first`. A whole record's range leaves that in one piece. */
static char *name_group(struct pass *pass, size_t first)
{
	char *target = NULL;
	size_t length;
	FILE *out = open_memstream(&target, &length);

	if (!out)
		return NULL;
	fprintf(out, "%" PRIu64 "_[", pass->job->state->record.job.array_job_id);
	for (size_t i = first; i < pass->family.count && ftell(out) < MAX_TARGET_LENGTH; i++) {
		const struct mm_answer *member = &pass->family.jobs[i];
		const char *tasks = member->queued_tasks;

		if (pass->is_handled[i] || !is_like(member, &pass->family.jobs[first]))
			continue;
		pass->is_handled[i] = true;
		fprintf(out, "%s%.*s%s", i > first ? "," : "", (int)strcspn(tasks, "%"), tasks,
			*tasks ? "" : mm_digits_of(member->facts.array_task_id).text);
	}
	fputc(']', out);
	fclose(out);
	return target;
}

static bool may_lower(const struct mm_job *job, const struct mm_answer *member)
{
	const struct mm_spec *spec = &job->state->sample.limits.spec;
	const char *path = getenv("SLURM_CONF");
	struct mm_slurm_conf conf;
	struct mm_error ignored;

	if (path && mm_slurm_conf_read(path, &conf, &ignored) == 0 &&
	    mm_slurm_conf_hinders_rerun(&conf))
		return false;
	return spec->may_lower && !spec->by_default && member->may_requeue &&
	       !member->request.is_exclusive && !member->has_deadline;
}

/* The member that ran with more may have been moved to another partition or QOS. */
static uint64_t room_bytes(const struct mm_job *job, const struct mm_answer *member)
{
	const struct mm_state *state = job->state;
	struct mm_slurm_limits limits;
	struct mm_error ignored;

	if (mm_plan_limits(job, member, *state->node_list ? state->node_list : state->record.name,
			   &limits, &ignored) < 0)
		return 0;
	return mm_plan_room(job, member, &state->retry.note, &limits).bytes;
}

static uint64_t size_for(const struct pass *pass, const struct mm_answer *member)
{
	const struct mm_job *job = pass->job;
	struct mm_member_facts facts = pass->facts;
	const struct mm_room room = mm_room_by_settings(
		job->state->sample.limits.spec.retry_max,
		mm_retry_cap_bytes(&job->site.retry_caps, member->partition),
		facts.typed_bytes * pass->units, job->state->retry.note.is_default);
	uint64_t bytes;

	facts.proven_bytes = mm_min(facts.proven_bytes, room.bytes / pass->units);
	facts.may_lower = may_lower(job, member);
	bytes = mm_member_size_bytes(&facts, pass->sizing.bytes, member->request.bytes);
	if (bytes <= mm_max(facts.typed_bytes, member->request.bytes))
		return bytes;
	facts.proven_bytes = mm_min(facts.proven_bytes, room_bytes(job, member));
	return mm_member_size_bytes(&facts, pass->sizing.bytes, member->request.bytes);
}

/* A share of `bytes`. The history's is of its own size or, with none, of the typed request. */
static uint64_t warn_share_at(const struct pass *pass, uint64_t bytes)
{
	uint64_t basis_bytes = mm_known_or(pass->sizing.bytes, pass->facts.typed_bytes);

	return (uint64_t)((double)pass->sizing.warn_share * (double)mm_min(basis_bytes, bytes) /
			  (double)bytes);
}

/* The note goes first: a member must never run below its typed request without one. */
static void size_group(struct pass *pass, size_t first)
{
	const struct mm_answer *member = &pass->family.jobs[first];
	uint64_t bytes = size_for(pass, member);
	bool is_resized = bytes != member->request.bytes;
	char *target = name_group(pass, first);
	const struct mm_change change = { target,
					  member,
					  { .typed_bytes = pass->facts.typed_bytes,
					    .is_default = pass->job->state->retry.note.is_default,
					    .size_bytes = bytes,
					    .previous_bytes =
						    is_resized ? member->request.bytes : 0,
					    .warn_share = warn_share_at(pass, bytes) } };
	struct mm_error ignored;
	struct mm_note old;
	/* Members that nearly fill their request keep it, with a later warning. */
	bool moves_warning =
		change.note.warn_share > MM_NOTABLE_WARN_SHARE && !mm_note_find(member, &old);

	if (target && (is_resized || moves_warning) &&
	    mm_note_write(&pass->job->site, target, member, &change.note, &ignored) == 0 &&
	    is_resized)
		mm_change_apply(pass->job, &change);
	free(target);
}

static void size_queued(struct pass *pass)
{
	size_t groups = 0;
	bool has_any = false;

	for (size_t i = 0; i < pass->family.count; i++) {
		pass->is_handled[i] = !is_ours_to_size(pass, &pass->family.jobs[i]);
		has_any |= !pass->is_handled[i];
	}
	for (size_t i = 0; has_any && i < pass->family.count; i++)
		if (mm_answer_is_running(&pass->family.jobs[i]))
			add_running_member(pass, &pass->family.jobs[i]);
	for (size_t i = 0; i < pass->family.count && groups < MAX_GROUPS; i++) {
		if (pass->is_handled[i])
			continue;
		size_group(pass, i);
		groups++;
	}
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
	mm_await_family(&pass.family, job, array.job_id);
	pass.is_handled = calloc(pass.family.count + 1, sizeof(*pass.is_handled));
	if (pass.is_handled)
		size_queued(&pass);
	free(pass.is_handled);
	mm_family_release(&pass.family);
}
