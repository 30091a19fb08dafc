/* Whose page cache is trimmed and who is stopped when a node has lent too much. */
#include "unit.h"

#include "limits/lending.h"

#define NODE_MIB 10000
#define RESERVE_MIB 300
#define MAX_JOBS 8
#define ROUNDS 20000

#define PLAN(unused_mib, jobs) plan(unused_mib, jobs, MM_COUNT(jobs))

static struct mm_borrower job(uint64_t request_mib, uint64_t need_mib, uint64_t age_seconds)
{
	return (struct mm_borrower){ .request_bytes = MIB(request_mib),
				     .need_bytes = MIB(need_mib),
				     .age_ms = 1000 * age_seconds,
				     .nodes = 1 };
}

static struct mm_borrower with_cache(struct mm_borrower borrower, uint64_t cache_mib)
{
	borrower.cache_bytes = MIB(cache_mib);
	return borrower;
}

/* The unused memory includes the reserve. */
static struct mm_node_memory node_with(uint64_t unused_mib)
{
	return (struct mm_node_memory){ .total_bytes = MIB(NODE_MIB),
					.available_bytes = MIB(unused_mib + 2000),
					.used_cache_bytes = MIB(2000),
					.jobs_bytes = MIB(NODE_MIB - unused_mib),
					.jobs_max_bytes = MM_UNLIMITED };
}

/* A character for each job: S if it is stopped, t if it is trimmed. */
static const char *plan_on(struct mm_node_memory node, struct mm_borrower *jobs, size_t count)
{
	static char text[MAX_JOBS + 1];

	mm_lending_plan(&node, jobs, count);
	for (size_t i = 0; i < count; i++)
		text[i] = *(jobs[i].must_stop ? "S" : jobs[i].trim_bytes > 0 ? "t" : "-");
	text[count] = '\0';
	return text;
}

static const char *plan(uint64_t unused_mib, struct mm_borrower *jobs, size_t count)
{
	return plan_on(node_with(unused_mib), jobs, count);
}

TEST(a_node_with_room_does_nothing_and_says_how_much_more_it_can_lend)
{
	struct mm_borrower jobs[] = { with_cache(job(100, 900, 10), 500) };
	struct mm_node_memory node = node_with(1000);

	assert_string_equal(PLAN(1000, jobs), "-");
	assert_int_equal(mm_lending_plan(&node, jobs, 1), MIB(1000 - 2 * RESERVE_MIB));
	node = node_with(RESERVE_MIB + 1);
	assert_int_equal(mm_lending_plan(&node, jobs, 1), 0);
}

TEST(three_percent_of_a_node_is_never_lent)
{
	struct mm_borrower jobs[] = { job(100, 101, 10) };

	assert_string_equal(PLAN(RESERVE_MIB, jobs), "-");
	assert_string_equal(PLAN(RESERVE_MIB - 1, jobs), "S");
}

TEST(the_cache_that_an_owner_depends_on_is_not_idle)
{
	struct mm_borrower jobs[] = { job(100, 900, 10) };
	struct mm_node_memory node = node_with(1000);

	node.used_cache_bytes += MIB(800);
	assert_string_equal(plan_on(node, jobs, 1), "S");
}

TEST(what_mem_spec_limit_keeps_from_jobs_is_not_lent)
{
	struct mm_borrower jobs[] = { job(100, 900, 10) };
	struct mm_node_memory node = node_with(1000);

	node.jobs_max_bytes = node.jobs_bytes;
	assert_string_equal(plan_on(node, jobs, 1), "-");
	node.jobs_max_bytes--;
	assert_string_equal(plan_on(node, jobs, 1), "S");
}

TEST(a_job_within_its_request_is_never_stopped)
{
	struct mm_borrower jobs[] = { job(500, 500, 1), job(100, 110, 9000) };

	assert_string_equal(PLAN(0, jobs), "-S");
}

TEST(the_borrower_that_has_run_least_is_stopped_whatever_its_size)
{
	struct mm_borrower jobs[] = { job(100, 200, 60), job(100, 3000, 20), job(100, 200, 40) };

	assert_string_equal(PLAN(250, jobs), "-S-");
}

TEST(a_job_loses_its_work_on_all_its_nodes)
{
	struct mm_borrower jobs[] = { job(100, 200, 20), job(100, 200, 60) };

	jobs[0].nodes = 4;
	assert_string_equal(PLAN(250, jobs), "-S");
}

TEST(of_two_that_started_together_the_larger_is_stopped)
{
	struct mm_borrower jobs[] = { job(100, 200, 20), job(100, 300, 20), job(100, 250, 20) };

	assert_string_equal(PLAN(250, jobs), "-S-");
}

TEST(as_many_are_stopped_as_it_takes)
{
	struct mm_borrower jobs[] = { job(50, 100, 10), job(50, 100, 30), job(50, 100, 20) };

	assert_string_equal(PLAN(100, jobs), "S-S");
	assert_string_equal(PLAN(99, jobs), "SSS");
}

TEST(a_large_victim_spares_the_small_ones_with_most_to_lose)
{
	struct mm_borrower jobs[] = { job(10, 50, 10), job(10, 50, 20), job(10, 200, 30) };

	assert_string_equal(PLAN(RESERVE_MIB - 200, jobs), "--S");
	assert_string_equal(PLAN(RESERVE_MIB - 250, jobs), "S-S");
}

TEST(a_stop_is_not_expected_to_free_shared_memory)
{
	struct mm_borrower jobs[] = { job(150, 200, 10), job(10, 60, 20) };

	assert_string_equal(PLAN(RESERVE_MIB - 100, jobs), "S-");
	jobs[0].shared_bytes = MIB(140);
	assert_string_equal(PLAN(RESERVE_MIB - 100, jobs), "SS");
}

TEST(nobody_is_stopped_for_memory_that_is_about_to_be_free)
{
	struct mm_borrower jobs[] = { job(100, 200, 10), with_cache(job(100, 200, 20), 100) };

	jobs[1].is_stopping = true;
	assert_string_equal(PLAN(0, jobs), "--");
}

TEST(cache_is_trimmed_before_anybody_is_stopped)
{
	struct mm_borrower jobs[] = { job(100, 200, 10), with_cache(job(500, 100, 20), 700) };

	assert_string_equal(PLAN(0, jobs), "-t");
	assert_int_equal(jobs[1].trim_bytes, MIB(100 + 700 - 500));
}

TEST(a_trim_begins_early_and_takes_the_same_share_of_each_loan)
{
	struct mm_borrower jobs[] = { with_cache(job(200, 100, 10), 700),
				      with_cache(job(200, 100, 20), 300) };

	assert_string_equal(PLAN(600, jobs), "--");
	assert_string_equal(PLAN(500, jobs), "tt");
	assert_int_equal(jobs[0].trim_bytes, MIB(300));
	assert_int_equal(jobs[1].trim_bytes, MIB(100));
}

TEST(a_borrower_keeps_some_cache_for_its_code)
{
	struct mm_borrower jobs[] = { with_cache(job(100, 200, 10), 100) };

	assert_string_equal(PLAN(RESERVE_MIB, jobs), "t");
	assert_int_equal(jobs[0].trim_bytes, MIB(100 - 32));
}

TEST(no_cache_is_trimmed_if_a_stop_leaves_room)
{
	struct mm_borrower jobs[] = { with_cache(job(100, 450, 10), 182),
				      with_cache(job(100, 50, 20), 100) };

	assert_string_equal(PLAN(0, jobs), "S-");
}

TEST(a_job_that_may_borrow_reserves_a_32nd_of_its_typed_request_or_more)
{
	assert_int_equal(mm_lending_least_request_bytes(MIB(64000)), MIB(2000));
}

/*
 * How much the node has above its reserve, if jobs stop as planned and lose all the cache they may.
 */
static int64_t best_idle_bytes(const struct mm_node_memory *node, const struct mm_borrower *jobs,
			       size_t count)
{
	int64_t bytes = (int64_t)node->available_bytes - (int64_t)node->used_cache_bytes -
			(int64_t)MIB(RESERVE_MIB);

	for (const struct mm_borrower *at = jobs; at < jobs + count; at++) {
		uint64_t held_bytes = at->need_bytes + at->cache_bytes;
		uint64_t kept_bytes = at->must_stop || at->is_stopping ?
					      at->shared_bytes :
					      mm_max(at->request_bytes, at->need_bytes + MIB(32));

		bytes += (int64_t)mm_sub_sat(held_bytes, kept_bytes);
	}
	return bytes;
}

static void assert_requests_are_safe(const struct mm_borrower *jobs, size_t count)
{
	for (const struct mm_borrower *at = jobs; at < jobs + count; at++) {
		assert_true(!at->must_stop ||
			    (at->need_bytes > at->request_bytes && !at->is_stopping));
		assert_true(
			at->trim_bytes <=
			mm_sub_sat(at->cache_bytes, mm_sub_sat(at->request_bytes, at->need_bytes)));
	}
}

static struct mm_borrower random_job(uint64_t *seed)
{
	struct mm_borrower borrower = { .nodes = 1 };

	borrower.request_bytes = random_below(seed, MIB(300));
	borrower.need_bytes = random_below(seed, MIB(400));
	borrower.shared_bytes = random_below(seed, 2) ? 0 : random_below(seed, borrower.need_bytes);
	borrower.cache_bytes = random_below(seed, 2) ? 0 : random_below(seed, MIB(200));
	borrower.age_ms = random_below(seed, 20);
	borrower.is_stopping = random_below(seed, 10) == 0;
	return borrower;
}

TEST(any_plan_stops_enough_and_no_more)
{
	uint64_t seed = 1;
	size_t stops = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct mm_node_memory node = node_with(700);
		size_t count = random_below(&seed, MAX_JOBS + 1);
		struct mm_borrower jobs[MAX_JOBS];
		bool is_enough;

		node.used_cache_bytes += random_below(&seed, MIB(1500));
		for (size_t i = 0; i < count; i++)
			jobs[i] = random_job(&seed);
		mm_lending_plan(&node, jobs, count);
		assert_requests_are_safe(jobs, count);
		is_enough = best_idle_bytes(&node, jobs, count) >= 0;
		for (struct mm_borrower *at = jobs; at < jobs + count; at++) {
			if (!at->must_stop) {
				assert_true(is_enough || at->is_stopping ||
					    at->need_bytes <= at->request_bytes);
				continue;
			}
			at->must_stop = false;
			assert_true(best_idle_bytes(&node, jobs, count) < 0);
			at->must_stop = true;
			stops++;
		}
	}
	assert_true(stops > ROUNDS / 2);
}

static uint64_t extreme(uint64_t *seed)
{
	static const uint64_t values[] = { 0, 1, MM_GIB, INT64_MAX, UINT64_MAX - 1, UINT64_MAX };

	return values[random_below(seed, MM_COUNT(values))];
}

TEST(services_make_room_for_the_loans_that_go_on_and_no_more)
{
	struct mm_borrower jobs[] = { job(100, 1100, 1), job(100, 900, 1), job(100, 50, 1) };
	struct mm_node_memory node = node_with(5000);
	struct mm_eviction eviction = { .evicted_bytes = MIB(1500) };

	jobs[1].must_stop = true;
	mm_lending_plan_eviction(&node, jobs, MM_COUNT(jobs), &eviction);
	assert_int_equal(eviction.evict_bytes, MIB(1000 + 2 * RESERVE_MIB - 1500));
	assert_int_equal(eviction.lasts_bytes, MIB(RESERVE_MIB));
	node.free_bytes = MIB(1000);
	mm_lending_plan_eviction(&node, jobs, MM_COUNT(jobs), &eviction);
	assert_int_equal(eviction.evict_bytes, 0);
	assert_int_equal(eviction.lasts_bytes, MIB(1000 - RESERVE_MIB));
}

/* The sanitizer fails the test at a signed overflow. */
TEST(no_size_overflows)
{
	uint64_t seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		struct mm_node_memory node = { extreme(&seed), extreme(&seed), extreme(&seed),
					       extreme(&seed), extreme(&seed), extreme(&seed) };
		struct mm_borrower jobs[MAX_JOBS];

		for (size_t i = 0; i < MAX_JOBS; i++)
			jobs[i] = (struct mm_borrower){ .request_bytes = extreme(&seed),
							.need_bytes = extreme(&seed),
							.shared_bytes = extreme(&seed),
							.cache_bytes = extreme(&seed),
							.age_ms = extreme(&seed),
							.nodes = extreme(&seed),
							.is_stopping = extreme(&seed) == 0 };
		mm_lending_plan(&node, jobs, MAX_JOBS);
		assert_requests_are_safe(jobs, MAX_JOBS);
	}
}
