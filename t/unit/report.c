#include "records.h"

#include "report/advice.h"
#include "report/details.h"
#include "report/retry.h"
#include "report/summary.h"

#include <signal.h>

static const char *summary_of(struct mm_node_record record)
{
	return summary_for(MM_FOR_OUTPUT, record);
}

static struct mm_node_record healthy(void)
{
	return as_lead(node_record("n1", 1000, MIB(1536)), 1, 0);
}

TEST(a_healthy_job_gets_three_lines)
{
	struct mm_node_record record = healthy();

	record.source = (char[]){ "n1.json" };
	assert_string_equal(summary_of(record),
			    "job 4182 peak 1.5 GiB of 4.0 GiB requested (38%) on n1\n"
			    "  next time: --mem=1800M\n"
			    "  details: mem-model report 4182\n");
	record.peak.likely_bytes[1] = record.peak.range_bytes[1] = MIB(2048);
	record.hugetlb_bytes = MIB(64);
	record.sums.resident_bytes = 9 * MM_GIB;
	assert_string_equal(summary_of(record),
			    "job 4182 peak 1.5 GiB of 4.0 GiB requested (38%) on n1\n"
			    "  the true peak is between 1.5 GiB and 2.0 GiB: a brief spike may "
			    "have been missed\n"
			    "  next time: --mem=2400M\n");
}

TEST(a_job_with_no_stored_record_is_not_sent_to_report)
{
	assert_null(strstr(summary_of(healthy()), "mem-model report"));
}

TEST(full_and_report_have_what_the_short_summary_leaves_out)
{
	struct mm_node_record record = healthy();

	record.peak.parts = (struct mm_parts){ .private_bytes = MIB(1124),
					       .shared_bytes = MIB(400),
					       .kernel_bytes = MIB(12) };
	record.peak.cache_bytes = MIB(2150);
	record.hugetlb_bytes = MIB(64);
	record.sums.resident_bytes = 9 * MM_GIB;
	for (enum mm_audience audience = MM_FOR_FULL_OUTPUT; audience <= MM_FOR_READER;
	     audience++) {
		assert_contains(
			summary_for(audience, record),
			"  private 1.1 GiB, shared memory 400 MiB, kernel 12 MiB; 2.1 GiB of "
			"page cache not counted\n");
		assert_contains(last_report, "huge pages (hugetlbfs): up to 64 MiB more");
		assert_contains(last_report, "resident sizes add up to 9.0 GiB");
	}
}

TEST(a_steps_line_does_not_pass_one_node_for_all)
{
	const struct mm_step_record step = { .step = "0", .request_bytes = MIB(2048) };
	const struct mm_node_record record = healthy();
	struct mm_step_view view = { .node = &record, .step = &step, .peak = &record.peak };
	FILE *out = fmemopen(last_report, sizeof(last_report), "w");

	for (view.node_count = 1; view.node_count <= 2; view.node_count++)
		mm_report_step(&view, MM_FOR_OUTPUT, out);
	fclose(out);
	assert_string_equal(last_report,
			    "step 4182.0 peak 1.5 GiB of 2.0 GiB requested (75%) on n1\n"
			    "step 4182.0 on n1 alone: peak 1.5 GiB of 2.0 GiB requested (75%); its "
			    "other nodes may be higher\n");
}

TEST(a_partial_view_says_so_and_keeps_the_request)
{
	struct mm_node_record record = healthy();

	record.job.node_count = 20;
	assert_contains(summary_of(record), "on n1 (1 of 20 nodes)\n");
	assert_contains(last_report,
			"next time: at least --mem=4G (not every node has reported)\n");
	record.source = "n1.json";
	assert_contains(summary_of(record), "reported; try mem-model report 4182 later)\n");
	record.failed = true;
	assert_contains(summary_of(record), "next time: at least --mem=4G (not lowered, since ");
	assert_contains(last_report, "); if another node ran out, see mem-model report 4182\n");
}

TEST(the_range_shows_only_when_it_matters)
{
	struct mm_node_record record = healthy();

	record.peak.range_bytes[1] = MIB(3072);
	assert_null(strstr(summary_of(record), "between"));
	record.peak.likely_bytes[1] = MIB(2048);
	assert_contains(summary_of(record), "between 1.5 GiB and 3.0 GiB");
	assert_contains(last_report, "--mem=2400M");
}

TEST(a_kill_under_the_users_own_max_names_it)
{
	struct mm_node_record record = healthy();

	record.ran_out = true;
	record.oom_kills = 2;
	assert_contains(summary_of(record), "out of memory: 2 processes were killed");
	assert_contains(last_report, "next time: --mem=6200M (a guess: it ran out of memory");
	record.limits = (struct mm_limits){ MIB(1024), MIB(1536) };
	assert_contains(summary_of(record), "raise max, or whatever else held it to 1.5 GiB");
	record.limits.max_bytes = record.limits.high_bytes;
	record.kills_at_high = true;
	assert_contains(summary_of(record), "raise high, or whatever else held it to 1.0 GiB");
	record.limits.max_bytes = MM_UNLIMITED;
	assert_null(strstr(summary_of(record), "raise "));
}

TEST(a_kill_at_a_steps_own_limit_names_the_step)
{
	struct mm_step_record step = {
		.step = "3", .limit_max_bytes = MIB(1024), .peak_bytes = MIB(1023), .oom_kills = 1
	};
	struct mm_node_record record = healthy();

	record.ran_out = true;
	record.steps = &step;
	record.step_count = 1;
	assert_contains(summary_of(record), "--mem or max of step 3, which held it to 1.0 GiB");
	step.peak_bytes = MIB(100);
	assert_null(strstr(summary_of(record), "step 3"));
}

TEST(a_running_job_is_dated_and_gets_no_advice)
{
	struct mm_node_record record = healthy();

	record.end_time = MM_UNKNOWN;
	record.settled = false;
	assert_contains(summary_of(record), "job 4182 so far: peak");
	assert_null(strstr(last_report, "next time"));
	assert_contains(summary_for(MM_FOR_READER, record), "still running on n1");
}

TEST(a_job_is_advised_in_the_form_that_it_used)
{
	struct mm_node_record record = healthy();

	record.request_per_cpu_bytes = MIB(256);
	assert_contains(summary_of(record), "next time: --mem-per-cpu=113M\n");
	record.request_per_gpu_bytes = MIB(2048);
	assert_contains(summary_of(record), "next time: --mem-per-gpu=900M\n");
}

static void assert_keeps_request(struct mm_ending ending, const char *words)
{
	struct mm_node_record record = healthy();

	record.failed = !*ending.step;
	record.ending = ending;
	assert_contains(summary_of(record), "next time: --mem=4G (not lowered, since ");
	assert_contains(last_report, words);
}

TEST(a_run_that_did_not_finish_says_why_and_keeps_its_request)
{
	struct mm_ending ending = MM_NO_ENDING;

	ending.exit_status = 135;
	assert_keeps_request(ending, "it failed with exit status 135, which usually means SIGBUS)");
	ending.exit_status = 1;
	ending.address_limit_bytes = MIB(293);
	assert_keeps_request(ending,
			     "status 1, under an address-space limit (ulimit -v) of 293 MiB");
	ending = MM_NO_ENDING;
	ending.signal = SIGSEGV;
	assert_keeps_request(ending, "it was killed by SIGSEGV)");
	MM_COPY(ending.step, "2");
	assert_keeps_request(ending, "step 2 was killed by SIGSEGV)");
	MM_COPY(ending.stopped_by, MM_TIMEOUT);
	assert_keeps_request(ending, "it hit its time limit)");
}

TEST(files_are_named_when_they_set_the_figure)
{
	struct mm_node_record record = healthy();

	record.reused_file_bytes = MIB(20);
	assert_contains(summary_of(record), "next time: --mem=1800M\n");
	record.reused_file_bytes = MIB(1000);
	assert_contains(summary_of(record), "--mem=2800M (with room for 1000 MiB of files that it");
	record.reused_file_bytes = 0;
	record.unexplained_read_bytes = 6 * MM_GIB;
	assert_contains(summary_of(record),
			"--mem=1800M (it read 6.0 GiB of cached files; add the size");
}

TEST(a_member_is_named_as_sbatch_would)
{
	struct mm_node_record record = healthy();

	record.job.array_job_id = 4180;
	record.job.array_task_id = 7;
	assert_contains(summary_of(record), "(38%) on n1 (array member 4180_7)\n");
}

TEST(a_job_with_no_request_gets_no_percentage)
{
	struct mm_node_record record = healthy();

	record.request_bytes = MM_UNKNOWN;
	assert_contains(summary_of(record), "job 4182 peak 1.5 GiB on n1\n");
}

TEST(details_stop_at_the_limit_and_count_the_rest)
{
	struct mm_step_record step = { .step = "0", .peak_bytes = MIB(30) };
	struct mm_task_record tasks[] = { { .step = "0", .peak_bytes = MM_UNKNOWN },
					  { .step = "0", .rank = 1 },
					  { .step = "0", .rank = 2 } };
	struct mm_node_record record = healthy();
	struct mm_job_record job = mm_job_record_of(&record);
	FILE *out = fmemopen(last_report, sizeof(last_report), "w");

	record.steps = &step;
	record.step_count = 1;
	record.tasks = tasks;
	record.task_count = MM_COUNT(tasks);
	mm_report_details(&job, 3, out);
	fclose(out);
	assert_string_equal(last_report,
			    "  node n1: peak 1.5 GiB, memory.high 4.0 GiB, memory.max 4.0 GiB\n"
			    "    step 0: peak 30 MiB\n"
			    "      task 0: peak unknown (no cgroup of its own)\n"
			    "  and 2 more lines: see mem-model report 4182\n");
}

static const char *advice_for(struct mm_node_record *records, size_t count)
{
	FILE *out = fmemopen(last_report, sizeof(last_report), "w");
	struct mm_runs runs = { 0 };
	struct mm_history_advice advice;

	for (size_t i = 0; i < count; i++) {
		struct mm_job_record job;

		records[i].job.job_id = records[i].start_time = i + 1;
		job = mm_job_record_of(&records[i]);
		mm_runs_add(&runs, &job);
	}
	mm_runs_sort_unique(&runs);
	advice = mm_advise_history(&runs, false);
	mm_report_advice("sim.sh", &runs, &advice, out);
	fclose(out);
	mm_runs_release(&runs);
	return last_report;
}

TEST(advise_says_which_runs_it_used_and_what_it_added)
{
	struct mm_node_record records[] = { healthy(), healthy(), healthy(), healthy() };

	assert_contains(advice_for(records, 3), "  from 3 completed runs\n");
	records[3].failed = true;
	assert_string_equal(advice_for(records, 4),
			    "next run of 'sim.sh': --mem=1810M\n"
			    "  from 4 runs: 3 completed, 1 unfinished or partly measured\n"
			    "  the last run, job 4, asked for 4.0 GiB per node\n"
			    "  completed runs needed 1.5 GiB to 1.5 GiB (median 1.5 GiB)\n"
			    "  a usual run needs 1.5 GiB or less; this adds 18%\n");
}

TEST(advise_gives_a_large_margin_as_a_size)
{
	struct mm_node_record record = as_lead(node_record("n1", 1000, MIB(3)), 1, 0);

	assert_contains(advice_for(&record, 1), "the highest peak was 3.0 MiB; this adds 61 MiB");
	record.failed = true;
	assert_contains(advice_for(&record, 1),
			"job 1 failed after using 3.0 MiB, so its real need is unknown; this adds "
			"4.0 GiB\n");
}

TEST(advise_tells_the_peak_from_the_request_that_a_percentage_limit_takes)
{
	struct mm_node_record record = as_lead(node_record("n1", 1000, MIB(100)), 1, 0);

	record.least_request_bytes = MIB(400);
	assert_contains(advice_for(&record, 1), "the highest peak takes a request of 400 MiB;");
	record.failed = true;
	assert_contains(advice_for(&record, 1),
			"failed after using 100 MiB, which takes a request of 400 MiB, so");
}

TEST(a_borrower_says_so_in_its_first_line_alone)
{
	struct mm_submission submission = mm_no_submission;
	struct mm_node_record record = as_borrower(healthy(), MM_GIB);

	submission.retry.typed_bytes = 4 * MM_GIB;
	record.submission = &submission;
	assert_string_equal(summary_of(record),
			    "job 4182 peak 1.5 GiB (1.0 GiB reserved, 512 MiB borrowed) on n1 "
			    "(resized from 4.0 GiB)\n  next time: --mem=1800M\n");
	record.request_bytes = 2 * MM_GIB;
	assert_null(strstr(summary_for(MM_FOR_READER, record), "borrow"));
	record.request_bytes = MM_GIB;
	record.loan_bytes = 0;
	assert_contains(summary_of(record), "of 1.0 GiB requested (150%)");
}

TEST(a_borrower_is_judged_by_the_limit_that_it_had)
{
	struct mm_node_record record = as_borrower(healthy(), MM_GIB);

	record.failed = true;
	MM_COPY(record.sizer.source, "java");
	assert_contains(summary_of(record), "next time: --mem=4G (not lowered, since ");
	assert_contains(last_report, "--mem was not reached, but Java has its own limit");
	record.ran_out = true;
	record.limits.max_bytes = MIB(1536);
	assert_contains(summary_of(record), "raise max, or whatever else held it to 1.5 GiB");
}

static const char *first_line_after(struct mm_retry_state state, uint64_t bytes, enum mm_form form)
{
	state.typed_bytes = 4 * MM_GIB;
	state.previous_bytes = MM_GIB;
	state.retried_attempt = 1;
	MM_COPY(last_report, mm_phrase_rerun(&state, 2, bytes, form).text);
	return last_report;
}

TEST(a_rerun_says_why_its_loan_ended)
{
	struct mm_retry_state retry = { .cause = MM_CAUSE_TAKEN_BACK,
					.taken_back = MM_TAKEN_FOR_NODE,
					.size_bytes = 4 * MM_GIB };

	assert_string_equal(first_line_after(retry, 4 * MM_GIB, MM_PER_NODE),
			    "rerun: attempt 1 was stopped, since the "
			    "node ran short of memory; this one has --mem=4G, as typed");
	retry.taken_back = MM_TAKE_BACKS;
	assert_contains(first_line_after(retry, 4 * MM_GIB, MM_PER_CPU),
			"was stopped; this one has --mem-per-cpu=4G, as typed");
	MM_COPY(retry.refusal, "no");
	assert_contains(first_line_after(retry, MM_GIB, MM_PER_NODE),
			"but this one has --mem=1G again, since Slurm did not take 4G (no)");
	assert_string_equal(mm_phrase_rerun(&retry, 3, MM_GIB, MM_PER_NODE).text, "");
}

TEST(a_retry_does_not_say_that_a_borrower_ran_out_with_its_reservation)
{
	struct mm_retry_state retry = { .cause = MM_CAUSE_MEMORY,
					.retries = 1,
					.outgrown_loan_bytes = 4 * MM_GIB };

	assert_string_equal(
		first_line_after(retry, 8 * MM_GIB, MM_PER_NODE),
		"retry 1: attempt 1 ran out of memory with 4G, so this one has --mem=8G");
	retry.outgrown_loan_bytes = 0;
	assert_string_equal(
		first_line_after(retry, 2 * MM_GIB, MM_PER_NODE),
		"retry 1: attempt 1 ran out of memory with 1G, so this one has --mem=2G");
}
