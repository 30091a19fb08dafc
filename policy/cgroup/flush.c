#include "cgroup/flush.h"

#include "cgroup/file.h"
#include "cgroup/reader.h"
#include "cgroup/tree.h"
#include "core/units.h"

#include <sys/mman.h>
#include <unistd.h>

/* Less than a huge page, which would be one fault. */
#define SCRATCH_PAGES 256
/* A CPU passes its updates on in batches, so this many may go unnoticed. */
#define BATCHED_UPDATES 64
/* Half a millisecond for each CPU. */
#define UPDATES_PER_GAP_MS 128

static int own_cgroup_fd(void)
{
	static int fd = -1;
	char path[MM_CGROUP_PATH_SIZE];

	if (fd < 0 && mm_cgroup_of_process(getpid(), path, MM_LOG_ONLY) == 0)
		fd = mm_cgroup_open(path, MM_LOG_ONLY);
	return fd;
}

/* A page fault counts as an update. These map the zero page, so they take no memory. */
static void make_updates(void)
{
	uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t left_bytes = mm_reader_slack_bytes() + BATCHED_UPDATES * page_bytes;

	while (left_bytes > 0) {
		size_t bytes = mm_min(left_bytes, SCRATCH_PAGES * page_bytes);
		void *scratch = mmap(NULL, bytes, PROT_READ,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		if (scratch != MAP_FAILED)
			munmap(scratch, bytes);
		left_bytes -= bytes;
	}
}

uint64_t mm_cgroup_flush_gap_ms(void)
{
	return mm_reader_slack_bytes() / (uint64_t)sysconf(_SC_PAGESIZE) / UPDATES_PER_GAP_MS;
}

void mm_cgroup_flush_stats(void)
{
	char start[8];

	/* Flush our own cgroup first, in case it has stopped propagating updates too. */
	mm_file_read_at(own_cgroup_fd(), "memory.stat", start, sizeof(start));
	make_updates();
	mm_file_read_at(own_cgroup_fd(), "../memory.stat", start, sizeof(start));
}
