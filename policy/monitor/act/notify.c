#include "monitor/act/notify.h"

#include "base/log.h"
#include "clock.h"
#include "measure/peak.h"
#include "monitor/act/workers.h"
#include "report/findings.h"
#include "store/locks.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_DEFERRAL_MS 1000
/* Longer than a reader is likely to be without a CPU. */
#define IMMINENT_MS 50

#define NODES_WITHOUT_LOCK 2
#define LOCKS_PER_TOPIC 2
#define LOCK_LIMIT_MS 800
/* Without a shared store, every node of a step this small prints everything. */
#define FEW_NODES 32

static uint64_t ms_to_max(const struct mm_job_sample *job)
{
	/* Even with no step: an ssh session has none. */
	uint64_t ms = mm_fullness_ms_to_max(&job->meter.fullness, job->limits.in_force.max_bytes);

	for (const struct mm_step_sample *step = job->steps; step; step = step->next)
		ms = mm_min(ms, mm_fullness_ms_to_max(&step->meter.fullness,
						      step->limits.in_force.max_bytes));
	return ms;
}

bool mm_is_near_max(const struct mm_job_sample *job)
{
	return ms_to_max(job) <= MM_NEAR_MAX_MS;
}

void mm_defer_renew(struct mm_job *job)
{
	job->state->deferral.latest_end_ms = mm_now_ms() + LONGEST_DEFERRAL_MS;
	mm_defer_review(job);
}

void mm_defer_review(struct mm_job *job)
{
	struct mm_deferral *deferral = &job->state->deferral;
	uint64_t left_ms = ms_to_max(&job->state->sample);
	/* In a tree of our own, slurmstepd is outside the job's cgroup. */
	bool defers =
		!job->base && mm_now_ms() < deferral->latest_end_ms && left_ms <= MM_NEAR_MAX_MS;

	deferral->ms_to_max = left_ms;
	/* A job that is not killed soon may stay at its limit for hours. */
	if (left_ms > IMMINENT_MS)
		deferral->kill_expected_until_ms = 0;
	else if (deferral->kill_expected_until_ms == 0)
		deferral->kill_expected_until_ms = mm_now_ms() + LONGEST_DEFERRAL_MS;
	deferral->end_ms = defers ? deferral->latest_end_ms : 0;
}

bool mm_defer_is_on(const struct mm_deferral *deferral)
{
	return mm_now_ms() < deferral->end_ms;
}

void mm_defer_wait(const struct mm_deferral *deferral)
{
	while (mm_defer_is_on(deferral))
		poll(NULL, 0, MM_FAST_TICK_MS);
}

static const char *const topics[] = {
	[MM_TOPIC_KILLS] = "kills", [MM_TOPIC_WARNINGS] = "warnings"
};

/* A remedy is printed at once only if no summary will have it. */
enum remedy_place { IN_SUMMARY, IN_SUMMARY_IF_STORE_IS_SHARED, WITH_FINDING };

static bool has_room(const struct mm_node_record *record, const struct mm_finding *finding)
{
	/* Steps must leave room for the job's own two: its warning, and reaching memory.high. */
	size_t count = mm_finding_is(finding, MM_NEAR_LIMIT) && *finding->step ? 2 : 0;

	for (size_t i = 0; i < record->finding_count; i++)
		count += mm_finding_is(&record->findings[i], finding->kind);
	return count < mm_finding_kind_of(finding)->most && record->finding_count < MM_MAX_FINDINGS;
}

size_t mm_notify_add(struct mm_job *job, const struct mm_finding *finding, enum mm_urgency urgency)
{
	struct mm_print_queue *queue = &job->state->print_queue;
	size_t index = job->state->record.finding_count;

	if (!has_room(&job->state->record, finding)) {
		/* A job of thousands of steps may drop one for each. */
		mm_log(queue->has_dropped ? MM_LOG_DEBUG : MM_LOG_INFO,
		       "not printed or recorded, since this node has enough of its kind: %s",
		       finding->text);
		queue->has_dropped = true;
		return MM_NO_FINDING;
	}
	mm_node_record_add_finding(&job->state->record, finding);
	job->needs_save = true;
	queue->only_if_full[index] = urgency == MM_PRINT_NOW_IF_FULL;
	if (urgency != MM_PRINT_AT_END)
		mm_notify_amend(job, index);
	return index;
}

struct mm_finding *mm_notify_amend(struct mm_job *job, size_t index)
{
	struct mm_state *state = job->state;

	if (index >= state->record.finding_count)
		return NULL;
	state->print_queue.pending[index] = true;
	job->needs_save = true;
	mm_defer_renew(job);
	return &state->findings[index];
}

/* The batch script first: its output is the job's, wherever a step's has been sent. */
static const struct mm_step *printer_for(const struct mm_job *job, const char *step_name)
{
	const struct mm_step *printer = NULL;

	for (const struct mm_step *step = job->steps; step; step = step->next) {
		if (!mm_step_can_print(step))
			continue;
		if (strcmp(step->sample.record.step, "batch") == 0)
			return step;
		if (!printer || strcmp(step->sample.record.step, step_name) == 0)
			printer = step;
	}
	return printer;
}

static void set_permit(void *context, size_t topic, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	const struct mm_step *printer = printer_for(job, "");
	enum mm_permit *permit = &job->state->print_queue.permits[topic];
	enum mm_lock_result lock = MM_LOCK_UNKNOWN;

	if (result)
		mm_subprocess_read_reply(result, &lock, sizeof(lock));
	job->state->print_queue.store_is_shared |= lock != MM_LOCK_UNKNOWN;
	if (lock == MM_LOCK_UNKNOWN && printer && printer->node_index > 0 &&
	    printer->node_count > FEW_NODES)
		*permit = topic == MM_TOPIC_KILLS ? MM_PERMIT_ONE_LINE : MM_PERMIT_NONE;
	else
		*permit = lock == MM_LOCK_BUSY ? MM_PERMIT_NONE : MM_PERMIT_ALL;
}

static void ask_for_permit(struct mm_job *job, enum mm_topic topic, unsigned locks)
{
	static const struct mm_worker_kind locking = { LOCK_LIMIT_MS, mm_lock_reply, set_permit,
						       true };
	const struct mm_lock_request request = { &job->site.store, &job->state->record,
						 topics[topic], locks };

	job->state->print_queue.permits[topic] = MM_PERMIT_ASKING;
	if (!mm_worker_start(job->workers, &locking, &request, job, topic))
		set_permit(job, topic, NULL);
}

static enum remedy_place remedy_place_of(const struct mm_step *printer,
					 const struct mm_finding *finding)
{
	if (!*finding->remedy.kind)
		return IN_SUMMARY;
	/* Such a step's summary covers only its own kills. */
	if (printer->role == MM_ROLE_STEP_ONLY && mm_finding_is(finding, MM_OOM) &&
	    strcmp(finding->step, printer->sample.record.step) != 0)
		return WITH_FINDING;
	if (printer->role == MM_ROLE_INNER)
		return printer->job_prints_summary ? IN_SUMMARY_IF_STORE_IS_SHARED : WITH_FINDING;
	if (printer->report_level == MM_REPORT_NONE)
		return WITH_FINDING;
	if (printer->node_index == 0)
		return IN_SUMMARY;
	return mm_step_peers(printer) > 0 ? IN_SUMMARY_IF_STORE_IS_SHARED : WITH_FINDING;
}

/* A step's own `full` holds for its findings, even where the batch script prints them. */
static bool wants_full(const struct mm_job *job, const struct mm_step *printer,
		       const struct mm_finding *finding)
{
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if ((step == printer || strcmp(step->sample.record.step, finding->step) == 0) &&
		    step->report_level == MM_REPORT_FULL)
			return true;
	return false;
}

static void print(struct mm_job *job, const struct mm_step *printer, size_t index, unsigned roles)
{
	struct mm_state *state = job->state;
	struct mm_finding *finding = &state->findings[index];
	struct mm_print_queue *queue = &state->print_queue;
	char *lines = NULL;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (!out) {
		mm_log(MM_LOG_WARNING, "cannot print \"%s\": %m", finding->text);
		return;
	}
	if (!finding->printed)
		mm_report_finding_text(finding, &state->submission, out);
	mm_report_finding_details(finding, queue->printed_details[index], roles & ~MM_REMEDY,
				  &state->submission, out);
	if ((roles & MM_REMEDY) && !queue->printed_remedy[index])
		mm_report_finding_details(finding, 0, MM_REMEDY, &state->submission, out);
	fclose(out);
	if (*lines)
		mm_step_send(printer, MM_MESSAGE_PRINT, lines);
	free(lines);
	finding->printed = true;
	queue->printed_details[index] = strlen(finding->details);
	queue->printed_remedy[index] |= (roles & MM_REMEDY) != 0;
	job->needs_save = true;
}

/* Only the lead node knows the job's size, but every step knows its own. */
static bool spans_nodes(const struct mm_job *job)
{
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->node_count > 1)
			return true;
	return mm_known_or(job->state->record.job.node_count, 1) > 1;
}

/* False if the finding, or its remedy, must wait. */
static bool try_to_print(struct mm_job *job, const struct mm_step *printer, size_t index)
{
	struct mm_state *state = job->state;
	const struct mm_finding *finding = &state->findings[index];
	enum mm_topic topic =
		mm_finding_kind_of(finding)->goes_with_kills ? MM_TOPIC_KILLS : MM_TOPIC_WARNINGS;
	enum mm_permit *permit = &state->print_queue.permits[topic];
	enum remedy_place place = remedy_place_of(printer, finding);
	bool is_full = wants_full(job, printer, finding);
	bool from_one_node = topic == MM_TOPIC_WARNINGS && !is_full;
	bool needs_lock =
		from_one_node ? spans_nodes(job) : printer->node_index >= NODES_WITHOUT_LOCK;
	unsigned roles = MM_ACTIONS | (is_full ? MM_FACTS : 0);

	if (state->print_queue.only_if_full[index] && !is_full)
		return true;
	/* Taking a lock also shows whether the store is shared. */
	if ((needs_lock || place == IN_SUMMARY_IF_STORE_IS_SHARED) && *permit == MM_PERMIT_UNASKED)
		ask_for_permit(job, topic, from_one_node ? 1 : LOCKS_PER_TOPIC);
	if (printer->phase == MM_STEP_RUNNING && mm_defer_is_on(&state->deferral))
		return false;
	if (place == IN_SUMMARY_IF_STORE_IS_SHARED && *permit != MM_PERMIT_ASKING)
		place = state->print_queue.store_is_shared ? IN_SUMMARY : WITH_FINDING;
	if (!needs_lock || *permit == MM_PERMIT_ALL) {
		print(job, printer, index, roles | (place == WITH_FINDING ? MM_REMEDY : 0));
		return place != IN_SUMMARY_IF_STORE_IS_SHARED;
	}
	if (*permit == MM_PERMIT_ONE_LINE) {
		print(job, printer, index, 0);
		*permit = MM_PERMIT_NONE;
	} else if (*permit == MM_PERMIT_NONE) {
		mm_log(MM_LOG_DEBUG, "not printed, since other nodes print the job's %s: %s",
		       topics[topic], finding->text);
	}
	return *permit != MM_PERMIT_ASKING;
}

void mm_notify_flush(struct mm_job *job)
{
	struct mm_state *state = job->state;

	for (size_t i = 0; state && i < state->record.finding_count; i++) {
		const struct mm_step *printer = state->print_queue.pending[i] ?
							printer_for(job, state->findings[i].step) :
							NULL;

		if (printer && try_to_print(job, printer, i))
			state->print_queue.pending[i] = false;
	}
}

void mm_notify_wait(const struct mm_print_queue *queue)
{
	uint64_t deadline_ms = mm_now_ms() + LOCK_LIMIT_MS + MM_SLOW_TICK_MS;

	for (size_t topic = 0; topic < MM_TOPICS; topic++)
		while (queue->permits[topic] == MM_PERMIT_ASKING && mm_now_ms() < deadline_ms)
			poll(NULL, 0, MM_FAST_TICK_MS);
}
