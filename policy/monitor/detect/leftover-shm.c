#include "monitor/detect/leftover-shm.h"

#include "report/warnings.h"

#include <string.h>

static bool has_processes(const char *cgroup)
{
	struct mm_process_scan scan;

	mm_process_scan_cgroup(cgroup, &scan);
	/* Older versions of Slurm keep one sleep in the extern step. */
	return scan.count > (strcmp(scan.largest.name, "sleep") == 0);
}

bool mm_detect_leftover_shm(const struct mm_leftover_search *search,
			    const struct mm_node_record *record, struct mm_finding *finding)
{
	const struct mm_shm_search names = { .job_id = record->job.job_id,
					     .uid = record->job.uid,
					     .gid = search->gid,
					     .max_size_bytes =
						     search->charged_bytes +
						     mm_peak_tolerance_bytes(search->charged_bytes),
					     .since_time = mm_sub_sat(record->start_time, 1) };
	struct mm_leftovers leftovers = { .charged_bytes = search->charged_bytes };

	if (search->charged_bytes < MM_LEAST_LEFTOVER_BYTES)
		return false;
	leftovers.processes_linger = has_processes(search->cgroup);
	if (mm_shm_find(&names, &leftovers.candidates) < 0)
		leftovers.candidates = (struct mm_shm_list){ 0 };
	*finding = mm_finding_blank(MM_LEFTOVER_SHM, record->name);
	return mm_explain_leftovers(&leftovers, finding);
}
