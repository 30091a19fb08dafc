#include "monitor/sample/sums.h"

#include "cgroup/members.h"
#include "core/units.h"
#include "host/mapped-files.h"
#include "host/processes.h"

#include <sys/resource.h>
#include <sys/types.h>

struct mm_process_sums mm_sums_read(const struct mm_processes *processes)
{
	struct mm_process_sums sums = { .count = processes->count,
					.address_limit_bytes = MM_UNLIMITED };

	for (size_t i = 0; i < processes->count; i++) {
		const struct mm_process_info *process = &processes->list[i];
		struct rlimit limit;

		sums.resident_bytes += process->resident_bytes;
		sums.virtual_bytes =
			mm_min(sums.virtual_bytes + process->virtual_bytes, MM_KIB * MM_TIB);
		sums.hugetlb_bytes += process->huge_bytes;
		sums.top_resident_bytes =
			mm_max(sums.top_resident_bytes, process->top_resident_bytes);
		sums.top_virtual_bytes = mm_max(sums.top_virtual_bytes, process->top_virtual_bytes);
		if (prlimit((pid_t)process->pid, RLIMIT_AS, NULL, &limit) == 0)
			sums.address_limit_bytes = mm_min(sums.address_limit_bytes, limit.rlim_cur);
	}
	sums.mapped_file_bytes = mm_mapped_resident_bytes(processes->list, processes->count);
	if (sums.hugetlb_bytes > 0) {
		sums.hugetlb_bytes = mm_min(sums.hugetlb_bytes, mm_node_hugetlb_bytes());
		sums.charges_hugetlb = mm_cgroup_charges_hugetlb();
	}
	return sums;
}
