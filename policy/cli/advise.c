#include "cli/selection.h"
#include "cli/verbs.h"
#include "report/forecast.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"usage: " MM_ADVISE_USAGE "\n\n"
	"Gives the --mem for the next run, from up to 50 earlier ones: your jobs of that name, or\n"
	"the jobs that you list. With neither, it takes the name of your last job.\n\n"
	"  --json  one JSON object, with advice_mem_bytes\n\n"
	"--user, --account, --since, --until and --store are as for mem-model report.\n";

struct gathering {
	struct mm_history history;
	bool by_name;
	bool names_step;
};

static bool gather(struct mm_job_record *job, const char *step, void *data)
{
	struct gathering *gathering = data;
	struct mm_history *history = &gathering->history;

	gathering->names_step = *step;
	if (!gathering->by_name || history->count == 0 ||
	    strcmp(job->facts.job_name, history->name) == 0)
		mm_history_add(history, job);
	return !gathering->names_step && (!gathering->by_name || history->count < MM_MOST_RUNS);
}

static int advise(struct mm_selection *selection, bool as_json)
{
	struct gathering gathering = { .by_name = selection->id_count == 0 };
	int status;

	if (gathering.by_name)
		selection->uid = mm_known_or(selection->uid, getuid());
	selection->newest_first = true;
	status = mm_select(selection, gather, &gathering);
	if (gathering.names_step)
		return mm_complain(MM_EXIT_USAGE, "advice is for whole jobs; leave out the step");
	if (status != EXIT_SUCCESS)
		return status;
	if (gathering.history.count == 0)
		return mm_complain(EXIT_FAILURE,
				   "no such job of yours, or of --user, has ended with a record in "
				   "%s; run it once with --mem-model=observe",
				   selection->site.store.path);
	(as_json ? mm_write_forecast : mm_report_forecast)(&gathering.history, stdout);
	return EXIT_SUCCESS;
}

int mm_verb_advise(int argc, char **argv)
{
	static const struct option options[] = {
		MM_SELECTION_OPTIONS,
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct mm_selection selection = mm_selection_start();
	int status = EXIT_SUCCESS;
	bool as_json = false;
	int option;

	while (status == EXIT_SUCCESS &&
	       (option = getopt_long(argc, argv, ":h" MM_SELECTION_LETTERS, options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (option == 'J')
			as_json = true;
		else
			status = mm_selection_option(&selection, option, argv);
	}
	if (status == EXIT_SUCCESS)
		status = mm_selection_ids(&selection, argc, argv);
	return status == EXIT_SUCCESS ? advise(&selection, as_json) : status;
}
