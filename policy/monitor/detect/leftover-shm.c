#include "monitor/detect/leftover-shm.h"

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "host/processes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_BYTES (4 * MM_MIB)
/* Slurm's own PMIx files have no name that we can find, and are freed with the step. */
#define LEAST_NAMELESS_BYTES (16 * MM_MIB)

static void name_leftovers(const struct mm_shm_list *list, struct mm_finding *finding)
{
	char names[512] = "";

	for (size_t i = 0;
	     i < mm_min(list->count, MM_SHM_NAMED) && (i == 0 || list->largest[i].bytes >= MM_MIB);
	     i++)
		MM_APPEND(names, "%s%s (%s)", i ? ", " : "", list->largest[i].name,
			  mm_size_human(list->largest[i].bytes).text);
	if (list->count > MM_SHM_NAMED && list->largest[MM_SHM_NAMED - 1].bytes >= MM_MIB)
		MM_APPEND(names, " and %" PRIu64 " more", list->count - MM_SHM_NAMED);
	finding->names_files = list->count > 0;
	/* If the files are larger than the job's charge, some belong to the user's other jobs. */
	if (list->bytes > finding->bytes + mm_peak_tolerance_bytes(finding->bytes))
		mm_finding_add(finding, "probably among: %s", names);
	else if (list->count > 0)
		mm_finding_add(finding, "probably: %s", names);
	mm_finding_add(finding, "nothing was deleted: have the job remove its files in /dev/shm or "
				"another tmpfs, and its SysV segments (ipcrm)");
}

bool mm_explain_leftovers(const struct mm_leftovers *leftovers, struct mm_finding *finding)
{
	const struct mm_shm_list *list = &leftovers->candidates;
	uint64_t named_bytes = mm_min(list->bytes, leftovers->charged_bytes);
	bool some_will_go = leftovers->processes_linger || list->has_private_mounts;

	finding->bytes = some_will_go ? named_bytes : leftovers->charged_bytes;
	if (named_bytes < LEAST_BYTES && finding->bytes < LEAST_NAMELESS_BYTES)
		return false;
	mm_finding_set_level(finding, (struct mm_level){ .shared_bytes = finding->bytes });
	MM_FORMAT(finding->text, "left behind: %s of shared memory stays in use on %s",
		  mm_size_human(finding->bytes).text, finding->node);
	name_leftovers(list, finding);
	return true;
}

static bool has_processes(const char *cgroup)
{
	struct mm_processes processes = mm_processes_read(cgroup, MM_READ_SIZES, "");
	/* Older versions of Slurm keep one sleep in the extern step. */
	bool has_sleep = processes.count > 0 && strcmp(processes.list->comm, "sleep") == 0;

	free(processes.list);
	return processes.count > has_sleep || processes.is_incomplete;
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

	if (search->charged_bytes < LEAST_BYTES)
		return false;
	leftovers.processes_linger = has_processes(search->cgroup);
	if (mm_shm_find(&names, &leftovers.candidates) < 0) {
		mm_log(MM_LOG_DEBUG, "cannot name the shared memory that the job leaves behind");
		leftovers.candidates = (struct mm_shm_list){ 0 };
	}
	*finding = mm_finding_blank(MM_LEFTOVER_SHM, record->name);
	return mm_explain_leftovers(&leftovers, finding);
}
