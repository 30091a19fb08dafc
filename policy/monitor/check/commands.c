#include "monitor/check/commands.h"

#include "clock.h"
#include "host/process-uses.h"
#include "monitor/act/defer.h"
#include "monitor/act/workers.h"
#include "monitor/sample/shares.h"

#include <stdlib.h>

#define LIMIT_MS 10000

static struct mm_need_sample sample_of(const struct mm_meter *meter)
{
	uint64_t need_bytes = mm_meter_need_bytes(meter);

	return (struct mm_need_sample){ .time_ms = mm_meter_latest(meter).time_ms,
					.need_bytes = need_bytes,
					.top_bytes = mm_max(meter->unread_top_bytes, need_bytes),
					.faulted_bytes = meter->estimator.last.faulted_bytes };
}

void mm_commands_take_sample(struct mm_state *state)
{
	mm_attribution_add_sample(&state->attribution, sample_of(&state->sample.meter));
	state->sample.meter.unread_top_bytes = 0;
}

static int scan(const void *request)
{
	struct mm_shares_reply reply;

	return mm_shares_read(request, &reply) ? mm_subprocess_reply(&reply, sizeof(reply)) :
						 EXIT_FAILURE;
}

static void take_scan(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_state *state = context;
	struct mm_shares_reply reply;

	(void)index;
	if (!result || !mm_subprocess_read_reply(result, &reply, sizeof(reply))) {
		mm_command_scan_has_failed(&state->detectors.commands,
					   mm_meter_latest(&state->sample.meter).time_ms);
		return;
	}
	reply.shares.began = state->detectors.commands.began;
	mm_command_scan_has_ended(&state->detectors.commands, &state->attribution, &reply.shares,
				  reply.walked_bytes);
	mm_attribution_add_scan(&state->attribution, &reply.shares);
}

/* Most jobs are one process for long stretches, and a subprocess would be most of their cost. */
static bool follow_only_process(struct mm_state *state, struct mm_need_sample now)
{
	struct mm_shares shares = state->attribution.last;
	struct mm_process_use process = { .pid = shares.list->largest_pid };

	if (!mm_command_scan_may_follow(&state->detectors.commands, &state->attribution) ||
	    !mm_process_use_read(&process) || !mm_shares_follow(&shares, &process, now))
		return false;
	shares.time_ms = mm_now_ms() - state->sample.meter.origin_ms;
	state->detectors.commands.needless_scans = 0;
	mm_attribution_add_scan(&state->attribution, &shares);
	return true;
}

void mm_commands_scan_if_due(struct mm_job *job)
{
	static const struct mm_worker_kind scanning = { LIMIT_MS, scan, take_scan, false };
	struct mm_state *state = job->state;
	const struct mm_meter *meter = &state->sample.meter;
	const struct mm_need_sample now = sample_of(meter);
	struct mm_command_schedule *schedule = &state->detectors.commands;

	schedule->is_near_max = mm_is_near_max(&state->sample);
	/* While a worker is stuck, leave the remaining ones for warnings and kills. */
	if (job->over || state->launch.final_step_has_ended ||
	    mm_workers_are_busy(job->workers, &scanning) || mm_workers_are_stuck(job->workers) ||
	    !mm_command_scan_is_due(schedule, &state->attribution, now) ||
	    follow_only_process(state, now))
		return;
	mm_worker_start(job->workers, &scanning,
			&(struct mm_shares_request){
				.cgroup = state->sample.limits.path,
				.batch_script = state->submission.script,
				.before = meter->estimator.last,
				.need_bytes = now.need_bytes,
				.origin_ms = meter->origin_ms,
				.is_near_max = &schedule->is_near_max,
				.may_walk_tables = !schedule->is_near_max &&
						   meter->estimator.rise_bytes < MM_MIB &&
						   now.time_ms >= schedule->next_walk_ms },
			state, 0);
}
