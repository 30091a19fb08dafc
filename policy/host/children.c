#include "host/children.h"

#include "base/units.h"
#include "cgroup/file.h"

#include <fcntl.h>
#include <sys/resource.h>

struct mm_process_totals mm_children_totals(void)
{
	struct rusage usage = { 0 };
	char io[512] = "";

	getrusage(RUSAGE_CHILDREN, &usage);
	mm_file_read_at(AT_FDCWD, "/proc/self/io", io, sizeof(io));
	return (struct mm_process_totals){
		.read_bytes = mm_file_key(io, "rchar:"),
		.written_bytes = mm_file_key(io, "wchar:"),
		.fetched_bytes = mm_file_key(io, "read_bytes:"),
		.dirtied_bytes = mm_file_key(io, "write_bytes:"),
		.discarded_bytes = mm_file_key(io, "cancelled_write_bytes:"),
		.largest_resident_bytes = (uint64_t)usage.ru_maxrss * MM_KIB,
	};
}
