#include "folder.h"
#include "records.h"

#include "report/metrics.h"

static const char *odd_name(uint64_t uid)
{
	(void)uid;
	return "DOMAIN\\\"x\n";
}

static const char *metrics_of(const struct mm_node_record *records, size_t count)
{
	const struct mm_node_metrics node = { records, count, odd_name, 3, 2, { 4, 500 } };
	FILE *out = fmemopen(last_report, sizeof(last_report), "w");

	mm_report_metrics(&node, out);
	fclose(out);
	return last_report;
}

TEST(a_job_has_one_series_of_each_kind_and_none_for_a_limit_that_it_lacks)
{
	struct mm_node_record records[] = { node_record("n1", 0, 500), node_record("n2", 0, 300),
					    node_record("n1", 0, 900) };

	records[0].current.need_bytes = 100;
	records[1].current.need_bytes = 20;
	records[2].current.need_bytes = 7;
	records[2].job.job_id = 5000;
	records[2].limits.max_bytes = MM_UNLIMITED;
	records[2].oom_kills = 1;
	assert_contains(metrics_of(records, 3), "\nmem_model_job_need_bytes{job_id=\"4182\"} 120\n"
						"mem_model_job_need_bytes{job_id=\"5000\"} 7\n#");
	assert_contains(last_report, "\nmem_model_job_oom_kills_total{job_id=\"5000\"} 1\n");
	assert_null(strstr(last_report, "limit_bytes{job_id=\"5000\"}"));
	assert_contains(last_report, "info{job_id=\"5000\",user=\"DOMAIN\\\\\\\"x?\",");
}

TEST(an_idle_node_has_its_counts)
{
	assert_contains(metrics_of(NULL, 0), "\nmem_model_unmeasured_jobs 3\n");
	assert_contains(last_report, "\nmem_model_unpublished_records 2\n");
	assert_contains(last_report, "\nmem_model_taken_back_jobs_total 4\n");
	assert_contains(last_report, "\nmem_model_taken_back_bytes_total 500\n");
}

TEST(only_a_job_with_a_loan_borrows)
{
	struct mm_node_record records[] = { as_borrower(node_record("n1", 0, 900), 100),
					    node_record("n1", 0, 900) };

	records[0].current.need_bytes = records[1].current.need_bytes = 300;
	records[1].job.job_id = 5000;
	records[1].request_bytes = 100;
	assert_contains(metrics_of(records, 2),
			"\nmem_model_job_borrowed_bytes{job_id=\"4182\"} 200\n"
			"mem_model_job_borrowed_bytes{job_id=\"5000\"} 0\n");
}

static int enter_empty_folder(void **state __attribute__((unused)))
{
	return make_folder();
}

FOLDER_TEST(take_backs_add_up_after_their_jobs_have_gone)
{
	assert_int_equal(mm_take_backs_read("counts").jobs, 0);
	assert_int_equal(mm_take_backs_add("counts", 5 * MM_GIB) | mm_take_backs_add("counts", 7),
			 0);
	assert_int_equal(mm_take_backs_read("counts").jobs, 2);
	assert_int_equal(mm_take_backs_read("counts").bytes, 5 * MM_GIB + 7);
	assert_int_equal(mm_take_backs_add("no/counts", 1), -1);
}
