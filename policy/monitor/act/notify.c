#include "monitor/act/notify.h"

#include "monitor/act/defer.h"
#include "monitor/act/workers.h"
#include "report/findings.h"
#include "store/locks.h"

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
};

size_t mm_notify_add(struct mm_job *job, const struct mm_finding *finding, enum mm_urgency urgency)
{
	size_t index = mm_findings_add(&job->state->record, finding);

	job->needs_save |= index != MM_NO_FINDING;
	if (urgency == MM_PRINT_NOW)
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
						topics[request->topic], LOCKS_PER_TOPIC);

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
	if (lock == MM_LOCK_UNKNOWN && printer && printer->node_count > FEW_NODES)
		*permit = topic == MM_TOPIC_KILLS ? MM_PERMIT_ONE_LINE : MM_PERMIT_NONE;
	else
		*permit = lock == MM_LOCK_BUSY ? MM_PERMIT_NONE : MM_PERMIT_ALL;
}

static void ask_for_permit(struct mm_job *job, enum mm_topic topic)
{
	static const struct mm_worker_kind locking = { LOCK_LIMIT_MS, take_lock, set_permit, true };
	const struct lock_request request = { job, topic };

	job->state->print_queue.permits[topic] = MM_PERMIT_ASKING;
	if (!mm_worker_start(job->workers, &locking, &request, job, topic))
		set_permit(job, topic, NULL);
}

static void print(struct mm_job *job, const struct mm_step *printer, size_t index,
		  bool with_details)
{
	struct mm_finding *finding = &job->state->findings[index];
	size_t *printed_details = &job->state->print_queue.printed_details[index];
	char *lines = NULL;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (!out)
		return;
	if (!finding->printed)
		fprintf(out, "%s\n", finding->text);
	if (with_details)
		mm_report_lines(finding->details + *printed_details, 2, out);
	fclose(out);
	mm_step_send(printer, MM_MESSAGE_SAY, lines);
	free(lines);
	finding->printed = true;
	*printed_details = strlen(finding->details);
	job->needs_save = true;
}

/* Growth is printed at once only if it led to a kill. */
static enum mm_topic topic_of(const struct mm_finding *finding)
{
	bool is_of_kill = mm_finding_is(finding, MM_OOM) || mm_finding_is(finding, MM_GROWTH);

	return is_of_kill ? MM_TOPIC_KILLS : MM_TOPIC_WARNINGS;
}

/* False if the finding must wait. */
static bool try_to_print(struct mm_job *job, size_t index)
{
	struct mm_state *state = job->state;
	const struct mm_finding *finding = &state->findings[index];
	const struct mm_step *printer = printer_for(job, finding->step);
	enum mm_permit *permit = &state->print_queue.permits[topic_of(finding)];

	if (!printer)
		return false;
	if (printer->node_index >= NODES_WITHOUT_LOCK && *permit == MM_PERMIT_UNASKED)
		ask_for_permit(job, topic_of(finding));
	if (printer->phase == MM_STEP_RUNNING && mm_defer_is_on(&state->deferral))
		return false;
	if (printer->node_index < NODES_WITHOUT_LOCK || *permit == MM_PERMIT_ALL) {
		print(job, printer, index, true);
	} else if (*permit == MM_PERMIT_ONE_LINE) {
		print(job, printer, index, false);
		*permit = MM_PERMIT_NONE;
	} else if (*permit == MM_PERMIT_ASKING) {
		return false;
	}
	return true;
}

void mm_notify_flush(struct mm_job *job)
{
	struct mm_state *state = job->state;

	for (size_t i = 0; state && i < state->record.finding_count; i++)
		if (state->print_queue.pending[i] && try_to_print(job, i))
			state->print_queue.pending[i] = false;
}
