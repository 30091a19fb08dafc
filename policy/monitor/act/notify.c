#include "monitor/act/notify.h"

#include "clock.h"
#include "core/interval.h"
#include "monitor/act/defer.h"
#include "monitor/act/remedy-place.h"
#include "monitor/act/workers.h"
#include "report/findings.h"
#include "store/locks.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define NODES_WITHOUT_LOCK 2
#define LOCKS_PER_TOPIC 2
#define LOCK_LIMIT_MS 800
/* Without a shared store, every node of a step this small prints everything. */
#define FEW_NODES 32

static const char *const topics[] = {
	[MM_TOPIC_KILLS] = "kills", [MM_TOPIC_WARNINGS] = "warnings"
};

struct lock_request {
	const struct mm_job *job;
	enum mm_topic topic;
	unsigned locks;
};

size_t mm_notify_add(struct mm_job *job, const struct mm_finding *finding, enum mm_urgency urgency)
{
	size_t index = mm_findings_add(&job->state->record, finding);

	if (index == MM_NO_FINDING)
		return index;
	job->needs_save = true;
	job->state->print_queue.only_if_full[index] = urgency == MM_PRINT_NOW_IF_FULL;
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

static int take_lock(const void *argument)
{
	const struct lock_request *request = argument;
	const struct mm_job *job = request->job;
	enum mm_lock_result lock = mm_lock_take(&job->site.store, &job->state->record,
						topics[request->topic], request->locks);

	return mm_subprocess_reply(&lock, sizeof(lock));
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
	static const struct mm_worker_kind locking = { LOCK_LIMIT_MS, take_lock, set_permit, true };
	const struct lock_request request = { job, topic, locks };

	job->state->print_queue.permits[topic] = MM_PERMIT_ASKING;
	if (!mm_worker_start(job->workers, &locking, &request, job, topic))
		set_permit(job, topic, NULL);
}

/* Growth is printed at once only if it led to a kill. */
static enum mm_topic topic_of(const struct mm_finding *finding)
{
	bool is_of_kill = mm_finding_is(finding, MM_OOM) || mm_finding_is(finding, MM_GROWTH);

	return is_of_kill ? MM_TOPIC_KILLS : MM_TOPIC_WARNINGS;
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

static void print(struct mm_job *job, const struct mm_step *printer, size_t index, unsigned kinds)
{
	struct mm_state *state = job->state;
	struct mm_finding *finding = &state->findings[index];
	struct mm_print_queue *queue = &state->print_queue;
	char *lines = NULL;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (!out)
		return;
	if (!finding->printed)
		mm_report_finding_text(finding, &state->submission, out);
	mm_report_finding_details(finding->details + queue->printed_details[index],
				  kinds & ~MM_REMEDY, &state->submission, out);
	if ((kinds & MM_REMEDY) && !queue->printed_remedy[index])
		mm_report_finding_details(finding->details, MM_REMEDY, &state->submission, out);
	fclose(out);
	if (*lines)
		mm_step_send(printer, MM_MESSAGE_PRINT, lines);
	free(lines);
	finding->printed = true;
	queue->printed_details[index] = strlen(finding->details);
	queue->printed_remedy[index] |= (kinds & MM_REMEDY) != 0;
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
	enum mm_topic topic = topic_of(finding);
	enum mm_permit *permit = &state->print_queue.permits[topic];
	enum mm_remedy_place place = mm_remedy_place_of(printer, finding);
	bool is_full = wants_full(job, printer, finding);
	bool from_one_node = topic == MM_TOPIC_WARNINGS && !is_full;
	bool needs_lock =
		from_one_node ? spans_nodes(job) : printer->node_index >= NODES_WITHOUT_LOCK;
	unsigned kinds = MM_ACTIONS | (is_full ? MM_FACTS : 0);

	if (state->print_queue.only_if_full[index] && !is_full)
		return true;
	/* Taking a lock also shows whether the store is shared. */
	if ((needs_lock || place == MM_IN_SUMMARY_IF_STORE_IS_SHARED) &&
	    *permit == MM_PERMIT_UNASKED)
		ask_for_permit(job, topic, from_one_node ? 1 : LOCKS_PER_TOPIC);
	if (printer->phase == MM_STEP_RUNNING && mm_defer_is_on(&state->deferral))
		return false;
	if (place == MM_IN_SUMMARY_IF_STORE_IS_SHARED && *permit != MM_PERMIT_ASKING)
		place = state->print_queue.store_is_shared ? MM_IN_SUMMARY : MM_WITH_FINDING;
	if (!needs_lock || *permit == MM_PERMIT_ALL) {
		print(job, printer, index, kinds | (place == MM_WITH_FINDING ? MM_REMEDY : 0));
		return place != MM_IN_SUMMARY_IF_STORE_IS_SHARED;
	}
	if (*permit == MM_PERMIT_ONE_LINE) {
		print(job, printer, index, 0);
		*permit = MM_PERMIT_NONE;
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
