#include "unit.h"

#include "core/advice.h"
#include "core/limits.h"

#define NONE MM_UNLIMITED

static const struct mm_allowance constrained = { MIB(1000), MIB(1000), NONE };
static const struct mm_allowance loose = { MIB(1000), NONE, NONE };
static const struct mm_allowance roomy = { MIB(1000), MIB(1500), NONE };
static const struct mm_allowance no_request = { MM_UNKNOWN, NONE, NONE };
static const struct mm_allowance in_tight_job = { MIB(1000), MIB(1000), MIB(500) };
static const struct mm_allowance tiny = { MIB(1), NONE, NONE };

static struct mm_spec parsed(const char *text)
{
	struct mm_spec spec = { 0 };
	struct mm_error error;

	assert_int_equal(mm_spec_parse(text, &spec, &error), 0);
	return spec;
}

TEST(limits_follow_the_request_and_the_ceiling)
{
	static const struct {
		const char *spec;
		const struct mm_allowance *allowance;
		struct mm_limits limits;
	} cases[] = {
		{ "shared", &constrained, { MIB(1000), MIB(1000) } },
		{ "shared", &loose, { MIB(1000), MIB(1000) } },
		{ "shared", &roomy, { MIB(1000), MIB(1500) } },
		{ "shared", &no_request, { NONE, NONE } },
		{ "shared", &in_tight_job, { MIB(500), MIB(500) } },
		{ "shared", &tiny, { MIB(64), MIB(64) } },
		{ "shared,max=50%", &loose, { MIB(500), MIB(500) } },
		{ "shared,max=120%", &roomy, { MIB(1000), MIB(1200) } },
		{ "shared,high=1200", &roomy, { MIB(1200), MIB(1500) } },
		{ "shared,high=80%,max=900", &constrained, { MIB(800), MIB(900) } },
		{ "shared,max=2G", &no_request, { MIB(2048), MIB(2048) } },
	};
	struct mm_error error;

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		struct mm_spec spec = parsed(cases[i].spec);
		struct mm_limits limits = mm_limits_plan(&spec, cases[i].allowance);

		assert_int_equal(mm_limits_check(&spec, cases[i].allowance, &error), 0);
		assert_int_equal(limits.high_bytes, cases[i].limits.high_bytes);
		assert_int_equal(limits.max_bytes, cases[i].limits.max_bytes);
	}
}

TEST(what_does_not_fit_is_refused_and_never_planned)
{
	static const struct {
		const char *spec;
		const struct mm_allowance *allowance;
		const char *message;
	} cases[] = {
		{ "shared,max=2G", &loose,
		  "max=2G is above the ceiling of 1000M; lower max or raise --mem" },
		{ "shared,max=151%", &roomy, "max=151% is above the ceiling of 1500M" },
		{ "shared,high=1001", &constrained, "high=1001M is above the ceiling" },
		{ "shared,max=600", &in_tight_job, "above the job's limit of 500M" },
		{ "shared,max=5%", &loose, "max=5% is 50 MiB, under the floor" },
		{ "shared,max=500,high=60%", &loose, "high=60% (600 MiB) is above max=500M" },
		{ "shared,max=50%", &no_request, "Slurm allocated no memory" },
	};
	struct mm_error error;

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		struct mm_spec spec = parsed(cases[i].spec);
		struct mm_limits limits = mm_limits_plan(&spec, cases[i].allowance);

		assert_int_equal(mm_limits_check(&spec, cases[i].allowance, &error), -1);
		assert_contains(error.text, cases[i].message);
		assert_true(limits.high_bytes <= limits.max_bytes);
		assert_true(limits.max_bytes <= cases[i].allowance->slurm_max_bytes);
	}
}

TEST(high_is_lifted_when_need_reaches_it)
{
	const struct mm_limits limits = { MIB(200), MIB(300) };

	assert_false(mm_limits_must_lift(limits, MIB(180), false));
	assert_true(mm_limits_must_lift(limits, MIB(197), false));
	assert_false(mm_limits_must_lift(limits, MIB(201), true));
	assert_true(mm_limits_must_lift(limits, MIB(210), true));
	assert_false(mm_limits_overrun(limits, MIB(201)));
	assert_true(mm_limits_overrun(limits, MIB(205)));
	assert_false(
		mm_limits_must_lift((struct mm_limits){ MIB(200), MIB(200) }, MIB(200), false));
}

TEST(max_is_never_lowered_below_need)
{
	assert_int_equal(mm_limits_safe_max(MIB(200), MIB(400), MIB(199)), MIB(200));
	assert_int_equal(mm_limits_safe_max(MIB(200), MIB(400), MIB(300)), MIB(304));
	assert_int_equal(mm_limits_safe_max(MIB(200), MIB(400), MIB(399)), MIB(400));
	assert_int_equal(mm_limits_safe_max(MIB(200), MIB(200), MIB(201)), MIB(200));
}

static uint64_t advice(uint64_t peak, uint64_t request, bool ran_out, bool partial)
{
	return mm_advise_bytes(&(struct mm_evidence){ .peak_bytes = peak,
						      .request_bytes = request,
						      .ran_out = ran_out,
						      .partial = partial });
}

TEST(advice_is_the_peak_with_headroom_in_round_numbers)
{
	assert_int_equal(advice(MIB(1536), MIB(4096), false, false), MIB(1800));
	assert_int_equal(advice(MIB(100), MIB(4096), false, false), MIB(140));
	assert_int_equal(advice(MIB(2), MIB(4096), false, false), MIB(64));
	assert_int_equal(advice(100 * MM_GIB, MM_UNKNOWN, false, false), 115 * MM_GIB);
	assert_int_equal(advice(MIB(100), MM_UNKNOWN, false, true), MM_UNKNOWN);
}

TEST(advice_never_goes_down_after_a_kill_or_on_a_partial_view)
{
	uint64_t seed = 2;

	for (int round = 0; round < 100000; round++) {
		uint64_t request =
			MIB(1 + random_below(&seed, UINT64_C(1) << random_below(&seed, 24)));
		uint64_t peak = random_below(&seed, 2 * request);

		assert_true(advice(peak, request, false, false) > peak);
		assert_true(advice(peak, request, false, true) >= request);
		assert_true(advice(peak, request, true, round % 2) > mm_max(peak, request));
	}
}

RUN_TESTS(cmocka_unit_test(limits_follow_the_request_and_the_ceiling),
	  cmocka_unit_test(what_does_not_fit_is_refused_and_never_planned),
	  cmocka_unit_test(high_is_lifted_when_need_reaches_it),
	  cmocka_unit_test(max_is_never_lowered_below_need),
	  cmocka_unit_test(advice_is_the_peak_with_headroom_in_round_numbers),
	  cmocka_unit_test(advice_never_goes_down_after_a_kill_or_on_a_partial_view))
