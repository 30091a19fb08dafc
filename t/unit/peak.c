#include "unit.h"

#include "measure/peak.h"
#include "simulation.h"

static struct simulation holding_50(bool can_reset, uint64_t limit)
{
	struct simulation cgroup = { .can_reset = can_reset, .limit = limit };

	touch(&cgroup, MIB(50));
	tick(&cgroup);
	return cgroup;
}

static void write_file(struct simulation *cgroup, int mib)
{
	for (int written = 0; written < mib; written += 10) {
		grow(cgroup, &cgroup->cache, MIB(10));
		tick(cgroup);
	}
}

static void delete_files(struct simulation *cgroup)
{
	cgroup->cache = 0;
	tick(cgroup);
}

static void assert_certain_peak(struct simulation *cgroup, uint64_t bytes)
{
	tick(cgroup);
	assert_int_equal(cgroup->estimator.peak.bytes, bytes);
	assert_false(mm_peak_in_doubt(&cgroup->estimator.peak));
}

#define ON_BOTH_KERNELS for (int can_reset = 0; can_reset <= 1; can_reset++)

TEST(a_repeated_sample_keeps_a_spike_once_and_hides_no_later_one)
{
	ON_BOTH_KERNELS
	{
		struct simulation cgroup = holding_50(can_reset, MIB(1000));

		spike(&cgroup, MIB(200));
		tick(&cgroup);
		mm_estimator_repeat(&cgroup.estimator, cgroup.estimator.last.time_ms + 1);
		assert_int_equal(cgroup.estimator.latest.bytes, MIB(50));
		assert_certain_peak(&cgroup, MIB(250));
		spike(&cgroup, MIB(300));
		assert_certain_peak(&cgroup, MIB(350));
	}
}

TEST(a_spike_below_the_high_water_mark_is_not_idleness)
{
	struct simulation cgroup = holding_50(false, MIB(1000));
	struct mm_sample before;

	spike(&cgroup, MIB(200));
	tick(&cgroup);
	before = cgroup.estimator.last;
	tick(&cgroup);
	assert_true(mm_estimator_is_idle(&cgroup.estimator, &before));
	spike(&cgroup, MIB(100));
	tick(&cgroup);
	assert_false(mm_estimator_is_idle(&cgroup.estimator, &before));
}

TEST(a_spike_between_samples_is_counted_and_named)
{
	ON_BOTH_KERNELS
	{
		struct simulation cgroup = holding_50(can_reset, MIB(1000));

		spike(&cgroup, MIB(200));
		assert_certain_peak(&cgroup, MIB(250));
		assert_int_equal(cgroup.estimator.peak.range_bytes[0], MIB(50));
		assert_int_equal(cgroup.estimator.peak.parts.spike_bytes, MIB(200));
	}
}

TEST(a_spike_without_page_faults_is_counted_but_uncertain)
{
	ON_BOTH_KERNELS
	{
		struct simulation cgroup = holding_50(can_reset, MIB(1000));

		shrink(&cgroup.shm, grow(&cgroup, &cgroup.shm, MIB(200)));
		tick(&cgroup);
		assert_int_equal(cgroup.estimator.peak.bytes, MIB(250));
		assert_true(mm_peak_in_doubt(&cgroup.estimator.peak));
	}
}

TEST(cache_is_left_out_even_at_the_limit)
{
	ON_BOTH_KERNELS
	{
		struct simulation cgroup = holding_50(can_reset, MIB(400));

		write_file(&cgroup, 600);
		delete_files(&cgroup);
		assert_certain_peak(&cgroup, MIB(50));
		assert_int_equal(cgroup.estimator.peak.cache_bytes, MIB(350));
	}
}

TEST(a_spike_that_displaces_cache_is_counted)
{
	ON_BOTH_KERNELS
	{
		struct simulation cgroup = holding_50(can_reset, MIB(400));

		write_file(&cgroup, 600);
		spike(&cgroup, MIB(100));
		assert_certain_peak(&cgroup, MIB(150));
		spike(&cgroup, MIB(200));
		assert_certain_peak(&cgroup, MIB(250));
	}
}

TEST(a_temporary_file_between_samples_is_no_spike)
{
	ON_BOTH_KERNELS
	{
		struct simulation cgroup = holding_50(can_reset, MIB(1000));

		write_file(&cgroup, 20);
		grow(&cgroup, &cgroup.cache, MIB(100));
		delete_files(&cgroup);
		assert_certain_peak(&cgroup, MIB(50));
	}
}

TEST(an_older_cache_peak_hides_a_spike_only_from_old_kernels)
{
	ON_BOTH_KERNELS
	{
		struct simulation cgroup = holding_50(can_reset, MIB(1000));

		write_file(&cgroup, 600);
		delete_files(&cgroup);
		spike(&cgroup, MIB(200));
		tick(&cgroup);
		assert_int_equal(cgroup.estimator.peak.bytes, can_reset ? MIB(250) : MIB(50));
		assert_int_equal(cgroup.estimator.peak.likely_bytes[1], MIB(250));
		assert_int_equal(mm_peak_in_doubt(&cgroup.estimator.peak), !can_reset);
	}
}

TEST(swapped_out_memory_is_need)
{
	struct simulation cgroup = holding_50(true, MIB(100));

	cgroup.swap_limit = MIB(100);
	touch(&cgroup, MIB(50));
	touch(&cgroup, MIB(60));
	assert_certain_peak(&cgroup, MIB(160));
	assert_int_equal(cgroup.estimator.peak.parts.swap_bytes, MIB(60));
}

TEST(usage_on_no_list_counts_only_once_it_stays)
{
	struct mm_estimator estimator = { 0 };
	struct mm_sample sample = { .usage_before_bytes = MIB(80),
				    .usage_after_bytes = MIB(80),
				    .private_bytes = MIB(50) };

	for (; sample.time_ms <= 2000; sample.time_ms += 100)
		mm_estimator_add(&estimator, &sample);
	assert_int_equal(estimator.peak.bytes, MIB(50));
	for (; sample.time_ms <= 5000; sample.time_ms += 100)
		mm_estimator_add(&estimator, &sample);
	assert_int_equal(estimator.peak.bytes, MIB(80));
}

TEST(stale_counters_are_detected)
{
	struct simulation cgroup = holding_50(true, MIB(400));
	struct mm_sample frozen = cgroup.estimator.last;

	assert_false(mm_estimator_items_lag(&cgroup.estimator, &frozen));
	frozen.usage_after_bytes = MIB(60);
	assert_false(mm_estimator_items_lag(&cgroup.estimator, &frozen));
	frozen.usage_before_bytes = MIB(60);
	assert_true(mm_estimator_items_lag(&cgroup.estimator, &frozen));
	frozen.usage_before_bytes = frozen.usage_after_bytes = MIB(40);
	assert_true(mm_estimator_items_lag(&cgroup.estimator, &frozen));
	assert_false(mm_estimator_reclaim_lags(&cgroup.estimator, &frozen));
	frozen.limit_hits += 2;
	assert_true(mm_estimator_reclaim_lags(&cgroup.estimator, &frozen));
}

TEST(a_mark_left_by_a_deleted_file_costs_no_flush)
{
	struct simulation cgroup = holding_50(true, MIB(400));
	struct mm_sample later;

	write_file(&cgroup, 100);
	later = cgroup.estimator.last;
	later.mark_is_fresh = true;
	later.mark_bytes = later.usage_after_bytes;
	later.cache_bytes -= MIB(40);
	later.usage_before_bytes = later.usage_after_bytes -= MIB(40);
	assert_false(mm_estimator_items_lag(&cgroup.estimator, &later));
	later.mark_bytes += MIB(40);
	assert_true(mm_estimator_items_lag(&cgroup.estimator, &later));
}

TEST(reclaim_that_shows_a_tick_after_its_hit_still_reveals_the_spike)
{
	struct simulation cgroup = holding_50(false, MIB(400));
	struct mm_sample frozen;

	write_file(&cgroup, 600);
	frozen = cgroup.estimator.last;
	spike(&cgroup, MIB(100));
	frozen.limit_hits = cgroup.counters.limit_hits;
	mm_estimator_add(&cgroup.estimator, &frozen);
	assert_certain_peak(&cgroup, MIB(150));
}

TEST(after_a_gap_the_mark_only_widens_the_range)
{
	struct simulation cgroup = holding_50(true, MIB(1000));
	struct mm_sample sample = cgroup.estimator.last;

	sample.mark_bytes = MIB(700);
	mm_estimator_resume(&cgroup.estimator, &sample);
	assert_int_equal(cgroup.estimator.peak.bytes, MIB(50));
	assert_int_equal(cgroup.estimator.peak.range_bytes[1], MIB(700));
}

TEST(a_step_and_its_job_correct_each_other)
{
	struct mm_peak job = { .bytes = MIB(50),
			       .likely_bytes[1] = MIB(260),
			       .range_bytes = { MIB(50), MIB(600) } };
	struct mm_peak step = { .bytes = MIB(250), .likely_bytes[1] = MIB(250) };

	mm_peak_reconcile(&step, &job);
	assert_int_equal(job.bytes, MIB(250));
	step.bytes = MIB(900);
	mm_peak_reconcile(&step, &job);
	assert_int_equal(step.bytes, MIB(260));
}

TEST(ticks_are_fast_only_while_the_cache_moves)
{
	struct mm_estimator estimator = { .peak.bytes = MIB(50), .cache_moved_bytes = MIB(30) };
	uint64_t interval_ms = mm_interval_next_ms(&estimator, MM_SLOW_TICK_MS, MM_SLOW_TICK_MS);
	uint64_t spent_ms = 0;

	assert_int_equal(interval_ms, MM_FAST_TICK_MS);
	estimator.peak.bytes = 64 * MM_GIB;
	assert_int_equal(mm_interval_next_ms(&estimator, MM_SLOW_TICK_MS, 125), MM_SLOW_TICK_MS);
	estimator.cache_moved_bytes = 0;
	for (; spent_ms < 1000; spent_ms += interval_ms)
		interval_ms = mm_interval_next_ms(&estimator, interval_ms, interval_ms);
	assert_true(interval_ms >= 100);
}
