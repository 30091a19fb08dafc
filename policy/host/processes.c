#include "host/processes.h"

#include "cgroup/members.h"
#include "clock.h"
#include "core/text.h"
#include "core/units.h"
#include "host/mapped-files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* The kernel holds the process's mmap lock while it walks each mapping. */
#define MAPPINGS_LIMIT_MS 2000

static FILE *open_proc(uint64_t pid, const char *name)
{
	char path[64];

	MM_FORMAT(path, "/proc/%" PRIu64 "/%s", pid, name);
	return fopen(path, "re");
}

struct totals {
	struct mm_process_scan *scan;
	struct mm_mappers mappers;
};

static void count_process(uint64_t pid, void *data)
{
	struct totals *totals = data;
	struct mm_process_scan *scan = totals->scan;
	struct rlimit limit;
	struct mm_process process = { .pid = pid };
	FILE *status = open_proc(pid, "status");
	uint64_t pinned_bytes = 0;
	uint64_t bytes;
	char line[256];

	if (!status)
		return;
	while (fgets(line, sizeof(line), status)) {
		if (strncmp(line, "Name:", 5) == 0)
			MM_COPY(process.name, mm_trim(line + 5));
		else if (mm_kib_line(line, "VmSize:", &bytes))
			scan->virtual_bytes = mm_min(scan->virtual_bytes + bytes, MM_KIB * MM_TIB);
		else if (mm_kib_line(line, "HugetlbPages:", &bytes))
			scan->hugetlb_bytes += bytes;
		else if (mm_kib_line(line, "RssFile:", &bytes))
			mm_mappers_add(&totals->mappers, pid, bytes);
		else if (mm_kib_line(line, "VmHWM:", &bytes))
			scan->top_resident_bytes = mm_max(scan->top_resident_bytes, bytes);
		else if (mm_kib_line(line, "VmPeak:", &bytes))
			scan->top_virtual_bytes = mm_max(scan->top_virtual_bytes, bytes);
		mm_kib_line(line, "VmRSS:", &process.resident_bytes);
		mm_kib_line(line, "VmPin:", &pinned_bytes);
	}
	fclose(status);
	if (prlimit((pid_t)pid, RLIMIT_AS, NULL, &limit) == 0)
		scan->address_limit_bytes = mm_min(scan->address_limit_bytes, limit.rlim_cur);
	mm_scrub(process.name);
	scan->count++;
	scan->resident_bytes += process.resident_bytes;
	if (process.resident_bytes > scan->largest.resident_bytes) {
		scan->largest = process;
		scan->largest_pinned_bytes = pinned_bytes;
	}
}

/* Huge pages in use on the node: all pools, minus the default pool's free pages. */
static uint64_t node_hugetlb_bytes(void)
{
	FILE *meminfo = fopen("/proc/meminfo", "re");
	uint64_t pool_bytes = MM_UNKNOWN;
	uint64_t page_bytes = 0;
	uint64_t free_pages = 0;
	char line[128];

	while (meminfo && fgets(line, sizeof(line), meminfo)) {
		mm_kib_line(line, "Hugetlb:", &pool_bytes);
		mm_kib_line(line, "Hugepagesize:", &page_bytes);
		if (strncmp(line, "HugePages_Free:", 15) == 0)
			free_pages = strtoull(line + 15, NULL, 10);
	}
	if (meminfo)
		fclose(meminfo);
	return mm_sub_sat(pool_bytes, free_pages * page_bytes);
}

void mm_process_scan_cgroup(const char *cgroup, struct mm_process_scan *scan)
{
	struct totals totals = { .scan = scan };

	*scan = (struct mm_process_scan){ .address_limit_bytes = MM_UNLIMITED };
	mm_cgroup_each_process(cgroup, count_process, &totals);
	scan->mapped_file_bytes = mm_mappers_distinct_bytes(&totals.mappers);
	if (scan->hugetlb_bytes > 0)
		scan->hugetlb_bytes = mm_min(scan->hugetlb_bytes, node_hugetlb_bytes());
}

int mm_process_mappings(uint64_t pid, struct mm_mappings *mappings)
{
	uint64_t deadline_ms = mm_now_ms() + MAPPINGS_LIMIT_MS;
	FILE *smaps = open_proc(pid, "smaps");
	char *line = NULL;
	size_t size = 0;
	int result = -1;

	*mappings = (struct mm_mappings){ 0 };
	if (!smaps)
		return -1;
	while (result < 1 && getline(&line, &size, smaps) > 0) {
		mm_mappings_read(mappings, line);
		result = strncmp(line, "VmFlags:", 8) == 0 && mm_now_ms() > deadline_ms;
	}
	free(line);
	fclose(smaps);
	return result;
}
