#include "unit.h"

#include "ipc/protocol.h"
#include "slurm/query.h"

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

/* With ~ for the bar and the marker that end a column. */
static bool parse(const char *text, struct mm_answer *answer)
{
	static char kept[1024];
	struct mm_job_facts facts = mm_node_record_blank().job;
	FILE *output = fmemopen(kept, sizeof(kept), "w+");
	bool found;

	for (; *text; text++)
		fprintf(output, *text == '~' ? "|#m#" : "%c", *text);
	rewind(output);
	facts.job_id = 12;
	found = mm_query_parse(output, "#m#", &facts, answer);
	fclose(output);
	return found;
}

TEST(squeue_output_for_a_plain_job_is_parsed)
{
	struct mm_answer answer;

	assert_true(
		parse("12#m#3~1700000000~1~12~N/A~N/A~RUNNING~None~N/A~gres/gpu:100~0~n[1-3]~main~"
		      "(null)~a|b\033\nc~(null)~/two\nlines~\n",
		      &answer));
	assert_int_equal(answer.facts.node_count, 3);
	assert_int_equal(answer.facts.restart_count, 1);
	assert_int_equal(answer.facts.array_job_id, MM_UNKNOWN);
	assert_int_equal(answer.per_gpu_bytes, MIB(100));
	assert_string_equal(answer.facts.account, "");
	assert_string_equal(answer.facts.job_name, "a|b?");
	assert_string_equal(answer.command, "");
	assert_string_equal(answer.directory, "/two\nlines");
	free(answer.text);
}

TEST(a_job_name_cannot_pose_as_another_line)
{
	struct mm_answer answer;

	assert_true(
		parse("13#m#1~1700000000~0~12~0~N/A~RUNNING~None~N/A~N/A~4G~n1~p~lab~x\n12~9~9~\n"
		      "12#m#1~1700000000~0~12~1~N/A~RUNNING~None~N/A~N/A~4G~n1~p~lab~x~s~/d~\n",
		      &answer));
	assert_int_equal(answer.facts.array_task_id, 1);
	assert_string_equal(answer.facts.account, "lab");
	free(answer.text);
}

TEST(a_job_that_is_not_running_gives_no_facts)
{
	struct mm_answer answer;

	assert_false(parse("12#m#1~2~\n", &answer));
	assert_true(
		parse("12#m#1~N/A~1~12~N/A~N/A~PENDING~None~N/A~N/A~4G~~p~lab~x~s~/d~\n", &answer));
	assert_false(mm_answer_is_usable(&answer));
	free(answer.text);
}

TEST(a_job_that_is_completing_was_stopped_only_if_its_step_still_waits)
{
	struct mm_answer answer = { .state = "COMPLETING", .reason = "None" };

	assert_string_equal(mm_answer_stopped_by(&answer, 0, true), MM_CANCELLED);
	assert_string_equal(mm_answer_stopped_by(&answer, 0, false), "");
	answer.reason = "TimeLimit";
	assert_string_equal(mm_answer_stopped_by(&answer, 0, false), MM_TIMEOUT);
	answer = (struct mm_answer){ .state = "RUNNING", .reason = "None" };
	assert_string_equal(mm_answer_stopped_by(&answer, 0, true), "");
}

RUN_TESTS(cmocka_unit_test(a_job_that_is_completing_was_stopped_only_if_its_step_still_waits),
	  cmocka_unit_test(a_message_decodes_to_what_was_encoded),
	  cmocka_unit_test(a_newer_peer_may_add_keys_but_not_change_version),
	  cmocka_unit_test(squeue_output_for_a_plain_job_is_parsed),
	  cmocka_unit_test(a_job_name_cannot_pose_as_another_line),
	  cmocka_unit_test(a_job_that_is_not_running_gives_no_facts))
