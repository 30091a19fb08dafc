#include "monitor/state/snapshot.h"

#include "core/text.h"
#include "monitor/state/current.h"
#include "monitor/state/step-record.h"
#include "record/job.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static int copy_record(const struct mm_state *state, struct mm_node_record *record)
{
	*record = state->record;
	record->steps = NULL;
	record->tasks = NULL;
	record->findings = NULL;
	record->commands = NULL;
	record->traces = NULL;
	if (mm_node_record_reserve(record) < 0) {
		mm_node_record_release(record);
		return -1;
	}
	memcpy(record->steps, state->steps, record->step_count * sizeof(*record->steps));
	memcpy(record->tasks, state->tasks, record->task_count * sizeof(*record->tasks));
	memcpy(record->findings, state->findings,
	       record->finding_count * sizeof(*record->findings));
	memcpy(record->traces, state->traces, sizeof(state->traces));
	record->node_list = *state->node_list ? strdup(state->node_list) : NULL;
	record->submission = state->launch.is_lead ? malloc(sizeof(*record->submission)) : NULL;
	if (record->submission)
		*record->submission = state->submission;
	return 0;
}

int mm_snapshot(struct mm_state *state, struct mm_node_record *record)
{
	struct mm_job_sample *job = &state->sample;
	struct mm_peak *peak = &job->meter.estimator.peak;
	uint64_t least_bytes = mm_enforcer_least_request_bytes(&job->limits, peak);
	struct mm_file_need files;

	if (copy_record(state, record) < 0)
		return -1;
	record->traces[0].timeline = job->meter.timeline;
	for (struct mm_step_sample *step = job->steps; step; step = step->next)
		mm_step_record_add(step, true, peak, record);
	files = mm_file_need_of(&state->file_use, peak->bytes);
	record->reused_file_bytes = files.reused_bytes;
	record->unexplained_read_bytes = files.unexplained_bytes;
	mm_floor_add_address_space(record, &state->address_space, &state->file_use);
	record->steps_only = !job->has_spec;
	record->signalled |= state->actions.signal_missed && record->job.node_count != 1;
	record->peak = *peak;
	record->limits = job->limits.planned;
	mm_current_add(state, record);
	if (least_bytes > 0)
		record->least_request_bytes =
			mm_higher_known(record->least_request_bytes, least_bytes);
	record->saved_time = (uint64_t)time(NULL);
	record->has_session = state->launch.has_session && record->end_time == MM_UNKNOWN;
	record->settled = record->end_time != MM_UNKNOWN || !(job->steps || record->has_session);
	return 0;
}

void mm_snapshot_advise(struct mm_state *state, struct mm_finding *finding)
{
	struct mm_job_advice advice;
	struct mm_node_record record;

	if (mm_snapshot(state, &record) < 0)
		return;
	if (mm_finding_is(finding, MM_OOM)) {
		mm_node_record_add_finding(&record, finding);
		record.ran_out = true;
		record.node_oom_kills = 0;
	}
	advice = mm_job_record_of(&record).advice;
	MM_COPY(finding->remedy.option, mm_advice_option(advice.form, advice.unit_bytes).text);
	mm_node_record_release(&record);
}
