#include "cli/verbs.h"
#include "core/text.h"
#include "record/format.h"
#include "record/store.h"
#include "report/details.h"
#include "report/summary.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
	"usage: " MM_REPORT_USAGE "\n\n"
	"Prints the stored record of each job: its peak, nodes, steps and tasks.\n"
	"JOBID is the number in the job's summary: sacct's JobIDRaw.\n\n"
	"  --json  one JSON object per line, one for each attempt of a job\n\n"
	"Records are in " MM_STORE_DIR ". You can read those of your own jobs.\n";

static void print_attempt(const struct mm_job_record *job, bool as_json)
{
	if (as_json) {
		mm_job_record_write(job, stdout);
		return;
	}
	mm_report_job(job, stdout);
	mm_report_findings(job, SIZE_MAX, stdout);
	mm_report_details(job, SIZE_MAX, stdout);
}

static int report_job(uint64_t job_id, bool as_json)
{
	struct mm_attempts all = { 0 };
	struct mm_error error;
	int damaged = mm_store_load(MM_STORE_DIR, job_id, NULL, &all, stderr, &error);
	int status = EXIT_SUCCESS;

	if (damaged < 0)
		status = mm_complain(EXIT_FAILURE, "%s", error.text);
	else if (mm_attempts_merge(&all) < 0)
		status = mm_complain(EXIT_FAILURE, "out of memory");
	else if (all.count == 0 && damaged > 0)
		status = mm_complain(EXIT_FAILURE, "no whole record of job %" PRIu64, job_id);
	else if (all.count == 0)
		status = mm_complain(EXIT_FAILURE,
				     "no record of job %" PRIu64
				     " that you can read in %s; it must be "
				     "yours, have started with --mem-model, and share that folder",
				     job_id, MM_STORE_DIR);
	for (size_t i = 0; status == EXIT_SUCCESS && i < all.count; i++)
		print_attempt(&all.attempts[i], as_json);
	mm_attempts_release(&all);
	return status;
}

int mm_verb_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool as_json = false;
	int status = EXIT_SUCCESS;
	uint64_t job_id;
	int option;

	opterr = 0;
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (option != 'J')
			return mm_complain(MM_EXIT_USAGE,
					   "unknown option; usage: " MM_REPORT_USAGE);
		as_json = true;
	}
	if (optind == argc)
		return mm_complain(MM_EXIT_USAGE, "name a job; usage: " MM_REPORT_USAGE);
	for (int i = optind; i < argc; i++)
		if (!mm_parse_number(mm_trim(argv[i]), &job_id))
			return mm_complain(MM_EXIT_USAGE,
					   "'%.64s' is not a plain job id; give the number in the "
					   "job's summary, or from sacct -Xo JobIDRaw -j ID",
					   argv[i]);
	for (int i = optind; i < argc; i++)
		if (mm_parse_number(mm_trim(argv[i]), &job_id) && report_job(job_id, as_json) != 0)
			status = EXIT_FAILURE;
	return status;
}
