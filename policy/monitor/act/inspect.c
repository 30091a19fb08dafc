#include "monitor/act/inspect.h"

#include "cgroup/members.h"
#include "monitor/act/defer.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "report/warnings.h"

#include <stdlib.h>

#define LIMIT_MS 10000
/* Reading smaps holds the process's mmap lock. */
#define MAX_SMAPS_READS 3

struct scan_reply {
	struct mm_process_scan scan;
	bool charges_hugetlb;
};

struct smaps_request {
	const struct mm_state *state;
	const char *cgroup;
	uint64_t need_bytes; /* the job's, at the warning */
};

static int scan_processes(const void *cgroup)
{
	struct scan_reply reply = { 0 };

	mm_process_scan_cgroup(cgroup, &reply.scan);
	reply.charges_hugetlb = reply.scan.hugetlb_bytes > 0 && mm_cgroup_charges_hugetlb();
	return mm_subprocess_reply(&reply, sizeof(reply));
}

static void record_maxima(struct mm_state *state, const struct mm_process_scan *scan)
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

static void record_scan(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_state *state = context;
	struct mm_node_record *record = &state->record;
	struct mm_sums *sums = &record->sums;
	struct scan_reply reply;

	(void)index;
	if (!result || !mm_subprocess_read_reply(result, &reply, sizeof(reply)))
		return;
	record_maxima(state, &reply.scan);
	if (reply.scan.resident_bytes > mm_known_or(sums->resident_bytes, 0)) {
		sums->resident_bytes = reply.scan.resident_bytes;
		sums->process_count = reply.scan.count;
	}
	sums->virtual_bytes = mm_max(mm_known_or(sums->virtual_bytes, 0), reply.scan.virtual_bytes);
	/* Where the cgroup has its own figure for huge pages, that one is exact. */
	if (state->sample.meter.estimator.last.hugetlb_bytes == 0 && !record->hugetlb_counted &&
	    reply.scan.hugetlb_bytes > mm_known_or(record->hugetlb_bytes, 0)) {
		record->hugetlb_bytes = reply.scan.hugetlb_bytes;
		record->hugetlb_counted = reply.charges_hugetlb;
	}
}

void mm_inspect_processes_if_due(struct mm_job *job)
{
	static const struct mm_worker_kind scanning = { LIMIT_MS, scan_processes, record_scan,
							false };
	struct mm_state *state = job->state;

	if (!job->over && mm_job_has_running_step(job) &&
	    !mm_workers_are_busy(job->workers, &scanning) &&
	    mm_process_scan_is_due(&state->detectors.scans, &state->sample,
				   state->address_space.request_ratio > 0))
		mm_worker_start(job->workers, &scanning, state->sample.limits.path, state, 0);
}

static int read_smaps(const void *argument)
{
	const struct smaps_request *request = argument;
	const struct mm_estimator *estimator = &request->state->sample.meter.estimator;
	struct mm_smaps_result smaps;
	int status;

	mm_defer_wait(&request->state->deferral);
	/* If the memory has been freed meanwhile, the largest process now is the wrong one. */
	if (estimator->resident_need_bytes < request->need_bytes / 4 * 3)
		return EXIT_FAILURE;
	mm_process_scan_cgroup(request->cgroup, &smaps.scan);
	status = mm_process_mappings(smaps.scan.largest.pid, &smaps.mappings);
	smaps.cut_short = status > 0;
	return status < 0 ? EXIT_FAILURE : mm_subprocess_reply(&smaps, sizeof(smaps));
}

static void report_smaps(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct mm_smaps_result smaps;

	/* After a kill, the largest process may be the wrong one. */
	if (result && mm_subprocess_read_reply(result, &smaps, sizeof(smaps)) &&
	    job->state->detectors.oom.kills == job->kills_at_smaps_read)
		mm_explain_smaps(&smaps, mm_notify_amend(job, index));
}

void mm_inspect_largest(struct mm_job *job, const char *cgroup, size_t index)
{
	static const struct mm_worker_kind reading = { LIMIT_MS, read_smaps, report_smaps, true };
	struct mm_state *state = job->state;
	const struct smaps_request request = { state, cgroup,
					       state->sample.meter.estimator.resident_need_bytes };

	if (index == MM_NO_FINDING || state->actions.smaps_reads == MAX_SMAPS_READS)
		return;
	state->actions.smaps_reads++;
	job->kills_at_smaps_read = state->detectors.oom.kills;
	mm_worker_start(job->workers, &reading, &request, job, index);
}
