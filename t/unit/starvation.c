#include "unit.h"

#include "measure/page-cache.h"

/* A job that reads. Sizes are MiB. */
struct reading {
	uint64_t room;
	uint64_t total; /* all passes together */
	uint64_t held; /* in large files that stay open */
	/* What the kernel does not count as refaults, and how much is read before that. */
	uint64_t uncounted;
	uint64_t uncounted_after;
	bool is_unhindered;
};

/* Sampled once a second. As in the monitor, a verdict of starvation is final. */
static struct mm_starvation starvation_of(struct reading reading, uint64_t mib_per_second)
{
	struct mm_starvation starvation = { 0 };

	for (uint64_t second = 1;
	     second * mib_per_second <= reading.total && starvation.verdict != MM_STARVED;
	     second++) {
		uint64_t read = second * mib_per_second;
		uint64_t uncounted =
			mm_min(mm_sub_sat(read, reading.uncounted_after), reading.uncounted);
		struct mm_sample sample = {
			.time_ms = second * 1000,
			.cache_bytes = MIB(mm_min(read, reading.room)),
			.reclaimed_bytes = MIB(mm_sub_sat(read, reading.room)),
			.refaulted_bytes = MIB(read - uncounted),
			.limit_hits = mm_sub_sat(read, reading.room),
		};

		mm_starvation_note_sample(&starvation, &sample);
		if (!mm_starvation_is_possible(&sample))
			continue;
		mm_starvation_add(&starvation, &sample, second * (reading.is_unhindered ? 5 : 300),
				  sample.time_ms);
		if (starvation.is_slowed && starvation.verdict != MM_STARVED)
			mm_starvation_note_files(
				&starvation,
				(struct mm_held_files){ reading.held, MIB(reading.held) });
	}
	return starvation;
}

static void assert_verdict(struct reading reading, enum mm_starvation_verdict verdict)
{
	for (uint64_t speed = 10; speed <= 640; speed *= 2)
		assert_int_equal(starvation_of(reading, speed).verdict, verdict);
}

static void assert_starved_of(struct reading reading, uint64_t files_mib)
{
	for (uint64_t speed = 10; speed <= 640; speed *= 2) {
		struct mm_starvation starvation = starvation_of(reading, speed);

		assert_int_equal(starvation.verdict, MM_STARVED);
		assert_int_equal(starvation.files_bytes, MIB(files_mib));
	}
}

TEST(a_first_run_is_sized_by_what_it_reads_whatever_it_holds)
{
	for (uint64_t held = 0; held <= 1600; held += 400)
		assert_starved_of(
			(struct reading){
				.room = 100, .total = 20000, .held = held, .uncounted = 200 },
			200);
}

TEST(re_reading_that_costs_little_time_is_no_starvation)
{
	assert_verdict((struct reading){ .room = 100,
					 .total = 20000,
					 .held = 200,
					 .uncounted = 200,
					 .is_unhindered = true },
		       MM_NOT_STARVED);
}

TEST(one_or_two_passes_are_no_starvation)
{
	for (uint64_t total = 20000; total <= 40000; total += 20000)
		assert_verdict(
			(struct reading){
				.room = 100, .total = total, .held = 20000, .uncounted = 20000 },
			MM_NOT_STARVED);
}

TEST(one_pass_over_a_file_that_an_earlier_job_read_is_inconclusive)
{
	for (uint64_t after = 0; after <= 400; after += 50)
		for (uint64_t uncounted = 0; uncounted <= 1400; uncounted += 140)
			assert_verdict((struct reading){ .room = 100,
							 .total = 20000,
							 .held = 20000,
							 .uncounted = uncounted,
							 .uncounted_after = after },
				       MM_MAYBE_STARVED);
}

/* As seen on Linux 7.2, where 40 MiB came out as 14. */
TEST(a_second_run_is_not_sized_by_the_refaults_that_the_kernel_missed)
{
	for (uint64_t after = 0; after <= 400; after += 10)
		for (uint64_t uncounted = 0; uncounted <= 40; uncounted += 2)
			assert_starved_of((struct reading){ .room = 11,
							    .total = 20000,
							    .held = 40,
							    .uncounted = uncounted,
							    .uncounted_after = after },
					  40);
}

TEST(refaults_missed_after_the_cache_fills_do_not_set_the_size)
{
	assert_starved_of((struct reading){ .room = 100,
					    .total = 20000,
					    .held = 400,
					    .uncounted = 140,
					    .uncounted_after = 640 },
			  400);
}

TEST(libraries_that_an_earlier_job_read_do_not_hide_starvation_on_small_files)
{
	assert_starved_of(
		(struct reading){
			.room = 100, .total = 20000, .uncounted = 2000, .uncounted_after = 160 },
		2000);
}

TEST(a_file_that_is_written_anew_is_not_taken_for_one_that_is_re_read)
{
	struct mm_starvation starvation = { .cache_bytes = MIB(23) };

	starvation.last.refaulted_bytes = MIB(300);
	mm_starvation_note_files(&starvation, (struct mm_held_files){ 1, MIB(300) });
	starvation.last.refaulted_bytes = MIB(591);
	mm_starvation_note_files(&starvation, (struct mm_held_files){ 1, MIB(27) });
	assert_int_equal(starvation.verdict, MM_NOT_STARVED);
}
