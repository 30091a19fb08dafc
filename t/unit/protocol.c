#include "unit.h"

#include "ipc/protocol.h"
#include "slurm/description.h"

TEST(a_message_decodes_to_what_was_encoded)
{
	const struct mm_message sent = { .type = MM_MESSAGE_START,
					 .job_request_bytes = MM_UNKNOWN,
					 .job_output = "a=b\nuid=0" };
	struct mm_message got;
	char packet[128];
	ssize_t length = mm_message_encode(&sent, packet, sizeof(packet));

	assert_int_equal(mm_message_decode(packet, (size_t)length, &got), 0);
	assert_int_equal(got.type, MM_MESSAGE_START);
	assert_int_equal(got.job_request_bytes, MM_UNKNOWN);
	assert_string_equal(got.job_output, sent.job_output);
	assert_string_equal(got.node, "");
	assert_int_equal(mm_message_encode(&sent, packet, (size_t)length - 1), -1);
}

#define DECODE(literal, message) mm_message_decode(literal, sizeof(literal), message)

TEST(a_newer_peer_may_add_keys_but_not_change_version)
{
	struct mm_message got;

	assert_int_equal(DECODE("version=1\0novel=x\0type=2\0rank=7", &got), 0);
	assert_int_equal(got.rank, 7);
	assert_int_equal(DECODE("version=2\0type=2", &got), -1);
	assert_int_equal(DECODE("version=1\0rank=x", &got), -1);
	assert_int_equal(mm_message_decode("version=1", 9, &got), -1);
}

TEST(the_retry_state_keeps_the_key_that_running_monitors_know)
{
	struct mm_message got;

	assert_int_equal(DECODE("version=1\0type=2\0note=x", &got), 0);
	assert_string_equal(got.note, "x");
}

/* With ~ for the NUL that ends a column. */
static bool parse(const char *text, struct mm_description *description)
{
	struct mm_job_facts facts = mm_node_record_blank().job;
	static char output[1024];
	size_t length = strlen(text);

	for (size_t i = 0; i <= length; i++)
		output[i] = (char)(text[i] == '~' ? '\0' : text[i]);
	facts.uid = 1000;
	return mm_description_next(&(char *){ output }, output + length, &facts, description);
}

#define COLUMNS_AFTER_UID \
	"3~1700000000~1~~~~RUNNING~0~0~1~0~gres/gpu:100~n[1-3]~main~~a|b\033\nc~~/" \
	"two\nlines~note~7~~~100~0~1~1~1~0~0~1~~3~3~1~1~3~1~~0~~~normal~0~0~"

TEST(the_answer_about_a_plain_job_is_parsed)
{
	struct mm_description description;

	assert_true(parse("1000~" COLUMNS_AFTER_UID "from a later release~", &description));
	assert_int_equal(description.facts.node_count, 3);
	assert_int_equal(description.facts.restart_count, 1);
	assert_int_equal(description.facts.array_job_id, MM_UNKNOWN);
	assert_int_equal(description.per_gpu_bytes, MIB(100));
	assert_true(description.is_cron_job);
	assert_string_equal(description.facts.job_name, "a|b?");
	assert_string_equal(description.command, "");
	assert_string_equal(description.directory, "/two\nlines");
	assert_string_equal(description.admin_comment, "note");
}

TEST(an_answer_that_is_cut_short_or_about_another_user_is_refused)
{
	struct mm_description description;

	assert_false(parse("", &description));
	assert_false(parse("1000~3~1700", &description));
	assert_false(parse("1001~" COLUMNS_AFTER_UID, &description));
}

TEST(a_job_that_has_ended_was_stopped_only_if_slurm_says_so_or_its_step_still_waits)
{
	struct mm_description description = { .state = "" };

	assert_string_equal(mm_description_stopped_by(&description, 0, true), MM_CANCELLED);
	assert_string_equal(mm_description_stopped_by(&description, 0, false), "");
	description.state = "TIMEOUT";
	assert_string_equal(mm_description_stopped_by(&description, 0, false), MM_TIMEOUT);
	description.state = "RUNNING";
	assert_string_equal(mm_description_stopped_by(&description, 0, true), "");
	description = (struct mm_description){ .state = "TIMEOUT", .facts.restart_count = 1 };
	assert_string_equal(mm_description_stopped_by(&description, 0, true), MM_REQUEUED);
	assert_string_equal(mm_description_stopped_by(&description, 0, false), "");
}
