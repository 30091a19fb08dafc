#include "cgroup/flush.h"

#include "cgroup/file.h"
#include "cgroup/gauge.h"
#include "cgroup/tree.h"

#include <sys/mman.h>
#include <unistd.h>

/* Less than a huge page, which would be one fault. */
#define SCRATCH_PAGES 256
/* Half a millisecond for each CPU. */
#define UPDATES_PER_GAP_MS 128

static int own_cgroup_fd(void)
{
	static int fd = -1;
	char path[MM_CGROUP_PATH_SIZE];
	struct mm_error ignored;

	if (fd < 0 && mm_cgroup_of_process(getpid(), path, &ignored) == 0)
		fd = mm_cgroup_open(path, &ignored);
	return fd;
}

/* A page fault counts as an update. These map the zero page, so they take no memory. */
static void make_updates(void)
{
	size_t scratch_bytes = SCRATCH_PAGES * (size_t)sysconf(_SC_PAGESIZE);
	uint64_t wanted_bytes = mm_gauge_slack_bytes() + scratch_bytes;

	for (uint64_t done_bytes = 0; done_bytes < wanted_bytes; done_bytes += scratch_bytes) {
		void *scratch = mmap(NULL, scratch_bytes, PROT_READ,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		if (scratch != MAP_FAILED)
			munmap(scratch, scratch_bytes);
	}
}

uint64_t mm_cgroup_flush_gap_ms(void)
{
	return mm_gauge_slack_bytes() / (uint64_t)sysconf(_SC_PAGESIZE) / UPDATES_PER_GAP_MS;
}

void mm_cgroup_flush_stats(void)
{
	char start[8];

	/* Our own first, in case it is stuck too. */
	mm_file_read_at(own_cgroup_fd(), "memory.stat", start, sizeof(start));
	make_updates();
	mm_file_read_at(own_cgroup_fd(), "../memory.stat", start, sizeof(start));
}
