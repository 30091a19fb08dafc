/* The real meter on a simulated kernel, whose memory.stat lags as Linux's does with many CPUs. */
#include "unit.h"

#include "cgroup/reader.h"
#include "measure/peak.h"
#include "monitor/sample/meter.h"

#include <inttypes.h>

#define BATCH_PAGES 64
#define FLUSH_PERIOD_MS 2000
#define HISTORIES 300

struct counters {
	uint64_t anon;
	uint64_t cache;
	uint64_t faulted;
	uint64_t reclaimed;
};

static struct kernel {
	uint64_t cpus;
	uint64_t page_bytes;
	uint64_t limit;
	bool can_reset;
	struct counters now;
	struct counters shown; /* in memory.stat */
	uint64_t updates; /* since the last flush */
	uint64_t precharged;
	uint64_t mark;
	bool mark_was_reset;
	uint64_t hits;
	uint64_t true_peak;
	uint64_t forced_flushes;
	uint64_t read_per_ms;
	uint64_t interval_ms;
	uint64_t next_tick_ms;
} kernel;
static struct mm_meter meter;
static uint64_t now_ms = 1;

static uint64_t usage(void)
{
	return kernel.now.anon + kernel.now.cache + kernel.precharged;
}

static void flush(void)
{
	kernel.shown = kernel.now;
	kernel.updates = 0;
}

uint64_t mm_reader_slack_bytes(void)
{
	return kernel.cpus * BATCH_PAGES * kernel.page_bytes;
}

uint64_t mm_reader_max_precharged_bytes(const struct mm_reader *reader __attribute__((unused)))
{
	return mm_reader_slack_bytes();
}

struct mm_reader *mm_reader_create(const char *path __attribute__((unused)),
				   struct mm_error *error __attribute__((unused)))
{
	return (struct mm_reader *)&kernel;
}

void mm_reader_destroy(struct mm_reader *reader __attribute__((unused)))
{
}

/* A read flushes only after 64 updates for each CPU. */
int mm_reader_sample(struct mm_reader *reader __attribute__((unused)), struct mm_sample *sample)
{
	if (kernel.updates > BATCH_PAGES * kernel.cpus)
		flush();
	*sample = (struct mm_sample){ .time_ms = now_ms,
				      .mark_bytes = kernel.mark,
				      .mark_is_fresh = kernel.mark_was_reset,
				      .usage_before_bytes = usage(),
				      .usage_after_bytes = usage(),
				      .cache_bytes = kernel.shown.cache,
				      .private_bytes = kernel.shown.anon,
				      .faulted_bytes = kernel.shown.faulted,
				      .reclaimed_bytes = kernel.shown.reclaimed };
	kernel.mark_was_reset = kernel.can_reset && kernel.mark > usage() + MM_MIB;
	if (kernel.mark_was_reset)
		kernel.mark = usage();
	return 0;
}

void mm_cgroup_flush_stats(void)
{
	kernel.forced_flushes++;
	flush();
}

uint64_t mm_cgroup_flush_gap_ms(void)
{
	return kernel.cpus / 2;
}

/* At the limit, cache is reclaimed. */
static void charge(uint64_t *pool, uint64_t bytes)
{
	uint64_t lack = mm_min(mm_sub_sat(usage() + bytes, kernel.limit), kernel.now.cache);

	kernel.now.cache -= lack;
	kernel.now.reclaimed += lack;
	kernel.hits += (lack + 32 * kernel.page_bytes - 1) / (32 * kernel.page_bytes);
	*pool += bytes;
	kernel.updates += (bytes + lack) / kernel.page_bytes;
	kernel.mark = mm_max(kernel.mark, usage());
	kernel.true_peak = mm_max(kernel.true_peak, kernel.now.anon);
}

static void touch(uint64_t bytes)
{
	kernel.now.faulted += bytes;
	charge(&kernel.now.anon, bytes);
}

static void release(uint64_t bytes)
{
	kernel.now.anon -= bytes;
	kernel.updates += bytes / kernel.page_bytes;
}

static void run_for(uint64_t ms)
{
	for (uint64_t end_ms = now_ms + ms; now_ms < end_ms;) {
		uint64_t elapsed_ms = ++now_ms - meter.estimator.last.time_ms;

		charge(&kernel.now.cache, kernel.read_per_ms);
		if (now_ms % FLUSH_PERIOD_MS == 0)
			flush();
		if (now_ms < kernel.next_tick_ms)
			continue;
		assert_int_equal(mm_meter_read(&meter, kernel.hits, true), 0);
		kernel.interval_ms =
			mm_interval_next_ms(&meter.estimator, kernel.interval_ms, elapsed_ms);
		kernel.next_tick_ms = now_ms + kernel.interval_ms;
	}
}

static void boot(uint64_t cpus, uint64_t page_kib, uint64_t read_mib_per_second)
{
	struct mm_error error;

	now_ms += 10000;
	kernel = (struct kernel){ .cpus = cpus,
				  .page_bytes = page_kib * MM_KIB,
				  .limit = MM_TIB,
				  .can_reset = true,
				  .read_per_ms = MIB(read_mib_per_second) / 1000 };
	meter = (struct mm_meter){ .is_whole_job = true };
	assert_int_equal(mm_meter_open(&meter, "", now_ms, &error), 0);
	run_for(1);
}

static const struct mm_peak *end(void)
{
	now_ms += 10;
	assert_int_equal(mm_meter_read(&meter, kernel.hits, false), 0);
	return &meter.estimator.peak;
}

static void assert_within_tolerance(uint64_t bytes, uint64_t seed)
{
	uint64_t tolerance = mm_peak_tolerance_bytes(kernel.true_peak);

	if (bytes > kernel.true_peak + tolerance || bytes + tolerance < kernel.true_peak)
		fail_msg("seed %" PRIu64 ": %" PRIu64 " KiB for %" PRIu64, seed, bytes / MM_KIB,
			 kernel.true_peak / MM_KIB);
}

TEST(reading_files_is_not_taken_for_need)
{
	const uint64_t nodes[][3] = { { 256, 4, 20 }, { 288, 64, 200 } };

	for (size_t i = 0; i < MM_COUNT(nodes); i++) {
		boot(nodes[i][0], nodes[i][1], nodes[i][2]);
		touch(MIB(100));
		run_for(20000);
		assert_within_tolerance(end()->bytes, i);
		assert_false(mm_peak_in_doubt(&meter.estimator.peak));
		assert_in_range(kernel.forced_flushes, 1, 20000 / mm_cgroup_flush_gap_ms() + 2);
	}
}

TEST(pages_that_cpus_charge_ahead_are_not_need)
{
	boot(288, 64, 0);
	touch(MIB(100));
	charge(&kernel.precharged, MIB(500));
	run_for(10000);
	assert_within_tolerance(end()->bytes, 0);
	assert_within_tolerance(meter.estimator.peak.likely_bytes[1], 0);
}

TEST(a_quiet_job_forces_no_flush)
{
	boot(288, 64, 0);
	touch(MIB(100));
	run_for(1000);
	kernel.forced_flushes = 0;
	run_for(60000);
	assert_int_equal(kernel.forced_flushes, 0);
}

static void boot_random_node(uint64_t *seed, bool reads)
{
	boot(2 + random_below(seed, 400), random_below(seed, 2) ? 4 : 64,
	     reads ? random_below(seed, 300) : 0);
	kernel.can_reset = random_below(seed, 2);
	kernel.limit = random_below(seed, 2) ? MM_TIB : MIB(600);
	touch(MIB(10 + random_below(seed, 200)));
}

static void hold(uint64_t bytes, uint64_t ms)
{
	touch(bytes);
	run_for(ms);
	release(bytes);
}

TEST(what_is_held_for_half_a_second_is_measured_on_any_node)
{
	for (uint64_t history = 0; history < HISTORIES; history++) {
		uint64_t seed = history;

		boot_random_node(&seed, true);
		for (int i = 0; i < 4; i++) {
			run_for(400 + random_below(&seed, 2000));
			hold(MIB(random_below(&seed, 300)), 500 + random_below(&seed, 1000));
		}
		assert_within_tolerance(end()->bytes, history);
	}
}

TEST(a_brief_spike_is_exact_with_a_constant_cache_and_in_range_otherwise)
{
	for (uint64_t history = 0; history < HISTORIES; history++) {
		uint64_t seed = history;
		bool reads = history % 2;
		const struct mm_peak *peak;

		boot_random_node(&seed, reads);
		for (int i = 0; i < 4; i++) {
			run_for(random_below(&seed, 2000));
			hold(MIB(random_below(&seed, 300)), random_below(&seed, 20));
		}
		peak = end();
		if (!reads)
			assert_within_tolerance(peak->bytes, history);
		assert_in_range(kernel.true_peak, peak->range_bytes[0], peak->range_bytes[1]);
		assert_within_tolerance(mm_min(peak->likely_bytes[1], kernel.true_peak), history);
	}
}
