#include "unit.h"

#include "base/path.h"
#include "limits/retry.h"
#include "publish/token.h"
#include "sizing/size.h"

static const struct mm_headroom endless = { MM_UNLIMITED, MM_BY_NODE };
static const struct mm_retry_state no_note;
static struct mm_error error;

TEST(a_note_survives_a_comment_and_its_reason_stays_one_word)
{
	struct mm_retry_state retry_state = { .typed_bytes = MIB(1000),
					      .size_bytes = MIB(200),
					      .retries = 2,
					      .refusal = "no, \033[2J'x'" };
	struct mm_retry_state read;

	assert_string_equal(mm_retry_state_format(&retry_state).text,
			    "mem-model-auto:typed=1000,size=200,retries=2,refusal=no____2J_x_");
	assert_true(mm_retry_state_parse(mm_retry_state_format(&retry_state).text, &read));
	assert_memory_equal(&read, &retry_state, offsetof(struct mm_retry_state, refusal));
	assert_true(mm_comment_is_ours(mm_retry_state_format(&retry_state).text));
	assert_true(mm_retry_state_parse("mine mem-model-auto:typed=5,later=x", &read));
	assert_false(mm_comment_is_ours("mine mem-model-auto:typed=5"));
}

TEST(a_damaged_note_counts_as_none)
{
	static const char *const texts[] = { "mem-model-auto:", "mem-model-auto:typed=x",
					     "mem-model-auto:typed=99999999999",
					     "mem-model-auto:typed=5,cause=9",
					     "mem-model-auto:typed=5 and more" };
	struct mm_retry_state retry_state;

	for (size_t i = 0; i < MM_COUNT(texts); i++) {
		assert_false(mm_retry_state_parse(texts[i], &retry_state));
		assert_int_equal(retry_state.typed_bytes, 0);
	}
}

TEST(a_size_that_the_user_sets_counts_as_typed_and_keeps_the_count)
{
	const struct mm_retry_state ours = { .typed_bytes = MIB(1000),
					     .size_bytes = MIB(400),
					     .previous_bytes = MIB(200),
					     .retries = 1 };
	const struct mm_retry_state raised = { .typed_bytes = MIB(1000), .size_bytes = MIB(2000) };

	assert_int_equal(mm_retry_state_for_request(ours, &no_note, MIB(400), false).typed_bytes,
			 MIB(1000));
	assert_int_equal(mm_retry_state_for_request(ours, &no_note, MIB(200), false).typed_bytes,
			 MIB(1000));
	assert_int_equal(mm_retry_state_for_request(no_note, &ours, MIB(400), false).typed_bytes,
			 MIB(1000));
	assert_int_equal(mm_retry_state_for_request(ours, &no_note, MIB(300), false).typed_bytes,
			 MIB(1000));
	assert_int_equal(mm_retry_state_for_request(ours, &no_note, MIB(3000), false).typed_bytes,
			 MIB(3000));
	assert_int_equal(mm_retry_state_for_request(raised, &no_note, MIB(300), false).typed_bytes,
			 MIB(300));
	assert_int_equal(mm_retry_state_for_request(ours, &no_note, MIB(300), false).retries, 1);
}

static struct mm_headroom room_for(struct mm_retry_state retry_state, struct mm_size retry_max,
				   uint64_t cap_bytes, struct mm_slurm_limits limits,
				   bool is_per_cpu)
{
	const struct mm_layout layout = { is_per_cpu, 2, 8, 4, 3 };
	struct mm_headroom *headrooms[] = { &limits.per_node, &limits.per_cpu, &limits.per_job };

	for (size_t i = 0; i < MM_COUNT(headrooms); i++)
		if (headrooms[i]->bytes == 0)
			*headrooms[i] = endless;
	return mm_headroom_of(&retry_state, retry_max, cap_bytes, &limits, &layout);
}

#define TYPED(mib) ((struct mm_retry_state){ .typed_bytes = MIB(mib) })
#define UNSET ((struct mm_size){ 0 })
#define LIMIT(kind, mib) ((struct mm_slurm_limits){ .kind = { MIB(mib), MM_BY_QOS } })

TEST(each_limit_is_converted_to_the_form_of_the_request)
{
	assert_int_equal(
		room_for(TYPED(100), UNSET, MM_UNLIMITED, LIMIT(per_job, 501), false).bytes,
		MIB(250));
	assert_int_equal(room_for(TYPED(50), UNSET, MM_UNLIMITED, LIMIT(per_job, 501), true).bytes,
			 MIB(62));
	assert_int_equal(room_for(TYPED(50), UNSET, MM_UNLIMITED, LIMIT(per_node, 501), true).bytes,
			 MIB(125));
	assert_int_equal(room_for(TYPED(100), UNSET, MM_UNLIMITED, LIMIT(per_cpu, 70), false).bytes,
			 MIB(210));
	assert_int_equal(room_for(TYPED(50), UNSET, MIB(300), LIMIT(per_cpu, 80), true).bytes,
			 MIB(75));
}

TEST(retry_max_is_four_times_the_typed_request_or_with_none_the_cap)
{
	const struct mm_retry_state untyped = { .typed_bytes = MIB(100), .is_default = true };
	const struct mm_size triple = { MM_SIZE_SHARE, 3 * MM_FULL_SHARE };

	assert_int_equal(room_for(TYPED(100), UNSET, MIB(900), LIMIT(per_node, 999), false).bytes,
			 MIB(400));
	assert_int_equal(room_for(untyped, UNSET, MIB(900), LIMIT(per_node, 999), false).bytes,
			 MIB(900));
	assert_int_equal(room_for(untyped, triple, MIB(900), LIMIT(per_node, 999), false).bytes,
			 MIB(300));
	assert_int_equal(room_for(TYPED(100), UNSET, MIB(64), LIMIT(per_node, 999), false).bytes,
			 MIB(100));
}

static enum mm_retry_cause cause_at(uint64_t mib, struct mm_attempt_end end)
{
	return mm_retry_cause_of(end, &TYPED(100), MIB(mib));
}
#define CAUSE(mib, ...) cause_at(mib, (struct mm_attempt_end){ .kill = __VA_ARGS__ })

TEST(at_the_typed_request_a_kill_for_memory_is_retried_if_the_script_fails_or_was_stopped)
{
	assert_int_equal(CAUSE(100, MM_CAUSE_MEMORY, .failed = true), MM_CAUSE_MEMORY);
	assert_int_equal(CAUSE(100, MM_CAUSE_MEMORY, .is_stopped = true), MM_CAUSE_MEMORY);
	assert_int_equal(CAUSE(100, MM_CAUSE_MEMORY), MM_CAUSE_NONE);
	assert_int_equal(
		CAUSE(100, MM_CAUSE_MEMORY, .failed = true, .timed_out = true, .was_short = true),
		MM_CAUSE_NONE);
	assert_int_equal(CAUSE(100, MM_CAUSE_FAILURE, .failed = true), MM_CAUSE_NONE);
	assert_int_equal(CAUSE(200, MM_CAUSE_NONE, .failed = true), MM_CAUSE_NONE);
}

TEST(below_it_any_failure_is_and_a_time_limit_if_it_was_short)
{
	assert_int_equal(CAUSE(99, MM_CAUSE_MEMORY), MM_CAUSE_MEMORY);
	assert_int_equal(CAUSE(99, MM_CAUSE_FAILURE), MM_CAUSE_FAILURE);
	assert_int_equal(CAUSE(99, MM_CAUSE_NONE, .failed = true), MM_CAUSE_FAILURE);
	assert_int_equal(CAUSE(99, MM_CAUSE_NONE, .timed_out = true, .was_short = true),
			 MM_CAUSE_TIMEOUT);
	assert_int_equal(CAUSE(99, MM_CAUSE_NONE, .timed_out = true, .failed = true),
			 MM_CAUSE_NONE);
	assert_int_equal(CAUSE(99, MM_CAUSE_NONE), MM_CAUSE_NONE);
}

TEST(an_output_pattern_names_a_member_by_its_index_or_its_own_id)
{
	static const char *const own[] = { "slurm-%A_%a.out", "%j", "logs/%x/%4a.txt", "100%%_%J" };
	static const char *const common[] = { "all.out", "%A.out", "%x-%u-%N", "%%a",
					      "%b.out",	 "\\%a",   "5%" };

	for (size_t i = 0; i < MM_COUNT(own); i++)
		assert_true(mm_filename_names_member(own[i]));
	for (size_t i = 0; i < MM_COUNT(common); i++)
		assert_false(mm_filename_names_member(common[i]));
}

TEST(retries_end_within_their_room_and_reach_the_typed_request_despite_two_lost_updates)
{
	for (uint64_t seed = 0, run = 0; run < 5000; run++) {
		struct mm_retry_state retry_state = TYPED(100 + random_below(&seed, 5000));
		struct mm_headroom headroom = {
			retry_state.typed_bytes + MIB(random_below(&seed, 9000)), MM_BY_SITE
		};
		uint64_t bytes = MIB(1 + random_below(&seed, retry_state.typed_bytes / MM_MIB));
		uint64_t most = 1 + random_below(&seed, 5);
		uint64_t losses = random_below(&seed, 3);

		while (mm_retry_plan(&retry_state, bytes, MM_CAUSE_MEMORY, most, headroom,
				     &error) == 0) {
			assert_in_range(retry_state.size_bytes, bytes + 1, headroom.bytes);
			assert_true(retry_state.retries <= most || bytes < retry_state.typed_bytes);
			if (losses > 0 && random_below(&seed, 2))
				losses--;
			else
				bytes = retry_state.size_bytes;
		}
		assert_true(bytes >= retry_state.typed_bytes);
		assert_true(retry_state.retries <= most + 2);
	}
}

static uint64_t member_mib(struct mm_member_facts facts, uint64_t history_mib, uint64_t now_mib)
{
	facts.typed_bytes = MIB(1000);
	return mm_member_size_bytes(&facts, history_mib ? MIB(history_mib) : MM_UNKNOWN,
				    MIB(now_mib)) /
	       MM_MIB;
}
#define MEMBER(history, now, ...) member_mib((struct mm_member_facts){ __VA_ARGS__ }, history, now)

TEST(members_move_only_by_a_tenth_or_more)
{
	assert_int_equal(MEMBER(200, 1000, .floor_bytes = 0), 200);
	assert_int_equal(MEMBER(219, 200, .floor_bytes = 0), 200);
	assert_int_equal(MEMBER(220, 200, .floor_bytes = 0), 220);
	assert_int_equal(MEMBER(0, 200, .floor_bytes = 0), 1000);
}

TEST(members_keep_above_floors_and_running_peaks_and_under_what_has_started)
{
	assert_int_equal(MEMBER(200, 1000, .floor_bytes = MIB(1000)), 1000);
	assert_int_equal(MEMBER(200, 1000, .floor_bytes = MIB(500)), 500);
	assert_int_equal(MEMBER(200, 1000, .running_peak_bytes = MIB(600)), 660);
	assert_int_equal(MEMBER(200, 950, .running_peak_bytes = MIB(960)), 1000);
	assert_int_equal(MEMBER(3000, 1000, .proven_bytes = MIB(2000)), 2000);
	assert_int_equal(MEMBER(3000, 1000, .proven_bytes = MIB(200)), 1000);
}
