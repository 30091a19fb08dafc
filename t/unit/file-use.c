/* Which files count, from totals as /proc/PID/io gives them. Sizes are MiB. */
#include "unit.h"

#include "host/processes.h"
#include "measure/page-cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct io {
	uint64_t read, written, fetched, dirtied, discarded, cached, mapped, age_ms, reclaimed;
};

static struct mm_file_need need_of(struct io io)
{
	const struct mm_file_use use = { .cached_bytes = MIB(io.cached),
					 .filled_bytes = MIB(io.cached + io.reclaimed),
					 .mapped_bytes = MIB(io.mapped),
					 .age_ms = io.age_ms,
					 .totals = { MIB(io.read), MIB(io.written), MIB(io.fetched),
						     MIB(io.dirtied), MIB(io.discarded), 0 } };

	return mm_file_need_of(&use, MIB(30));
}

#define REUSED(...) (need_of((struct io){ __VA_ARGS__ }).reused_bytes / MM_MIB)

TEST(a_file_that_is_read_once_adds_nothing)
{
	assert_int_equal(REUSED(.read = 250, .fetched = 251, .cached = 251), 0);
	assert_int_equal(REUSED(.read = 250, .written = 250, .fetched = 250, .cached = 250), 0);
}

TEST(a_file_that_is_written_once_adds_only_a_small_buffer)
{
	assert_int_equal(REUSED(.written = 240, .dirtied = 240, .cached = 240), 40);
	assert_int_equal(REUSED(.written = 90000, .dirtied = 90000, .cached = 9000), 96);
	assert_int_equal(REUSED(.written = 9000, .dirtied = 9000, .age_ms = 3600000), 1);
	/* zcat | sort | gzip > file */
	assert_int_equal(REUSED(.read = 2250, .written = 2180, .fetched = 250, .dirtied = 180,
				.cached = 430),
			 30);
	/* A copy of a file that another job has cached. */
	assert_int_equal(REUSED(.read = 240, .written = 240, .dirtied = 240, .cached = 240), 40);
}

TEST(a_file_that_is_read_again_counts_wherever_the_data_goes)
{
	assert_int_equal(REUSED(.read = 1500, .fetched = 250, .cached = 250), 250);
	/* To /dev/null, and through a pipe. */
	assert_int_equal(REUSED(.read = 1500, .written = 1500, .fetched = 250, .cached = 250), 250);
	assert_int_equal(REUSED(.read = 1000, .written = 500, .fetched = 250, .cached = 250), 250);
	assert_int_equal(REUSED(.read = 300, .fetched = 350, .cached = 350, .mapped = 250), 350);
}

TEST(the_jobs_own_files_count_if_it_reads_them_twice_or_they_never_reach_the_disk)
{
	assert_int_equal(REUSED(.read = 500, .written = 250, .dirtied = 250, .cached = 250), 250);
	assert_int_equal(REUSED(.read = 900, .written = 900, .dirtied = 900, .discarded = 900,
				.cached = 100),
			 100);
	assert_int_equal(REUSED(.written = 900, .dirtied = 900, .discarded = 900, .cached = 100),
			 96);
}

TEST(what_another_job_cached_is_seen_if_mapped_and_is_unexplained_if_read)
{
	struct mm_file_use use = { .totals.largest_resident_bytes = MIB(280) };

	assert_int_equal(mm_file_need_of(&use, MIB(30)).reused_bytes, MIB(250));
	use.resident_bytes = MIB(400);
	assert_int_equal(mm_file_need_of(&use, MIB(30)).reused_bytes, MIB(400));
	assert_int_equal(REUSED(.read = 1500), 0);
	assert_int_equal(need_of((struct io){ .read = 1500 }).unexplained_bytes, MIB(1500));
}

TEST(files_count_alike_on_a_file_system_that_reports_no_io)
{
	/* 70 MiB through FUSE, from an image of 40 that a daemon reads. */
	assert_int_equal(REUSED(.read = 5 * 70, .cached = 70 + 40), 110);
	assert_int_equal(REUSED(.read = 70, .cached = 70 + 40), 0);
	assert_int_equal(REUSED(.read = 9000, .cached = 500, .reclaimed = 8500), 0);
}

TEST(what_is_copied_to_a_file_is_not_taken_for_cached_files)
{
	const struct io zeros = { .read = 700, .written = 700, .dirtied = 700, .cached = 700 };
	struct io and_more = zeros;

	assert_int_equal(need_of(zeros).unexplained_bytes, 0);
	and_more.read += 200;
	assert_int_equal(need_of(and_more).unexplained_bytes, MIB(200));
}

TEST(a_file_that_many_processes_map_counts_once)
{
	int fd = open("/proc/self/exe", O_RDONLY);
	void *mapping = mmap(NULL, MIB(500), PROT_READ, MAP_SHARED, fd, 0);
	struct mm_process_info processes[103];

	assert_ptr_not_equal(mapping, MAP_FAILED);
	for (size_t i = 0; i < MM_COUNT(processes); i++)
		processes[i] = (struct mm_process_info){ .pid = (uint64_t)getpid(),
							 .file_bytes = MIB(100) };
	assert_int_equal(mm_mapped_resident_bytes(processes, 3), MIB(300));
	assert_in_range(mm_mapped_resident_bytes(processes, MM_COUNT(processes)), MIB(500),
			MIB(600));
	munmap(mapping, MIB(500));
	close(fd);
}
