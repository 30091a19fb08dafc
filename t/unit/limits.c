#include "unit.h"

#include "limits/limits.h"

#define NONE MM_UNLIMITED

#define RULES(percent, action) \
	{ \
		~0U, { MM_SIZE_SHARE, MM_FULL_SHARE / 100 * (percent) }, MIB(64), (action), \
		{ \
			MM_SIZE_UNSET, 0 \
		} \
	}
#define NO_LOAN \
	{ \
		0, 0 \
	}
#define USUAL RULES(100, MM_AT_HIGH_LIFT)

static const struct mm_allowance constrained = { MIB(1000), MIB(1000), NONE, USUAL, NO_LOAN };
static const struct mm_allowance loose = { MIB(1000), NONE, NONE, USUAL, NO_LOAN };
static const struct mm_allowance roomy = { MIB(1000), MIB(1500), NONE, USUAL, NO_LOAN };
static const struct mm_allowance no_request = { MM_UNKNOWN, NONE, NONE, USUAL, NO_LOAN };
static const struct mm_allowance in_tight_job = { MIB(1000), MIB(1000), MIB(500), USUAL, NO_LOAN };
static const struct mm_allowance tiny = { MIB(1), NONE, NONE, USUAL, NO_LOAN };
static const struct mm_allowance bursting = { MIB(1000), NONE, NONE, RULES(150, MM_AT_HIGH_LIFT),
					      NO_LOAN };
static const struct mm_allowance capped = { MIB(1000), MIB(1000), NONE, RULES(150, MM_AT_HIGH_LIFT),
					    NO_LOAN };
static const struct mm_allowance killing = { MIB(1000), MIB(1500), NONE,
					     RULES(100, MM_AT_HIGH_KILL), NO_LOAN };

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
		{ "per-task", &bursting, { MIB(1000), MIB(1500) } },
		{ "shared", &capped, { MIB(1000), MIB(1000) } },
		{ "shared", &killing, { MIB(1000), MIB(1000) } },
		{ "shared,high=800", &killing, { MIB(800), MIB(800) } },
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
		{ "shared,max=50%", &no_request, "was allocated no memory" },
		{ "shared,high=150%", &killing, "high=150% is above the ceiling of 1000M" },
		{ "shared,max=150%", &killing, "max=150% is above the ceiling of 1000M" },
		{ "per-task", &no_request, "per-task divides the request" },
		{ "per-task,task-max=4G", &loose,
		  "task-max=4G is above the limit for all tasks together of 1000M" },
		{ "shared,max=50%,task-max=600", &loose,
		  "task-max=600M is above the job's limit of 500M" },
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

TEST(each_task_gets_its_share_or_its_task_max)
{
	static const struct {
		const char *spec;
		bool by_default;
		struct mm_pool pool;
		uint64_t bytes;
	} cases[] = {
		{ "per-task", false, { MIB(1024), MIB(1024), 2 }, MIB(512) },
		{ "per-task", false, { MIB(1024), MIB(1536), 2 }, MIB(512) },
		{ "per-task", false, { MIB(1024), MIB(500), 2 }, MIB(250) },
		{ "per-task", false, { MIB(1024), MIB(1024), 1 }, NONE },
		{ "shared", false, { MIB(1024), MIB(1024), 2 }, NONE },
		{ "shared,task-max=256M", false, { MIB(1024), MIB(1024), 2 }, MIB(256) },
		{ "Per_Task, Task_Max=75%", false, { MIB(1024), MIB(1024), 2 }, MIB(768) },
		{ "per-task,task-max=1G", true, { MIB(2048), MIB(2048), 1 }, NONE },
		{ "per-task,task-max=1G", true, { MIB(4096), MIB(4096), 2 }, MIB(2048) },
		{ "per-task,task-max=1G", true, { MM_UNKNOWN, NONE, 2 }, MIB(1024) },
		{ "per-task", true, { MM_UNKNOWN, NONE, 2 }, NONE },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		struct mm_spec spec = parsed(cases[i].spec);

		spec.by_default = cases[i].by_default;
		assert_int_equal(
			mm_limits_task_bytes(&spec, cases[i].pool.request_bytes, cases[i].pool),
			cases[i].bytes);
	}
}

TEST(a_default_of_the_site_never_leaves_less_than_the_request)
{
	static const char *const texts[] = { "shared,max=100M", "shared,max=50%", "shared,max=9G",
					     "shared,high=100M" };
	static const struct mm_allowance *const allowances[] = { &constrained, &loose, &killing };

	for (size_t i = 0; i < MM_COUNT(texts) * MM_COUNT(allowances); i++) {
		struct mm_spec spec = parsed(texts[i % MM_COUNT(texts)]);

		spec.by_default = true;
		assert_int_equal(mm_limits_plan(&spec, allowances[i / MM_COUNT(texts)]).max_bytes,
				 MIB(1000));
	}
}

TEST(a_limit_that_is_a_share_needs_a_larger_request)
{
	struct mm_spec spec = parsed("shared,max=50%,high=25%");

	assert_true(mm_limits_pool_ratio(&spec, &loose.rules) == 2);
	assert_true(mm_limits_pool_ratio(&spec, &killing.rules) == 4);
	assert_int_equal(mm_limits_least_request_bytes(&spec, &loose.rules, MIB(200)), MIB(400));
	assert_int_equal(mm_limits_least_request_bytes(&spec, &loose.rules, MIB(20)), MIB(256));
	spec.by_default = true;
	assert_true(mm_limits_pool_ratio(&spec, &loose.rules) == 0);
	spec = parsed("shared,max=150%");
	assert_true(mm_limits_pool_ratio(&spec, &bursting.rules) == 0);
	spec = parsed("shared,max=500M");
	assert_true(mm_limits_pool_ratio(&spec, &loose.rules) == 0);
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

TEST(sizes_in_bytes_need_a_request_that_they_fit_in)
{
	struct mm_error error;
	struct mm_spec spec;

	assert_int_equal(mm_spec_parse("shared,high=200M,max=50%", &spec, &error), 0);
	assert_int_equal(mm_limits_fixed_bytes(&spec), MIB(400));
	spec.by_default = true;
	assert_int_equal(mm_limits_fixed_bytes(&spec), 0);
}
