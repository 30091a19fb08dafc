#include "records.h"

#include "report/charts.h"
#include "report/svg.h"

#define WIDEST (80 - strlen("mem-model: "))

static char text[1 << 17];
static struct mm_task_record tasks[100];
static struct mm_trace trace;
static struct mm_command commands[8];

static struct mm_node_record random_record(uint64_t *seed)
{
	uint64_t scale = UINT64_C(1) << random_below(seed, 44);
	struct mm_node_record record = node_record("<a-node-with-a-very-long-name&>", 0, scale);
	uint64_t tick_ms = UINT64_C(1) << random_below(seed, 24);

	trace = (struct mm_trace){ .rank = MM_UNKNOWN };
	for (uint64_t i = 0, count = 1 + random_below(seed, 300); i < count; i++)
		mm_timeline_add(&trace.timeline,
				(struct mm_level){ i * tick_ms, random_below(seed, scale),
						   random_below(seed, scale), 0 });
	record.task_count = random_below(seed, MM_COUNT(tasks));
	for (size_t i = 0; i < record.task_count; i++)
		tasks[i] = (struct mm_task_record){ "4000000",
						    999900 + i,
						    random_below(seed, scale),
						    0,
						    random_below(seed, scale),
						    0 };
	record.command_count = random_below(seed, MM_COUNT(commands));
	for (size_t i = 0; i < record.command_count; i++) {
		commands[i] = (struct mm_command){ .peak_bytes = scale, .at_peak_bytes = scale };
		MM_FORMAT(commands[i].name, "<a-%0*d", (int)random_below(seed, 60), 0);
		for (uint64_t k = 0; k <= random_below(seed, 9); k++)
			mm_command_add_span(&commands[i], random_below(seed, 400 * tick_ms));
	}
	MM_COPY(record.job.job_name, "<a-job-with-a-very-long-name>");
	record.commands = commands;
	record.tasks = tasks;
	record.traces = &trace;
	record.trace_count = 1;
	record.limits.max_bytes =
		random_below(seed, 4) ? random_below(seed, 9 * scale) : MM_UNLIMITED;
	return record;
}

static const char *drawn(struct mm_node_record record, bool as_svg)
{
	struct mm_job_record job = mm_job_record_of(&record);
	FILE *out = fmemopen(text, sizeof(text), "w");

	if (as_svg)
		assert_int_equal(mm_report_svg(&job, out), 0);
	else
		mm_report_charts(&job, out);
	fclose(out);
	return text;
}

TEST(any_job_fits_80_columns_and_36_lines)
{
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		int count = 0;

		for (const char *line = drawn(random_record(&seed), false); *line;
		     line = strchr(line, '\n') + 1, count++)
			if (strcspn(line, "\n") > WIDEST)
				fail_msg("too wide: %s", line);
		assert_in_range(count, 12, 36);
	}
}

TEST(a_brief_spike_is_one_column_high_up)
{
	struct mm_node_record record = node_record("n1", 0, 4 * MM_GIB);

	trace = (struct mm_trace){ .rank = MM_UNKNOWN };
	for (uint64_t i = 0; i < 100000; i++)
		mm_timeline_add(&trace.timeline,
				(struct mm_level){ i * 1000, i == 5000 ? MIB(3070) : MIB(1), MM_GIB,
						   MIB(1) });
	record.traces = &trace;
	record.trace_count = 1;
	assert_contains(drawn(record, false), "4.0 GiB |--s---");
	assert_contains(text, " 2 GiB |  #\n");
	assert_contains(text, " |ss#sss");
	assert_contains(text, "0 +--^--------+---");
	assert_contains(text, " 0          6 h         12 h ");
}

TEST(svg_has_names_as_text_and_only_real_numbers)
{
	uint64_t seed = 2;

	for (int round = 0; round < 200; round++) {
		assert_contains(drawn(random_record(&seed), true), "name&#62;' on &#60;a-node");
		assert_null(strstr(text, "<a-"));
		assert_null(strstr(text, "nan"));
		assert_null(strstr(text, "inf"));
	}
}

TEST(both_pictures_show_what_a_borrower_had_reserved)
{
	uint64_t seed = 3;
	struct mm_node_record record = random_record(&seed);

	record.peak.bytes = 2 * MM_GIB;
	assert_null(strstr(drawn(record, false), "reserved"));
	record = as_borrower(record, MM_GIB);
	assert_contains(drawn(record, false), " 1.0 GiB : reserved; all above that was borrowed\n");
	assert_contains(drawn(record, true), ">reserved 1.0 GiB; borrowed above<");
}
