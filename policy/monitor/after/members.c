#include "monitor/after/members.h"

#include "base/log.h"
#include "base/text.h"
#include "monitor/retry/calls.h"
#include "monitor/retry/plan.h"
#include "monitor/retry/resize.h"
#include "sizing/history.h"
#include "sizing/lowering.h"
#include "sizing/size.h"
#include "store/locks.h"
#include "store/records.h"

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

/* What the log says once for each array. An enum mm_obstacle is a topic too. */
enum topic {
	NO_REQUEST = 100,
	OTHER_REQUEST,
	OTHER_TURN,
	NONE_QUEUED,
	NONE_OURS,
	MANY_GROUPS,
	NO_RECORD,
	NO_LIMITS,
	COMMENT_REFUSED,
	TOO_FEW, /* plus the number that have completed */
};

struct pass {
	const struct mm_job *job;
	struct mm_job_key array;
	struct mm_job_list list;
	struct mm_member_facts facts;
	struct mm_history history; /* of this array alone */
	struct mm_auto_size size;
	const struct mm_slurm_conf *conf; /* NULL if it could not be read */
	bool needs_loan;
	uint64_t units; /* of the request, on the largest node */
	bool is_per_cpu;
	bool *is_handled; /* for each job of the list */
};

/* Queued members that are alike. */
struct group {
	const struct mm_description *member; /* the first */
	char *target; /* ARRAY_[TASKS] */
	uint64_t last_task_id;
	enum mm_wait wait; /* the worst; the scheduler may have tried only one of them */
	struct mm_retry_state retry_state; /* as it stands */
};

/* An array of 10,000 would repeat itself, so only the first member to say a thing is heard. */
static enum mm_log_level once(const struct pass *pass, unsigned topic, enum mm_log_level level)
{
	return mm_array_is_news(&pass->job->site.store, pass->array, (uint16_t)topic) ?
		       level :
		       MM_LOG_DEBUG;
}

static struct mm_option_text option_of(const struct pass *pass, uint64_t bytes)
{
	return mm_advice_option(pass->is_per_cpu ? MM_PER_CPU : MM_PER_NODE, bytes);
}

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

static void add_running_member(struct pass *pass, const struct mm_description *member)
{
	struct mm_job_key key = pass->array;
	struct mm_member_facts *facts = &pass->facts;
	const struct mm_job_record *last;
	struct mm_attempts all = { 0 };
	struct mm_error error;

	key.job_id = member->job_id;
	facts->proven_bytes = mm_max(facts->proven_bytes, member->request.bytes);
	if (mm_store_load(&pass->job->site.store, key, MM_TOTALS, &all, NULL, &error) < 0)
		mm_log(once(pass, NO_RECORD, MM_LOG_WARNING),
		       "the array is sized without the peak of running job %" PRIu64 ": %s",
		       key.job_id, error.text);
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
static bool is_ours_to_size(const struct pass *pass, const struct mm_description *member)
{
	const struct mm_state *state = pass->job->state;
	const struct mm_submission *own = &state->submission;
	const struct mm_request *request = &member->request;
	uint64_t expected_bytes = state->retry.submitted.size_bytes > 0 ?
					  state->retry.submitted.size_bytes :
					  pass->facts.typed_bytes;
	struct mm_retry_state retry_state;

	if (mm_retry_state_find(member, &retry_state))
		expected_bytes = retry_state.size_bytes;
	return mm_description_is_in(member, "PENDING") && member->facts.restart_count == 0 &&
	       request->bytes == expected_bytes && request->is_per_cpu == pass->is_per_cpu &&
	       request->cpus_per_task == own->cpus_per_task && request->tasks == own->tasks;
}

static bool is_like(const struct mm_description *a, const struct mm_description *b)
{
	return a->request.bytes == b->request.bytes && a->may_requeue == b->may_requeue &&
	       a->request.is_exclusive == b->request.is_exclusive &&
	       a->has_deadline == b->has_deadline && strcmp(a->partition, b->partition) == 0 &&
	       strcmp(a->qos, b->qos) == 0 && strcmp(a->comment, b->comment) == 0 &&
	       strcmp(a->admin_comment, b->admin_comment) == 0;
}

/* Slurm lists a record's tasks in rising order, as in "1,4-20:2%3". */
static uint64_t last_task_id(const struct mm_description *member)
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
	struct group group = { .member = &pass->list.jobs[first] };
	size_t length;
	FILE *out = open_memstream(&group.target, &length);

	mm_retry_state_find(group.member, &group.retry_state);
	if (!out)
		return group;
	fprintf(out, "%" PRIu64 "_[", pass->array.job_id);
	for (size_t i = first; i < pass->list.count && ftell(out) < MAX_TARGET_LENGTH; i++) {
		const struct mm_description *member = &pass->list.jobs[i];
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
	const struct mm_description *member = group->member;
	const struct mm_retry_caps *caps = &pass->job->site.retry_caps;

	return mm_lowering_of(&(struct mm_lowering_facts){
		.spec = &pass->job->state->sample.limits.spec,
		.site = &pass->job->site,
		.conf = pass->conf,
		.history = &pass->history,
		.place = { member->facts.uid, member->partition, member->qos,
			   member->facts.account },
		.typed_bytes = pass->facts.typed_bytes,
		.request_bytes = member->request.bytes,
		.wanted_bytes = bytes,
		.units = pass->is_per_cpu ? member->request.cpus :
					    mm_description_layout(member).nodes,
		.last_task_id = group->last_task_id,
		.earlier = (enum mm_obstacle)group->retry_state.obstacle,
		.cap_bytes = (pass->job->state->record.job.node_count == 1 ?
				      mm_retry_cap_bytes(caps, member->partition) :
				      mm_retry_lowest_cap_bytes(caps)) /
			     pass->units,
		.needs_loan = pass->needs_loan,
		.may_requeue = member->may_requeue,
		.is_exclusive = member->request.is_exclusive,
		.has_deadline = member->has_deadline,
	});
}

/* The member that ran with more may have been moved to another partition or QOS. */
static uint64_t headroom_bytes(const struct pass *pass, const struct mm_description *member)
{
	const struct mm_state *state = pass->job->state;
	struct mm_slurm_limits limits;
	struct mm_error error;

	if (mm_plan_limits(pass->job, member,
			   *state->node_list ? state->node_list : state->record.name, &limits,
			   &error) == 0)
		return mm_plan_headroom(pass->job, member, &state->retry.current, &limits).bytes;
	mm_log(once(pass, NO_LIMITS, MM_LOG_WARNING),
	       "the array is not raised, since its limits are not known: %s", error.text);
	return 0;
}

/* Why members that are not even due for less have their typed request. */
static enum mm_obstacle obstacle_of_size(const struct pass *pass)
{
	if (pass->size.bytes == MM_UNKNOWN)
		return pass->size.obstacle;
	return pass->size.bytes > pass->facts.typed_bytes ? MM_OBSTACLE_NO_HEADROOM :
							    MM_OBSTACLE_SMALL_SAVING;
}

static uint64_t size_for(const struct pass *pass, const struct group *group,
			 enum mm_obstacle *obstacle)
{
	const struct mm_description *member = group->member;
	const struct mm_job *job = pass->job;
	struct mm_member_facts facts = pass->facts;
	const struct mm_headroom headroom = mm_headroom_by_settings(
		job->state->sample.limits.spec.retry_max,
		mm_retry_cap_bytes(&job->site.retry_caps, member->partition),
		facts.typed_bytes * pass->units, job->state->retry.current.is_default);
	struct mm_lowering lowering = { 0, MM_OBSTACLE_NONE };
	uint64_t bytes;

	facts.proven_bytes = mm_min(facts.proven_bytes, headroom.bytes / pass->units);
	bytes = mm_member_size_bytes(&facts, pass->size.bytes, member->request.bytes);
	if (bytes < facts.typed_bytes)
		lowering = lowering_to(pass, group, bytes);
	else if (bytes > mm_max(facts.typed_bytes, member->request.bytes))
		facts.proven_bytes = mm_min(facts.proven_bytes, headroom_bytes(pass, member));
	facts.floor_bytes = mm_max(facts.floor_bytes, lowering.least_bytes);
	bytes = mm_member_size_bytes(&facts, pass->size.bytes, member->request.bytes);
	*obstacle = lowering.obstacle;
	if (*obstacle == MM_OBSTACLE_NONE && mm_obstacle_lasts(group->retry_state.obstacle))
		*obstacle = group->retry_state.obstacle;
	else if (*obstacle == MM_OBSTACLE_NONE && bytes == facts.typed_bytes)
		*obstacle = obstacle_of_size(pass);
	return bytes;
}

/* A share of `bytes`. The history's is of its own size or, with none, of the typed request. */
static uint64_t warn_share_at(const struct pass *pass, uint64_t bytes)
{
	uint64_t basis_bytes = mm_known_or(pass->size.bytes, pass->facts.typed_bytes);

	return (uint64_t)((double)pass->size.warn_share * (double)mm_min(basis_bytes, bytes) /
			  (double)bytes);
}

static struct mm_change change_to(const struct pass *pass, const struct group *group,
				  uint64_t bytes)
{
	return (struct mm_change){ group->target,
				   group->member,
				   { .typed_bytes = pass->facts.typed_bytes,
				     .is_default = pass->job->state->retry.current.is_default,
				     .needs_loan =
					     pass->needs_loan && bytes < pass->facts.typed_bytes,
				     .size_bytes = bytes } };
}

static void log_decision(const struct pass *pass, const struct group *group, uint64_t bytes,
			 enum mm_obstacle obstacle)
{
	const struct mm_member_facts *facts = &pass->facts;
	uint64_t old_bytes = group->member->request.bytes;
	char figures[256];

	MM_FORMAT(figures, "typed %s; %zu completed members, of which a usual one needs %s",
		  mm_size_option(facts->typed_bytes).text, pass->size.run_count,
		  mm_size_human(pass->size.basis_bytes).text);
	if (facts->running_peak_bytes > 0)
		MM_APPEND(figures, "; a running one has reached %s",
			  mm_size_human(facts->running_peak_bytes).text);
	if (facts->floor_bytes > pass->size.basis_bytes)
		MM_APPEND(figures, "; they need %s to start",
			  mm_size_human(facts->floor_bytes).text);
	if (bytes != old_bytes)
		mm_log(MM_LOG_INFO, "queued members %.64s go from %s to %s%s%s (%s)", group->target,
		       option_of(pass, old_bytes).text, mm_size_option(bytes).text,
		       obstacle == MM_OBSTACLE_NONE ? "" : ", since ", mm_obstacle_text(obstacle),
		       figures);
	else
		mm_log(once(pass, obstacle, MM_LOG_INFO),
		       "queued members %.64s keep %s, since %s (%s)", group->target,
		       option_of(pass, bytes).text,
		       obstacle == MM_OBSTACLE_NONE ?
			       "the change would be under a tenth or over its cap" :
			       mm_obstacle_text(obstacle),
		       figures);
}

/* The retry state goes first: a member must never run below its typed request without one. */
static uint64_t size_group(const struct pass *pass, const struct group *group)
{
	const struct mm_description *member = group->member;
	enum mm_obstacle obstacle;
	struct mm_change change = change_to(pass, group, size_for(pass, group, &obstacle));
	struct mm_retry_state *retry_state = &change.retry_state;
	bool is_resized = retry_state->size_bytes != member->request.bytes;
	struct mm_error error;

	log_decision(pass, group, retry_state->size_bytes, obstacle);
	retry_state->previous_bytes = is_resized ? member->request.bytes : 0;
	retry_state->warn_share = warn_share_at(pass, retry_state->size_bytes);
	retry_state->obstacle =
		mm_obstacle_to_record(&pass->job->state->sample.limits.spec, obstacle);
	/* Members that nearly fill their request keep it, with a later warning. */
	if (!is_resized && retry_state->obstacle == group->retry_state.obstacle &&
	    retry_state->needs_loan <= group->retry_state.needs_loan &&
	    (retry_state->warn_share <= MM_NOTABLE_WARN_SHARE ||
	     group->retry_state.typed_bytes > 0))
		return retry_state->size_bytes;
	if (mm_retry_state_write(&pass->job->site, group->target, member, retry_state, &error) < 0)
		mm_log(once(pass, COMMENT_REFUSED, MM_LOG_WARNING),
		       "queued members %.64s are left as they were, since Slurm refused their "
		       "comment: %s",
		       group->target, error.text);
	else if (is_resized)
		mm_change_apply(pass->job, &change);
	return retry_state->size_bytes;
}

/* Slurm does not check every limit at an update. The retry state then keeps later passes away. */
static void undo_group(const struct pass *pass, const struct group *group)
{
	struct mm_change change = change_to(pass, group, group->member->request.bytes);

	change.retry_state.previous_bytes = pass->facts.typed_bytes;
	mm_change_undo(pass->job, &change, group->member, MM_NEVER_STARTS);
}

static bool is_other_running(const struct pass *pass, const struct mm_description *member)
{
	return mm_description_is_running(member) &&
	       member->job_id != pass->job->state->record.job.job_id;
}

static void log_none_to_size(const struct pass *pass)
{
	bool has_queued = false;

	for (size_t i = 0; i < pass->list.count; i++)
		has_queued |= mm_description_is_in(&pass->list.jobs[i], "PENDING");
	mm_log(once(pass, has_queued ? NONE_OURS : NONE_QUEUED, MM_LOG_INFO), "%s",
	       has_queued ? "the array is not sized, since each queued member was retried, changed "
			    "by its owner, or refused a size" :
			    "no member is left in the queue to size");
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

	for (size_t i = 0; i < pass->list.count; i++) {
		pass->is_handled[i] = !is_ours_to_size(pass, &pass->list.jobs[i]);
		has_any |= !pass->is_handled[i];
		has_running |= is_other_running(pass, &pass->list.jobs[i]);
	}
	if (is_first && !has_any)
		log_none_to_size(pass);
	for (size_t i = 0; is_first && has_any && i < pass->list.count; i++)
		if (mm_description_is_running(&pass->list.jobs[i]))
			add_running_member(pass, &pass->list.jobs[i]);
	for (size_t i = 0, groups = 0; i < pass->list.count; i++) {
		bool is_sized = pass->list.jobs[i].request.bytes != pass->facts.typed_bytes;
		struct group group;

		if (pass->is_handled[i])
			continue;
		if (groups++ == MAX_GROUPS) {
			mm_log(once(pass, MANY_GROUPS, MM_LOG_INFO),
			       "some queued members are not sized, since they differ in over %d "
			       "ways",
			       MAX_GROUPS);
			break;
		}
		group = take_group(pass, i);
		if (!group.target)
			mm_log(MM_LOG_WARNING, "some queued members are not sized: out of memory");
		else if (is_sized && group.wait == MM_WAIT_FOR_EVER)
			undo_group(pass, &group);
		else if (is_first)
			is_untried |= size_group(pass, &group) != pass->facts.typed_bytes;
		else
			is_untried |= is_sized && group.wait == MM_WAIT_UNEXAMINED;
		free(group.target);
	}
	return is_untried && !has_running;
}

static bool load_and_run_round(struct pass *pass, bool is_first)
{
	bool needs_another;

	mm_await_job_list(&pass->list, pass->job, pass->array.job_id);
	pass->is_handled = calloc(pass->list.count + 1, sizeof(*pass->is_handled));
	if (!pass->is_handled)
		mm_log(MM_LOG_WARNING, "the array is not sized: out of memory");
	needs_another = pass->is_handled && run_round(pass, is_first);
	free(pass->is_handled);
	mm_job_list_release(&pass->list);
	return needs_another;
}

static void read_history(struct pass *pass, const struct mm_run *own)
{
	mm_history_read(&pass->job->site.store, pass->array.cluster, pass->array.uid, own->key,
			&pass->history);
	pass->needs_loan = mm_lowering_counts_on_loan(&pass->history, &pass->job->site, pass->conf);
	pass->size = mm_auto_size_members(&pass->history, own);
}

/* A low guess costs little where the members can borrow, so one success is enough to lower them. */
static size_t members_before_sizing(const struct pass *pass)
{
	const struct mm_job *job = pass->job;

	return job->state->sample.limits.spec.may_lower &&
			       mm_lowering_borrows(&job->site, pass->conf) &&
			       mm_known_or(pass->size.bytes, 0) <= pass->facts.typed_bytes ?
		       1 :
		       MM_MEMBERS_BEFORE_SIZING;
}

/* Returns 1 when this member is to size the array, 0 if it is not, and -1 if the store fails. */
static int await_turn(struct pass *pass, const struct mm_run *own, struct mm_error *error)
{
	bool is_complete = own->kind == MM_RUN_COMPLETE;
	const struct mm_store *store = &pass->job->site.store;
	uint64_t typed_bytes = pass->facts.typed_bytes;
	uint64_t array_bytes;
	int result;

	if (mm_array_request(store, pass->array, typed_bytes, &array_bytes, error) < 0)
		return -1;
	if (array_bytes != typed_bytes) {
		mm_log(once(pass, OTHER_REQUEST, MM_LOG_INFO),
		       "this member does not size the array, since it has %s and the first to end "
		       "had %s",
		       option_of(pass, typed_bytes).text, mm_size_option(array_bytes).text);
		return 0;
	}
	read_history(pass, own);
	if (pass->size.run_count < members_before_sizing(pass)) {
		mm_log(once(pass, TOO_FEW + (unsigned)pass->size.run_count, MM_LOG_INFO),
		       "the array is not sized yet, since that takes %zu completed member%s and it "
		       "has %zu%s%s",
		       members_before_sizing(pass), members_before_sizing(pass) > 1 ? "s" : "",
		       pass->size.run_count,
		       is_complete ? "" : "; this one does not count, and ended as ",
		       is_complete ? "" : mm_job_state_words[own->state]);
		return 0;
	}
	result = mm_array_await_turn(store, pass->array, error);
	if (result == 0)
		mm_log(once(pass, OTHER_TURN, MM_LOG_INFO),
		       "this member does not size the array, since another is about to");
	return result;
}

void mm_members_size(const struct mm_job *job, const struct mm_job_record *record)
{
	const struct mm_state *state = job->state;
	struct pass pass = { .job = job,
			     .array = mm_job_key_of(&state->record.job),
			     .is_per_cpu = record->advice.form == MM_PER_CPU,
			     .facts = { .typed_bytes = state->retry.current.typed_bytes,
					.proven_bytes = state->retry.bytes } };
	struct mm_slurm_conf conf;
	struct mm_error error;
	struct mm_run own;
	int turn;

	pass.array.job_id = state->record.job.array_job_id;
	if (pass.array.job_id == MM_UNKNOWN)
		return;
	if (state->sample.limits.spec.model != MM_MODEL_AUTO) {
		mm_log(MM_LOG_DEBUG, "the array is not sized, since its model is not auto");
		return;
	}
	if (state->retry.bytes == 0 || !mm_run_of(record, &own)) {
		mm_log(once(&pass, NO_REQUEST, MM_LOG_INFO),
		       "this member does not size the array, since %s",
		       record->skipping == MM_SKIPPED_WORK ?
			       "its rerun skipped work" :
			       "slurmctld gave no request per node or per CPU for it");
		return;
	}
	pass.conf = read_slurm_conf(&conf) ? &conf : NULL;
	turn = await_turn(&pass, &own, &error);
	if (turn < 0)
		mm_log(MM_LOG_WARNING, "the array is not sized: %s", error.text);
	if (turn <= 0)
		return;
	/* More members have ended during the wait. */
	read_history(&pass, &own);
	add_floors(&pass, record);
	for (unsigned look = 0; load_and_run_round(&pass, look == 0) && look < LOOKS; look++)
		mm_pause_for_scheduler(look);
}
