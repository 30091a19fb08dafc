#include "monitor/detect/process-scan.h"

#include "cgroup/members.h"
#include "monitor/state/findings.h"
#include "report/warnings.h"

#include <stdlib.h>

#define LIMIT_MS 10000
#define FIRST_CENSUS_MS 1000
#define LEAST_RISE_BYTES (32 * MM_MIB)
#define MOST_RISES 16
#define MOST_LOOKS 3

struct count {
	struct mm_process_scan scan;
	bool charges_hugetlb;
};

struct look_request {
	const struct mm_state *state;
	const char *cgroup;
	uint64_t need_bytes; /* the job's, at the warning */
};

static int count_processes(const void *cgroup)
{
	struct count count = { .charges_hugetlb = mm_cgroup_charges_hugetlb() };

	mm_process_scan_cgroup(cgroup, &count.scan);
	return mm_subprocess_reply(&count, sizeof(count));
}

static void keep_tops(struct mm_state *state, const struct mm_process_scan *scan)
{
	struct mm_address_space *space = &state->address_space;
	struct mm_ending *ending = &state->record.ending;

	state->file_use.resident_bytes =
		mm_max(state->file_use.resident_bytes, scan->mapped_file_bytes);
	space->top_virtual_bytes = mm_max(space->top_virtual_bytes, scan->top_virtual_bytes);
	space->top_resident_bytes = mm_max(space->top_resident_bytes, scan->top_resident_bytes);
	if (scan->address_limit_bytes < MM_KIB * MM_TIB)
		ending->address_limit_bytes =
			mm_min(ending->address_limit_bytes, scan->address_limit_bytes);
}

/* Under VSizeFactor a process that is missed may not start next time, so look more often. */
static uint64_t next_age_ms(const struct mm_state *state)
{
	uint64_t last_ms = state->scan.age_ms;

	if (state->address_space.request_ratio > 0)
		return last_ms + mm_max(last_ms / 16, FIRST_CENSUS_MS / 4);
	return mm_max(2 * last_ms, FIRST_CENSUS_MS);
}

static void keep_sums(struct mm_job *job, size_t subject, const struct mm_subprocess *subprocess)
{
	struct mm_node_record *record = &job->state->record;
	struct mm_sums *sums = &record->sums;
	struct count count;

	(void)subject;
	job->counting = false;
	if (!subprocess || !mm_subprocess_read_reply(subprocess, &count, sizeof(count)))
		return;
	keep_tops(job->state, &count.scan);
	if (count.scan.resident_bytes > mm_known_or(sums->resident_bytes, 0)) {
		sums->resident_bytes = count.scan.resident_bytes;
		sums->process_count = count.scan.count;
	}
	sums->virtual_bytes = mm_max(mm_known_or(sums->virtual_bytes, 0), count.scan.virtual_bytes);
	/* Where the cgroup has its own figure, that is exact. */
	if (job->state->meter.estimator.last.hugetlb_bytes == 0 && !record->hugetlb_counted &&
	    count.scan.hugetlb_bytes > mm_known_or(record->hugetlb_bytes, 0)) {
		record->hugetlb_bytes = count.scan.hugetlb_bytes;
		record->hugetlb_counted = count.charges_hugetlb;
	}
}

void mm_census_take_if_due(struct mm_job *job)
{
	static const struct mm_worker_kind counting = { LIMIT_MS, count_processes, keep_sums,
							false };
	struct mm_state *state = job->state;
	struct mm_census_plan *plan = &state->scan;
	const struct mm_estimator *estimator = &state->meter.estimator;
	uint64_t age_ms = mm_meter_latest(&state->meter).time_ms;
	uint64_t need_bytes = estimator->resident_need_bytes;

	if (estimator->last.hugetlb_bytes > mm_known_or(state->record.hugetlb_bytes, 0)) {
		state->record.hugetlb_bytes = estimator->last.hugetlb_bytes;
		state->record.hugetlb_counted = true;
	}
	if (job->counting || job->over || !mm_job_has_running_step(job))
		return;
	if (age_ms >= next_age_ms(state))
		plan->age_ms = age_ms;
	else if (plan->rises < MOST_RISES && estimator->rise_bytes < MM_MIB &&
		 need_bytes >= plan->need_bytes + mm_max(plan->need_bytes / 4, LEAST_RISE_BYTES))
		plan->rises++;
	else
		return;
	plan->need_bytes = mm_max(plan->need_bytes, need_bytes);
	job->counting = mm_worker_start(&job->workers, &counting, 0, state->enforcer.path);
}

static int look_at_largest(const void *argument)
{
	const struct look_request *request = argument;
	const struct mm_estimator *estimator = &request->state->meter.estimator;
	struct mm_smaps_result look;
	int result;

	mm_hold_sit_out(&request->state->hold);
	/* If the memory has gone meanwhile, the largest process is a bystander. */
	if (estimator->resident_need_bytes < request->need_bytes / 4 * 3)
		return EXIT_FAILURE;
	mm_process_scan_cgroup(request->cgroup, &look.scan);
	result = mm_process_mappings(look.scan.largest.pid, &look.mappings);
	look.cut_short = result > 0;
	return result < 0 ? EXIT_FAILURE : mm_subprocess_reply(&look, sizeof(look));
}

static void tell_look(struct mm_job *job, size_t place, const struct mm_subprocess *subprocess)
{
	struct mm_smaps_result look;

	/* After a kill, the largest process may be a bystander. */
	if (subprocess && mm_subprocess_read_reply(subprocess, &look, sizeof(look)) &&
	    job->state->kills.events == job->kills_at_look)
		mm_explain_smaps(&look, mm_findings_amend(job, place));
}

void mm_census_look(struct mm_job *job, const struct mm_step *step, size_t place)
{
	static const struct mm_worker_kind looking = { LIMIT_MS, look_at_largest, tell_look, true };
	const struct look_request request = { job->state,
					      step ? step->enforcer.path :
						     job->state->enforcer.path,
					      job->state->meter.estimator.resident_need_bytes };

	if (place == MM_MAX_FINDINGS || job->state->scan.looks == MOST_LOOKS)
		return;
	job->state->scan.looks++;
	job->kills_at_look = job->state->kills.events;
	mm_worker_start(&job->workers, &looking, place, &request);
}
