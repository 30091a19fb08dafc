#include "base/notation.h"
#include "base/text.h"
#include "cli/complain.h"
#include "cli/filters.h"
#include "cli/gather.h"
#include "cli/listing.h"
#include "cli/verbs.h"
#include "cli/waste.h"
#include "record/totals.h"
#include "report/array.h"
#include "report/charts.h"
#include "report/details.h"
#include "report/profiles.h"
#include "report/summary.h"
#include "report/svg.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECENT_JOBS 20

static const char help[] =
	"usage: " MM_REPORT_USAGE "\n\n"
	"With ids, prints each job's peak, findings, timeline, steps and tasks. An id is 123, "
	"123_4,\n"
	"123_[1-3], 123_* (a whole array), 123+1 or 123.0. With filters, lists the jobs that you "
	"may\nread; with neither, your last 20. Filters take lists, such as -A a,b.\n\n"
	"  -j, --jobs JOBID,...   these jobs, as without the option\n"
	"  -u, --user USER        only this user's\n"
	"      --me               only yours\n"
	"      --name NAME        only jobs of this name\n"
	"      --history LABEL    only jobs with that history label\n"
	"  -t, --state STATE,...  only those that are completed, killed, failed, cancelled, "
	"timeout\n"
	"                         or running\n"
	"  -A, --account ACCOUNT  only this account's\n"
	"  -p, --partition NAME   only this partition's\n"
	"  -M, --clusters LIST    those of these clusters, or of all; by default, of this one\n"
	"  -S, --since TIME       only those that ran after TIME\n"
	"  -E, --until TIME       only those that ran before it\n"
	"      --sort [-]KEY      by jobid, name, start, time, request, peak, used, advice or\n"
	"                         borrowed; with -, the highest first\n"
	"      --waste[=BY]       rank each user, name, account or partition by GiB-hours asked "
	"for\n"
	"                         and not needed, and suggest a --mem\n"
	"      --table, --csv     a row for each attempt of a job\n"
	"      --json             one JSON object per line, one for each attempt\n"
	"      --summary          only the summary and findings, without charts or lists\n"
	"      --roll-up          only the lines that open an array's report\n"
	"      --svg              one job's latest attempt as a picture, on standard output\n"
	"      --store FOLDER     read records there, and not in the site's folder\n\n"
	"TIME is " MM_TIMESTAMP_FORMS ".\n";

enum form {
	AS_TEXT,
	AS_JSON = 'J',
	AS_SVG = 'V',
	AS_CSV = 'C',
	AS_TABLE = 'T',
	AS_SUMMARY = 'Y',
	AS_ROLL_UP = 'R'
};

struct request {
	struct mm_selection selection;
	enum form form;
	struct mm_ordering ordering;
	int waste_by; /* -1 without --waste */
	char cluster[MM_NAME_SIZE]; /* of the last job printed */
	size_t printed;
};

/* A bare id means one job, as it does to scripts; to sacct it would mean the whole array. */
static void hint_at_array(const struct request *request, const struct mm_job_facts *facts)
{
	char id[24];

	MM_FORMAT(id, "%" PRIu64, facts->array_job_id);
	if (request->selection.states != 0)
		return;
	for (size_t i = 0; facts->job_id == facts->array_job_id && i < request->selection.id_count;
	     i++)
		if (strcmp(request->selection.ids[i], id) == 0)
			mm_complain(0, "that was %s alone; for the whole array, ask for '%s_*'",
				    mm_job_name_of(facts).text, id);
}

/* The heading is the one that squeue prints. */
static void name_cluster(const struct mm_selection *selection, const char *cluster)
{
	if (mm_clusters_are_several(&selection->clusters))
		mm_line(stdout, "CLUSTER: %s", cluster);
}

static bool print_attempt(struct mm_job_record *job, const char *step, void *data)
{
	struct request *request = data;

	if ((request->form == AS_TEXT || request->form == AS_SUMMARY) &&
	    strcmp(request->cluster, job->facts.cluster) != 0)
		name_cluster(&request->selection, job->facts.cluster);
	MM_COPY(request->cluster, job->facts.cluster);
	request->printed++;
	if (*step)
		mm_job_narrow_to(job, step);
	if (!*step || (request->form != AS_SUMMARY && request->form != AS_TEXT))
		mm_store_load_traces(job);
	if (request->form == AS_JSON) {
		mm_job_record_write(job, stdout);
	} else if (request->form == AS_SVG) {
		mm_report_svg(job, stdout);
	} else if (*step) {
		mm_report_stored_step(job, step, stdout);
	} else {
		mm_report_job(job, MM_FOR_READER, stdout);
	}
	if (request->form == AS_TEXT) {
		mm_report_charts(job, stdout);
		if (!*step)
			mm_report_commands(job, SIZE_MAX, stdout);
		mm_report_profiles(job, *step ? step : NULL, SIZE_MAX, stdout);
		mm_report_details(job, SIZE_MAX, stdout);
	}
	if (request->form == AS_TEXT || request->form == AS_SUMMARY) {
		fflush(stdout);
		hint_at_array(request, &job->facts);
	}
	return request->form != AS_SVG;
}

static int take_option(struct request *request, int option, char **argv)
{
	static const struct mm_vocabulary rankings = { "ranking", mm_waste_words, MM_WASTE_KINDS };
	struct mm_error error;

	if (option == 'W') {
		request->waste_by = optarg ?
					    mm_vocabulary_find(&rankings, mm_trim(optarg), &error) :
					    MM_WASTE_BY_USER;
		return request->waste_by < 0 ? mm_complain(MM_EXIT_USAGE, "%s", error.text) :
					       EXIT_SUCCESS;
	}
	if (option == 'o')
		return mm_ordering_parse(optarg, &request->ordering);
	if (!strchr("JVCTYR", option))
		return mm_selection_option(&request->selection, option, argv);
	if (request->form != AS_TEXT && request->form != (enum form)option)
		return mm_complain(
			MM_EXIT_USAGE,
			"give only one of --table, --csv, --json, --summary, --roll-up and --svg");
	request->form = (enum form)option;
	return EXIT_SUCCESS;
}

/* Each cluster numbers its own jobs. Returns how many have members of this array. */
static size_t print_roll_up(const struct mm_selection *selection, uint64_t id, const char *after)
{
	const char *cluster;
	size_t count = 0;

	for (size_t at = 0; (cluster = mm_clusters_next(&selection->clusters, &at));) {
		const struct mm_selection one = mm_selection_on(selection, cluster);
		struct mm_gathering array = { 0 };

		mm_gather_array(&one, id, &array);
		if (array.runs.count > 0) {
			name_cluster(selection, cluster);
			mm_report_roll_up(&array.runs, stdout);
			fputs(after, stdout);
			count++;
		}
		mm_runs_release(&array.runs);
	}
	return count;
}

/* Returns how many arrays among the ids have members. A bare id counts if `of_bare_ids`. */
static size_t print_roll_ups(const struct mm_selection *selection, bool of_bare_ids)
{
	struct mm_job_ref ref;
	size_t count = 0;

	for (size_t i = 0; i < selection->id_count; i++) {
		const char *id = selection->ids[i];

		if (mm_job_ref_parse(id, &ref) && !*ref.step && ref.part == MM_UNKNOWN &&
		    ((ref.kind == MM_REF_MEMBER && !*ref.tasks) || of_bare_ids))
			count += print_roll_up(selection, ref.id, of_bare_ids ? "" : "\n");
	}
	fflush(stdout);
	return count;
}

static bool has_array(const struct mm_selection *selection, const void *data)
{
	struct mm_gathering array = { 0 };
	struct mm_job_ref ref;

	(void)data;
	for (size_t i = 0; i < selection->id_count; i++)
		if (mm_job_ref_parse(selection->ids[i], &ref))
			mm_gather_array(selection, ref.id, &array);
	mm_runs_release(&array.runs);
	return array.runs.count > 0;
}

static int print_only_roll_ups(const struct mm_selection *selection)
{
	if (print_roll_ups(selection, true) > 0)
		return EXIT_SUCCESS;
	if (mm_hint_at_other_clusters(selection, "such an array", has_array, NULL))
		return EXIT_FAILURE;
	return mm_complain(EXIT_FAILURE,
			   "no member of such an array has a record that you can read in %s",
			   selection->site.store.path);
}

/* Else an empty `--state killed 123` would suggest that no member of array 123 was killed. */
static void hint_at_filtered_array(const struct mm_selection *selection)
{
	struct mm_gathering array = { 0 };

	if (selection->states != 0)
		mm_gather_array_of_bare_id(selection, &array);
	if (array.runs.count > 1)
		mm_complain(0, "%s is one member; for the whole array, ask for '%s_*'",
			    selection->ids[0], selection->ids[0]);
	mm_runs_release(&array.runs);
}

static int run(struct request *request)
{
	struct mm_selection *selection = &request->selection;
	enum form form = request->form;

	if (form == AS_SVG && (selection->id_count != 1 || strpbrk(selection->ids[0], "*[")))
		return mm_complain(MM_EXIT_USAGE, "--svg draws one job; name just one");
	if (request->waste_by >= 0 && (form == AS_SVG || form == AS_SUMMARY || form == AS_ROLL_UP))
		return mm_complain(MM_EXIT_USAGE, "--waste gives a table, --csv or --json");
	if (request->ordering.key >= 0 && (request->waste_by >= 0 || form == AS_SVG))
		return mm_complain(MM_EXIT_USAGE, "--sort is for lists of jobs");
	if (mm_selection_open(selection) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	if (form == AS_ROLL_UP)
		return print_only_roll_ups(selection);
	if (request->waste_by >= 0)
		selection->period_note = MM_NOTE_PERIOD;
	else if (selection->since > 0)
		selection->period_note = MM_NOTE_PERIOD_IF_PRUNED;
	if (request->waste_by >= 0)
		return mm_list_waste(selection, (enum mm_waste_by)request->waste_by, form == AS_CSV,
				     form == AS_JSON);
	if (selection->id_count == 0 && !selection->has_filter) {
		selection->uid = getuid();
		selection->max_jobs = RECENT_JOBS;
	}
	if (form == AS_TEXT || form == AS_TABLE || form == AS_SUMMARY)
		print_roll_ups(selection, false);
	hint_at_filtered_array(selection);
	selection->depth = MM_TASKS;
	selection->newest_first = form == AS_SVG;
	if (form == AS_CSV || form == AS_TABLE || (form == AS_TEXT && selection->id_count == 0))
		return mm_list_jobs(selection, request->ordering, form == AS_CSV);
	if (mm_select_in_order(selection, request->ordering, print_attempt, request))
		return EXIT_FAILURE;
	if (request->printed == 0 && selection->id_count == 0)
		mm_hint_at_other_clusters(selection, "such jobs", mm_selection_has_job, NULL);
	return EXIT_SUCCESS;
}

int mm_verb_report(int argc, char **argv)
{
	static const struct option options[] = {
		MM_SELECTION_OPTIONS,
		{ "json", no_argument, NULL, AS_JSON },
		{ "svg", no_argument, NULL, AS_SVG },
		{ "csv", no_argument, NULL, AS_CSV },
		{ "table", no_argument, NULL, AS_TABLE },
		{ "summary", no_argument, NULL, AS_SUMMARY },
		{ "roll-up", no_argument, NULL, AS_ROLL_UP },
		{ "sort", required_argument, NULL, 'o' },
		{ "waste", optional_argument, NULL, 'W' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct request request = { .selection = mm_selection_start(),
				   .ordering.key = -1,
				   .waste_by = -1 };
	int status = EXIT_SUCCESS;
	int option;

	while (status == EXIT_SUCCESS &&
	       (option = getopt_long(argc, argv, ":h" MM_SELECTION_LETTERS, options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		status = take_option(&request, option, argv);
	}
	if (status == EXIT_SUCCESS && request.waste_by >= 0 && optind < argc &&
	    !isdigit((unsigned char)*argv[optind]))
		return mm_complain(MM_EXIT_USAGE, "write --waste=%.32s, with the =", argv[optind]);
	if (status == EXIT_SUCCESS)
		status = mm_selection_ids(&request.selection, argc, argv);
	if (status == EXIT_SUCCESS)
		status = run(&request);
	mm_clusters_release(&request.selection.clusters);
	return status;
}
