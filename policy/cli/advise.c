#include "base/text.h"
#include "cli/complain.h"
#include "cli/gather.h"
#include "cli/verbs.h"
#include "report/advice.h"
#include "report/array.h"
#include "report/next-time.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"usage: " MM_ADVISE_USAGE "\n\n"
	"Gives the memory to ask for next time, from your earlier runs of:\n\n"
	"  SCRIPT           that batch script; for --wrap, give the working directory\n"
	"  JOBID...         those jobs, with enough for each; '123_*' is a whole array\n"
	"  --name NAME      any job of that name\n"
	"  --history LABEL  any job with --mem-model=MODEL,history=LABEL\n\n"
	"With none of these, it is for your last job.\n\n"
	"  --option  only the option, or nothing if there is no history:\n"
	"            sbatch $(mem-model advise --option job.sh) job.sh\n"
	"  --json    one JSON object, with advice_mem_bytes and auto_mem_bytes\n\n"
	"--jobs, --user, --me, --account, --partition, --clusters, --state, --since, --until and\n"
	"--store are as for mem-model report.\n";

enum form { AS_TEXT, AS_JSON = 'J', AS_OPTION = 'O' };

struct request {
	struct mm_selection selection;
	const char *path; /* of the script, if one was given */
	struct mm_script script;
	enum form form;
};

static void print_array_advice(const struct mm_gathering *array,
			       const struct mm_history_advice *advice, FILE *out)
{
	uint64_t id = advice->last->run.array_job_id;
	size_t killed = 0;

	for (size_t i = 0; i < array->runs.count; i++)
		killed += array->runs.list[i].run.state == MM_JOB_KILLED;
	mm_line(out,
		"%s%" PRIu64
		" is also an array of %zu members, %zu of them killed; for all of them: "
		"%s (see mem-model advise '%" PRIu64 "_*')",
		out == stderr ? "mem-model: " : "", id, array->runs.count, killed,
		mm_history_advice_option(advice).text, id);
}

static bool has_history(const struct mm_selection *selection, const void *script)
{
	struct mm_gathering gathering = { 0 };

	mm_gather_history(selection, script, &gathering);
	mm_runs_release(&gathering.runs);
	return gathering.has_ended;
}

static int fail_without_history(const struct request *request, const struct mm_runs *running)
{
	if (request->selection.id_count == 0 &&
	    mm_hint_at_other_clusters(&request->selection, "earlier runs", has_history,
				      request->path ? &request->script : NULL))
		return request->form == AS_OPTION ? EXIT_SUCCESS : EXIT_FAILURE;
	if (request->path && access(request->path, F_OK) < 0)
		return mm_complain(MM_EXIT_USAGE,
				   "'%.200s' is neither a script that exists nor a job id such as "
				   "123, 123_4 or 123_*",
				   request->path);
	if (request->form == AS_OPTION)
		return EXIT_SUCCESS;
	if (running->count > 0)
		return mm_complain(
			EXIT_FAILURE,
			"job %s is still running; mem-model report %s gives its peak so far",
			running->list->id.text, running->list->id.text);
	return mm_complain(EXIT_FAILURE,
			   "no finished job that matches has a record in %s; run it "
			   "once with --mem-model=observe%s",
			   request->selection.site.store.path,
			   request->path ? ", or try --name" : "");
}

/* A script that was edited to ask for more may have new work, which its history cannot show. */
static bool was_raised(const struct mm_script *script, const struct mm_runs *runs)
{
	for (const struct mm_past_job *job = runs->list; job < runs->list + runs->count; job++) {
		double units = script->form == MM_PER_NODE ? 1 : mm_units_per_node(job);
		uint64_t had_bytes = mm_max(mm_node_allowed_request_bytes(job), job->advice.bytes);

		if (script->changed_time <= job->start_time ||
		    (double)script->request_bytes * units <= 1.1 * (double)had_bytes)
			return false;
	}
	return true;
}

static bool mixes_clusters(const struct mm_runs *runs)
{
	for (size_t i = 1; i < runs->count; i++)
		if (strcmp(runs->list[i].cluster, runs->list[0].cluster) != 0)
			return true;
	return false;
}

/* With --json or --option they go to stderr, since a program reads stdout. */
static void print_cautions(const struct request *request, const struct mm_gathering *gathering,
			   const struct mm_history_advice *advice)
{
	FILE *out = request->form == AS_TEXT ? stdout : stderr;
	const char *start = out == stdout ? "  " : "mem-model: ";
	const struct mm_past_job *last = advice->last;

	/* Not if an earlier run, with a cold cache, has already measured those files. */
	if (last->unexplained_bytes > 0 &&
	    advice->file_bytes <= last->file_bytes + MM_MIN_HEADROOM_BYTES)
		mm_line(out, "%sjob %s read %s of cached files; " MM_ADD_FILES_NOTE, start,
			last->id.text, mm_size_human(last->unexplained_bytes).text);
	/* The text form has this among its reasons. */
	if (out != stdout && advice->set_by && advice->set_by->hit_fixed_limit)
		mm_line(out, "%s" MM_FIXED_LIMIT_NOTE, start, advice->set_by->id.text,
			advice->set_by->id.text);
	if (gathering->mixes_labels)
		mm_line(out,
			"%sthese runs have different history labels; for one, use --history LABEL",
			start);
	if (!request->selection.clusters.by_option && mixes_clusters(&gathering->runs))
		mm_line(out, "%sthese runs are from several clusters; for one, use -M CLUSTER",
			start);
	if (out == stdout && gathering->mixes_histories)
		puts("  these are runs of different scripts or folders; for one, use mem-model "
		     "advise SCRIPT");
	if (out == stdout && request->script.changed_time > last->start_time)
		puts("  the script has changed since its last run");
}

static struct mm_auto_request auto_request(const struct mm_selection *selection,
					   const struct mm_gathering *gathering)
{
	return mm_auto_request_after(&gathering->runs, !gathering->mixes_labels, &selection->site,
				     selection->conf->is_whole ? selection->conf : NULL);
}

static int print_advice(const struct request *request, const struct mm_gathering *gathering,
			const struct mm_history_advice *array)
{
	struct mm_history_advice advice = mm_advise_history(
		&gathering->runs, request->selection.id_count > 0 || gathering->mixes_labels);
	int failure = request->form == AS_OPTION ? EXIT_SUCCESS : EXIT_FAILURE;

	if (advice.unit_bytes == MM_UNKNOWN)
		return mm_complain(failure,
				   "no advice: job %s did not finish, and had no memory request",
				   advice.set_by->id.text);
	if (was_raised(&request->script, &gathering->runs))
		return mm_complain(failure, "no advice: the script now asks for more memory than "
					    "its runs had; run it once as it is");
	/* sbatch refuses two forms at once. */
	if (request->script.has_form && request->script.form != advice.form) {
		if (request->script.form != MM_PER_NODE)
			return mm_complain(failure,
					   "no advice: the script now asks for memory in another "
					   "form than its last run did; run it once as it is");
		advice.form = MM_PER_NODE;
		advice.unit_bytes = advice.bytes;
	}
	if (request->form == AS_OPTION) {
		puts(mm_history_advice_option(&advice).text);
	} else if (request->form == AS_JSON) {
		mm_write_advice(gathering->name, &gathering->runs, &advice, array,
				auto_request(&request->selection, gathering), stdout);
	} else {
		mm_report_advice(gathering->name, &gathering->runs, &advice, stdout);
	}
	print_cautions(request, gathering, &advice);
	return EXIT_SUCCESS;
}

static int advise(struct request *request)
{
	struct mm_selection *selection = &request->selection;
	struct mm_gathering gathering = { 0 };
	struct mm_gathering array = { 0 };
	struct mm_history_advice of_array;
	bool has_array;
	int status;

	if (selection->id_count == 0 && selection->user_count == 0)
		selection->uid = getuid();
	status = selection->id_count > 0 ?
			 mm_gather_listed(selection, &gathering) :
			 mm_gather_history(selection, request->path ? &request->script : NULL,
					   &gathering);
	if (status == EXIT_SUCCESS && !gathering.has_ended)
		mm_gather_remembered(selection, request->path ? &request->script : NULL,
				     &gathering);
	mm_gather_array_of_bare_id(selection, &array);
	has_array = array.has_ended && (array.runs.count > 1 || !gathering.has_ended) &&
		    !mixes_clusters(&array.runs);
	if (has_array)
		of_array = mm_advise_history(&array.runs, true);
	has_array = has_array && of_array.unit_bytes != MM_UNKNOWN;
	if (gathering.names_step)
		status = mm_complain(MM_EXIT_USAGE, "advice is for whole jobs; leave out the step");
	else if (status == EXIT_SUCCESS && !gathering.has_ended)
		status = fail_without_history(request, &gathering.runs);
	else if (status == EXIT_SUCCESS)
		status = print_advice(request, &gathering, has_array ? &of_array : NULL);
	if (has_array && !gathering.names_step)
		print_array_advice(&array, &of_array,
				   request->form == AS_TEXT && status == EXIT_SUCCESS ? stdout :
											stderr);
	mm_runs_release(&gathering.runs);
	mm_runs_release(&array.runs);
	return status;
}

int mm_verb_advise(int argc, char **argv)
{
	static const struct option options[] = {
		MM_SELECTION_OPTIONS,
		{ "json", no_argument, NULL, AS_JSON },
		{ "option", no_argument, NULL, AS_OPTION },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct request request = { .selection = mm_selection_start() };
	int status = EXIT_SUCCESS;
	int option;

	while (status == EXIT_SUCCESS &&
	       (option = getopt_long(argc, argv, ":h" MM_SELECTION_LETTERS, options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (option != AS_JSON && option != AS_OPTION)
			status = mm_selection_option(&request.selection, option, argv);
		else if (request.form != AS_TEXT && request.form != (enum form)option)
			status = mm_complain(MM_EXIT_USAGE, "give only one of --json and --option");
		else
			request.form = (enum form)option;
	}
	if (request.selection.id_count == 0 && optind == argc - 1 && *argv[optind] &&
	    !mm_is_id_list(argv[optind]))
		request.path = argv[optind++];
	if (request.path)
		mm_script_read(request.path, &request.script);
	if (status == EXIT_SUCCESS)
		status = mm_selection_ids(&request.selection, argc, argv);
	if (status == EXIT_SUCCESS)
		status = mm_selection_open(&request.selection);
	if (status == EXIT_SUCCESS)
		status = advise(&request);
	mm_clusters_release(&request.selection.clusters);
	return status;
}
