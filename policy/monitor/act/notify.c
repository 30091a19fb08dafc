#include "monitor/act/notify.h"

#include "monitor/state/job.h"
#include "report/findings.h"
#include "store/locks.h"

#include <stdlib.h>
#include <string.h>

#define FREE_NODES 2
#define LOCKS 2
#define LOCK_LIMIT_MS 800
/* Without a shared store, up to this many nodes each say all. */
#define FEW_NODES 32

static const char *const topics[] = {
	[MM_TOPIC_KILLS] = "kills", [MM_TOPIC_WARNINGS] = "warnings"
};

struct request {
	const struct mm_job *job;
	enum mm_topic topic;
};

static bool can_speak(const struct mm_step *step)
{
	return step->fd >= 0 && (step->phase == MM_STEP_RUNNING || step->phase == MM_STEP_ENDING);
}

/* The batch script first: its output is the job's, wherever a step's has been sent. */
static const struct mm_step *speaker_for(const struct mm_job *job, const char *concerned)
{
	const struct mm_step *speaker = NULL;

	for (const struct mm_step *step = job->steps; step; step = step->next) {
		if (!can_speak(step))
			continue;
		if (strcmp(step->record.step, "batch") == 0)
			return step;
		if (!speaker || strcmp(step->record.step, concerned) == 0)
			speaker = step;
	}
	return speaker;
}

static int take_lock(const void *argument)
{
	const struct request *request = argument;
	enum mm_lock_result lock =
		mm_lock_take(&request->job->site.store, &request->job->state->record,
			     topics[request->topic], LOCKS);

	return mm_subprocess_reply(&lock, sizeof(lock));
}

static void sit_down(struct mm_job *job, size_t topic, const struct mm_subprocess *subprocess)
{
	const struct mm_step *speaker = speaker_for(job, "");
	enum mm_standing *standing = &job->state->voice.standing[topic];
	enum mm_lock_result lock = MM_LOCK_UNKNOWN;

	if (subprocess)
		mm_subprocess_read_reply(subprocess, &lock, sizeof(lock));
	if (lock == MM_LOCK_UNKNOWN && speaker && speaker->node_count > FEW_NODES)
		*standing = topic == MM_TOPIC_KILLS ? MM_ONE_LINE : MM_SILENT;
	else
		*standing = lock == MM_LOCK_BUSY ? MM_SILENT : MM_SEATED;
}

static void ask_for_lock(struct mm_job *job, enum mm_topic topic)
{
	static const struct mm_worker_kind seating = { LOCK_LIMIT_MS, take_lock, sit_down, true };

	job->state->voice.standing[topic] = MM_ASKING;
	if (!mm_worker_start(&job->workers, &seating, topic, &(struct request){ job, topic }))
		sit_down(job, topic, NULL);
}

static void say(struct mm_job *job, const struct mm_step *speaker, size_t place, bool with_details)
{
	struct mm_finding *finding = &job->state->findings[place];
	size_t *printed_details = &job->state->voice.printed_details[place];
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
	mm_step_send(speaker, MM_MESSAGE_SAY, lines);
	free(lines);
	finding->printed = true;
	*printed_details = strlen(finding->details);
	job->changed = true;
}

/* The growth that is told at once is that which led to a kill. */
static enum mm_topic topic_of(const struct mm_finding *finding)
{
	return mm_finding_is(finding, MM_OOM) || mm_finding_is(finding, MM_GROWTH) ?
		       MM_TOPIC_KILLS :
		       MM_TOPIC_WARNINGS;
}

/* False if it must wait. */
static bool deliver(struct mm_job *job, size_t place)
{
	const struct mm_finding *finding = &job->state->findings[place];
	const struct mm_step *speaker = speaker_for(job, finding->step);
	enum mm_standing *standing = &job->state->voice.standing[topic_of(finding)];

	if (!speaker)
		return false;
	if (speaker->node_index >= FREE_NODES && *standing == MM_UNSEATED)
		ask_for_lock(job, topic_of(finding));
	if (speaker->phase == MM_STEP_RUNNING && mm_hold_is_on(&job->state->hold))
		return false;
	if (speaker->node_index < FREE_NODES || *standing == MM_SEATED) {
		say(job, speaker, place, true);
	} else if (*standing == MM_ONE_LINE) {
		say(job, speaker, place, false);
		*standing = MM_SILENT;
	} else if (*standing == MM_ASKING) {
		return false;
	}
	return true;
}

void mm_voice_speak(struct mm_job *job)
{
	for (size_t i = 0; job->state && i < job->state->record.finding_count; i++)
		if (job->state->voice.pending[i] && deliver(job, i))
			job->state->voice.pending[i] = false;
}

void mm_voice_resume(struct mm_voice *voice)
{
	for (size_t i = 0; i < MM_TOPICS; i++)
		if (voice->standing[i] == MM_ASKING)
			voice->standing[i] = MM_UNSEATED;
}
