#include "harness.h"

#include <inttypes.h>
#include <unistd.h>

#define MAX_SHOWN_CALLS 100

static bool has_passed;

int harness_set_up(void **state)
{
	(void)state;
	has_passed = false;
	folder_create();
	scheduler_start(cgroups_write, steps_receive);
	return 0;
}

void harness_finish(void)
{
	shared->logs_reads = shared->store_hangs = false;
	end_job();
	wait_for_monitors();
	for (size_t node = 0; node < MAX_NODES; node++)
		assert_int_equal(access(node_path(node, "/run/mem-model/%d", JOB_ID).text, F_OK),
				 -1);
	/* This is where the sanitizers report, in the monitor's children too. */
	assert_true(*read_file(test_path("stderr")) == '\0');
	has_passed = true;
}

static void show_lines(const char *label, const char *text)
{
	while (*text) {
		int length = (int)strcspn(text, "\n");

		fprintf(stderr, "# %s: %.*s\n", label, length, text);
		text += length + (text[length] == '\n');
	}
}

static void show_what_happened(void)
{
	for (size_t i = mm_sub_sat(shared->call_count, MAX_SHOWN_CALLS); i < shared->call_count;
	     i++)
		fprintf(stderr, "# at %" PRIu64 " ms on n%zu: %.120s\n",
			shared->calls[i].time_ms - FIRST_MS, shared->calls[i].node + 1,
			shared->calls[i].text);
	for (const struct step *step = next_step(NULL); step; step = next_step(step))
		show_lines(step->options.name, step->printed);
	show_lines("stderr", read_file(test_path("stderr")));
}

int harness_tear_down(void **state)
{
	(void)state;
	if (!has_passed || getenv("MM_TEST_VERBOSE"))
		show_what_happened();
	scheduler_stop();
	steps_forget();
	cgroups_forget();
	results_forget();
	folder_remove();
	return 0;
}
