#include "cgroup/reader.h"

#include "base/units.h"
#include "cgroup/file.h"
#include "cgroup/members.h"
#include "cgroup/tree.h"
#include "clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define PAGES_BATCHED_PER_CPU 64

/* Less than a huge page, which would be one fault. */
#define SCRATCH_PAGES 256
/* A CPU passes its updates on in batches, so this many may go unnoticed. */
#define BATCHED_UPDATES 64
/* Half a millisecond for each CPU. */
#define UPDATES_PER_GAP_MS 128

enum file { CURRENT, STAT, PEAK, SWAP, EVENTS, FILE_COUNT };

struct mm_reader {
	int directory_fd;
	int fds[FILE_COUNT];
	bool can_reset_mark;
	bool mark_was_reset;
	uint64_t reclaimed_bytes;
	struct mm_events own_events;
};

static uint64_t system_page_bytes(void)
{
	return (uint64_t)sysconf(_SC_PAGESIZE);
}

void mm_stat_parse(const char *text, uint64_t swap_current_bytes, uint64_t page_bytes,
		   struct mm_sample *sample)
{
	/* Not "file": that includes shared memory and locked files, which cannot be dropped. */
	uint64_t file_lists = mm_file_key(text, "active_file") + mm_file_key(text, "inactive_file");
	uint64_t slab_cache = mm_file_key(text, "slab_reclaimable");
	uint64_t unevictable = mm_file_key(text, "unevictable");
	uint64_t held =
		mm_file_key(text, "active_anon") + mm_file_key(text, "inactive_anon") + unevictable;
	uint64_t anon = mm_file_key(text, "anon");
	uint64_t shared = mm_file_key(text, "shmem");
	uint64_t files = mm_sub_sat(mm_file_key(text, "file"), shared);
	uint64_t huge_page_bytes = page_bytes / sizeof(uint64_t) * page_bytes;

	/* MADV_FREE moves a page to the file lists, and a later write does not move it back. */
	sample->lazy_bytes = mm_min(mm_sub_sat(file_lists, files), mm_sub_sat(anon + shared, held));
	sample->file_cache_bytes = file_lists - sample->lazy_bytes;
	sample->cache_bytes = sample->file_cache_bytes + slab_cache;
	sample->shared_bytes = shared;
	sample->locked_file_bytes = mm_min(unevictable, mm_sub_sat(files, file_lists));
	sample->mapped_bytes =
		mm_sub_sat(mm_file_key(text, "file_mapped"), shared + sample->locked_file_bytes);
	sample->hugetlb_bytes = mm_file_key(text, "hugetlb");
	/* New pages wait in a per-CPU batch before joining the LRU; "anon" counts them at once. */
	sample->private_bytes =
		mm_max(mm_sub_sat(held, shared + sample->locked_file_bytes) + sample->lazy_bytes,
		       anon) +
		sample->hugetlb_bytes;
	/* Compressed swap is kernel memory, and is counted at full size under swap. */
	sample->kernel_bytes =
		mm_sub_sat(mm_file_key(text, "kernel"), slab_cache) + mm_file_key(text, "sock");
	sample->swap_bytes = mm_sub_sat(swap_current_bytes, mm_file_key(text, "swapcached") +
								    mm_file_key(text, "zswap"));
	sample->reclaimed_bytes = mm_file_key(text, "pgsteal") * page_bytes;
	sample->refaulted_bytes = mm_file_key(text, "workingset_refault_file") * page_bytes;
	sample->faulted_bytes = mm_file_key(text, "pgfault") * page_bytes +
				mm_file_key(text, "thp_fault_alloc") * huge_page_bytes;
}

int mm_stat_read(const char *cgroup, struct mm_sample *sample)
{
	char text[8192];
	char swap[32] = "";

	if (mm_file_read_in(cgroup, "memory.stat", text, sizeof(text)) < 0)
		return -1;
	/* A kernel that counts no swap lacks this file. */
	mm_file_read_in(cgroup, "memory.swap.current", swap, sizeof(swap));
	mm_stat_parse(text, strtoull(swap, NULL, 10), system_page_bytes(), sample);
	return 0;
}

static uint64_t number_of(const char *cgroup, const char *name)
{
	uint64_t number = MM_UNLIMITED;

	mm_file_number_at(AT_FDCWD, mm_file_path(cgroup, name).text, &number);
	return number;
}

int mm_cgroup_use_read(const char *cgroup, struct mm_cgroup_use *use)
{
	struct mm_sample sample;
	uint64_t usage_bytes;
	char text[8192];

	if (mm_file_read_in(cgroup, "memory.stat", text, sizeof(text)) < 0)
		return -1;
	mm_stat_parse(text, 0, system_page_bytes(), &sample);
	/* memory.stat may be two seconds old, and still have memory that is gone. */
	usage_bytes = number_of(cgroup, "memory.current");
	use->need_bytes = mm_min(sample.private_bytes + sample.shared_bytes +
					 sample.locked_file_bytes + sample.kernel_bytes,
				 usage_bytes);
	use->shared_bytes = sample.shared_bytes;
	use->cache_bytes = mm_min(sample.file_cache_bytes, usage_bytes - use->need_bytes);
	use->dirty_bytes = mm_file_key(text, "file_dirty") + mm_file_key(text, "file_writeback");
	use->used_cache_bytes = use->cache_bytes;
	/* With no limit, a job keeps every file that it has read once. */
	if (number_of(cgroup, "memory.high") == MM_UNLIMITED &&
	    number_of(cgroup, "memory.max") == MM_UNLIMITED)
		use->used_cache_bytes =
			mm_min(mm_max(mm_file_key(text, "active_file"), sample.mapped_bytes),
			       use->cache_bytes);
	use->used_cache_bytes += sample.lazy_bytes;
	use->mapped_bytes = mm_file_key(text, "file_mapped");
	return 0;
}

uint64_t mm_cgroup_idle_cache_bytes(const char *cgroup)
{
	char text[8192];

	if (mm_file_read_in(cgroup, "memory.stat", text, sizeof(text)) < 0)
		return 0;
	return mm_sub_sat(mm_file_key(text, "inactive_file"),
			  mm_file_key(text, "file_mapped") + mm_file_key(text, "file_dirty") +
				  mm_file_key(text, "file_writeback"));
}

static int open_file(const struct mm_reader *reader, const char *name, int mode)
{
	return openat(reader->directory_fd, name, mode | O_CLOEXEC);
}

static int open_files(struct mm_reader *reader, struct mm_error *error)
{
	struct stat status;

	reader->fds[CURRENT] = open_file(reader, "memory.current", O_RDONLY);
	if (reader->fds[CURRENT] < 0)
		return mm_fail(error, "the job's cgroup has no memory controller (%m)");
	reader->fds[STAT] = open_file(reader, "memory.stat", O_RDONLY);
	if (reader->fds[STAT] < 0)
		return mm_fail(error, "cannot open memory.stat: %m");
	/* From Linux 6.12 a write resets it. Check the mode: root's open always succeeds. */
	if (fstatat(reader->directory_fd, "memory.peak", &status, 0) == 0 &&
	    (status.st_mode & S_IWUSR))
		reader->fds[PEAK] = open_file(reader, "memory.peak", O_RDWR);
	reader->can_reset_mark = reader->fds[PEAK] >= 0;
	if (!reader->can_reset_mark)
		reader->fds[PEAK] = open_file(reader, "memory.peak", O_RDONLY);
	if (reader->fds[PEAK] < 0)
		return mm_fail(error, "cannot open memory.peak, which came with Linux 5.19: %m");
	reader->fds[SWAP] = open_file(reader, "memory.swap.current", O_RDONLY);
	return 0;
}

struct mm_reader *mm_reader_create(const char *path, struct mm_error *error)
{
	struct mm_reader *reader = calloc(1, sizeof(*reader));

	if (!reader) {
		mm_fail(error, "%m");
		return NULL;
	}
	for (size_t i = 0; i < FILE_COUNT; i++)
		reader->fds[i] = -1;
	reader->directory_fd = mm_cgroup_open(path, error);
	if (reader->directory_fd < 0 || open_files(reader, error) < 0) {
		mm_reader_destroy(reader);
		return NULL;
	}
	return reader;
}

void mm_reader_destroy(struct mm_reader *reader)
{
	if (!reader)
		return;
	for (size_t i = 0; i < FILE_COUNT; i++)
		if (reader->fds[i] >= 0)
			close(reader->fds[i]);
	if (reader->directory_fd >= 0)
		close(reader->directory_fd);
	free(reader);
}

static struct mm_events parse_events(const char *text)
{
	return (struct mm_events){ .high = mm_file_key(text, "high"),
				   .max = mm_file_key(text, "max"),
				   .oom = mm_file_key(text, "oom"),
				   .oom_kills = mm_file_key(text, "oom_kill"),
				   .group_kills = mm_file_key(text, "oom_group_kill") };
}

struct mm_events mm_reader_count(const struct mm_reader *reader, bool own)
{
	char text[256] = "";

	if (reader)
		mm_file_read_at(reader->directory_fd, own ? "memory.events.local" : "memory.events",
				text, sizeof(text));
	return parse_events(text);
}

/* The cgroup's own limit, if it was hit since the last call; otherwise 0. */
static uint64_t reached_bytes(struct mm_reader *reader)
{
	struct mm_events before = reader->own_events;
	struct mm_limits limits;

	if (mm_reader_limits(reader, &limits) < 0)
		return 0;
	reader->own_events = mm_reader_count(reader, true);
	if (reader->own_events.max > before.max)
		return mm_known_or(limits.max_bytes, 0);
	return reader->own_events.high > before.high ? mm_known_or(limits.high_bytes, 0) : 0;
}

int mm_reader_sample(struct mm_reader *reader, struct mm_sample *sample)
{
	char stat[8192];
	uint64_t swap_bytes = 0;

	*sample = (struct mm_sample){ .mark_is_fresh = reader->mark_was_reset };
	if (mm_file_number(reader->fds[PEAK], &sample->mark_bytes) < 0 ||
	    mm_file_number(reader->fds[CURRENT], &sample->usage_before_bytes) < 0)
		return -1;
	/* A peak between the read and the reset is lost, so do not reset while usage rises. */
	reader->mark_was_reset = reader->can_reset_mark &&
				 sample->mark_bytes > sample->usage_before_bytes + MM_MIB &&
				 pwrite(reader->fds[PEAK], "0", 1, 0) == 1;
	if (mm_file_read(reader->fds[STAT], stat, sizeof(stat)) < 0 ||
	    (reader->fds[SWAP] >= 0 && mm_file_number(reader->fds[SWAP], &swap_bytes) < 0) ||
	    mm_file_number(reader->fds[CURRENT], &sample->usage_after_bytes) < 0)
		return -1;
	sample->time_ms = mm_now_ms();
	mm_stat_parse(stat, swap_bytes, system_page_bytes(), sample);
	if (!reader->can_reset_mark && sample->reclaimed_bytes > reader->reclaimed_bytes)
		sample->reached_bytes = reached_bytes(reader);
	reader->reclaimed_bytes = sample->reclaimed_bytes;
	return 0;
}

int mm_reader_events(struct mm_reader *reader, struct mm_events *events)
{
	char text[256];

	if (reader->fds[EVENTS] < 0)
		reader->fds[EVENTS] = open_file(reader, "memory.events", O_RDONLY);
	if (mm_file_read(reader->fds[EVENTS], text, sizeof(text)) < 0)
		return -1;
	*events = parse_events(text);
	return 0;
}

static uint64_t pressure_ms(const struct mm_reader *reader, const char *name)
{
	char text[256] = "";
	const char *total;

	mm_file_read_at(reader->directory_fd, name, text, sizeof(text));
	total = strstr(text, "total=");
	return total ? strtoull(total + strlen("total="), NULL, 10) / 1000 : MM_UNKNOWN;
}

/* A refault counts as a wait for memory only if the page had been in active use. */
uint64_t mm_reader_stalled_ms(const struct mm_reader *reader)
{
	return mm_max(pressure_ms(reader, "memory.pressure"),
		      mm_known_or(pressure_ms(reader, "io.pressure"), 0));
}

int mm_reader_events_fd(const struct mm_reader *reader)
{
	return reader->fds[EVENTS];
}

int mm_reader_limits(const struct mm_reader *reader, struct mm_limits *limits)
{
	if (mm_file_number_at(reader->directory_fd, "memory.high", &limits->high_bytes) < 0)
		return -1;
	return mm_file_number_at(reader->directory_fd, "memory.max", &limits->max_bytes);
}

bool mm_reader_has_processes(const struct mm_reader *reader)
{
	char text[256];

	return mm_file_read_at(reader->directory_fd, "cgroup.events", text, sizeof(text)) == 0 &&
	       mm_file_key(text, "populated");
}

uint64_t mm_reader_swap_limit(const struct mm_reader *reader)
{
	uint64_t bytes = 0;

	mm_file_number_at(reader->directory_fd, "memory.swap.max", &bytes);
	return bytes;
}

bool mm_reader_can_swap(const struct mm_reader *reader)
{
	struct sysinfo node;
	uint64_t allowed_bytes = MM_UNLIMITED;

	if (sysinfo(&node) < 0 || node.freeswap == 0)
		return false;
	mm_file_number_at(reader->directory_fd, "memory.swap.max", &allowed_bytes);
	return allowed_bytes > 0;
}

uint64_t mm_reader_free_swap_bytes(const struct mm_reader *reader)
{
	struct sysinfo node;
	uint64_t used_bytes = 0;

	if (sysinfo(&node) < 0)
		return 0;
	mm_file_number_at(reader->directory_fd, "memory.swap.current", &used_bytes);
	return mm_min((uint64_t)node.freeswap * node.mem_unit,
		      mm_sub_sat(mm_reader_swap_limit(reader), used_bytes));
}

uint64_t mm_reader_slack_bytes(void)
{
	static uint64_t bytes;

	if (bytes == 0)
		bytes = (uint64_t)get_nprocs() * PAGES_BATCHED_PER_CPU * system_page_bytes();
	return bytes;
}

uint64_t mm_reader_max_precharged_bytes(const struct mm_reader *reader)
{
	static uint64_t bytes = MM_UNKNOWN;
	char stat[8192] = "";

	if (bytes == MM_UNKNOWN) {
		mm_file_read(reader->fds[STAT], stat, sizeof(stat));
		bytes = strstr(stat, "\nhugetlb ") || !mm_cgroup_charges_hugetlb() ?
				mm_reader_slack_bytes() :
				0;
	}
	return bytes;
}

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
	uint64_t page_bytes = system_page_bytes();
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
	return mm_reader_slack_bytes() / system_page_bytes() / UPDATES_PER_GAP_MS;
}

void mm_cgroup_flush_stats(void)
{
	char start[8];

	/* Flush our own cgroup first, in case it has stopped propagating updates too. */
	mm_file_read_at(own_cgroup_fd(), "memory.stat", start, sizeof(start));
	make_updates();
	mm_file_read_at(own_cgroup_fd(), "../memory.stat", start, sizeof(start));
}
