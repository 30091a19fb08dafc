#include "cli/verbs.h"
#include "core/text.h"
#include "record/format.h"
#include "record/store.h"
#include "report/charts.h"
#include "report/details.h"
#include "report/summary.h"
#include "report/svg.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
	"usage: " MM_REPORT_USAGE "\n\n"
	"Prints the stored record of each job: its peak, findings, timeline, steps and tasks.\n"
	"JOBID is the number in the job's summary: sacct's JobIDRaw.\n\n"
	"  --json  one JSON object per line, one for each attempt of a job\n"
	"  --svg   one job's latest attempt as a picture, on standard output\n\n"
	"Records are in " MM_STORE_DIR ". You can read those of your own jobs.\n";

enum form { AS_TEXT, AS_JSON = 'J', AS_SVG = 'S' };

static int print_attempt(struct mm_job_record *job, enum form form)
{
	mm_store_load_traces(job);
	if (form == AS_SVG)
		return mm_report_svg(job, stdout) < 0 ? mm_complain(EXIT_FAILURE, "out of memory") :
							EXIT_SUCCESS;
	if (form == AS_JSON) {
		mm_job_record_write(job, stdout);
	} else {
		mm_report_job(job, MM_FOR_READER, stdout);
		mm_report_charts(job, stdout);
		mm_report_details(job, SIZE_MAX, stdout);
	}
	return EXIT_SUCCESS;
}

static int report_job(uint64_t job_id, enum form form)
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
		if (form != AS_SVG || i + 1 == all.count)
			status = print_attempt(&all.attempts[i], form);
	mm_attempts_release(&all);
	return status;
}

int mm_verb_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, AS_JSON },
		{ "svg", no_argument, NULL, AS_SVG },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	enum form form = AS_TEXT;
	int status = EXIT_SUCCESS;
	uint64_t job_id;
	int option;

	opterr = 0;
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (option != AS_JSON && option != AS_SVG)
			return mm_complain(MM_EXIT_USAGE,
					   "unknown option; usage: " MM_REPORT_USAGE);
		if (form != AS_TEXT && form != (enum form)option)
			return mm_complain(MM_EXIT_USAGE, "give --json or --svg, not both");
		form = (enum form)option;
	}
	if (form == AS_SVG && argc - optind > 1)
		return mm_complain(MM_EXIT_USAGE, "--svg draws one job; name only one");
	if (optind == argc)
		return mm_complain(MM_EXIT_USAGE, "name a job; usage: " MM_REPORT_USAGE);
	for (int i = optind; i < argc; i++)
		if (!mm_parse_number(mm_trim(argv[i]), &job_id))
			return mm_complain(MM_EXIT_USAGE,
					   "'%.64s' is not a plain job id; give the number in the "
					   "job's summary, or from sacct -Xo JobIDRaw -j ID",
					   argv[i]);
	for (int i = optind; i < argc; i++)
		if (mm_parse_number(mm_trim(argv[i]), &job_id) && report_job(job_id, form) != 0)
			status = EXIT_FAILURE;
	return status;
}
