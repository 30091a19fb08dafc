#include "report/watch.h"
#include "cli/complain.h"
#include "cli/verbs.h"
#include "cli/watched-jobs.h"
#include "clock.h"
#include "record/totals.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* A live file is up to a second old when it is read. */
#define REFRESH_MS 1500
#define SLURM_INTERVAL_MS 30000

static const char help[] =
	"usage: " MM_WATCH_USAGE "\n\n"
	"Shows how much memory your running jobs need now, and which commands use it, until they "
	"end.\nRedraws on a terminal, and appends lines to a pipe. On a job's own node the figures "
	"are live;\nelsewhere they are from its last save, and their age is shown.\n\n"
	"      --once             show them once, and exit\n"
	"      --json             one JSON object per line, for each job\n"
	"  -j, --jobs JOBID,...   these jobs, as without the option\n"
	"  -u, --user USER,...    for root: only these users'\n"
	"      --me               for root: only its own\n"
	"      --store FOLDER     read records there, and not in the site's folder\n";

struct watch {
	struct mm_selection selection;
	struct mm_watched_jobs jobs;
	bool is_once;
	bool is_json;
	bool redraws;
	bool has_shown_job;
	bool has_idle_array;
	uint64_t next_query_ms;
};

struct tally {
	size_t shown;
	size_t running;
};

static struct tally tally_of(const struct mm_watched_jobs *jobs)
{
	struct tally tally = { 0 };

	for (size_t i = 0; i < jobs->count; i++) {
		const struct mm_job_record *job = mm_watched_attempt(&jobs->list[i]);

		tally.shown += job != NULL;
		tally.running += job ? job->end_time == MM_UNKNOWN :
				       mm_watched_read_has_failed(&jobs->list[i]);
	}
	return tally;
}

static void print_jobs(const struct watch *watch, bool with_chart, FILE *out)
{
	uint64_t now_time = (uint64_t)time(NULL);

	for (const struct mm_watched_job *each = watch->jobs.list;
	     each < watch->jobs.list + watch->jobs.count; each++) {
		struct mm_job_record *job = mm_watched_attempt(each);
		bool appends = !watch->is_once && !watch->redraws;

		/* A log says once that a job has ended. */
		if (!job || (appends && watch->has_shown_job && job->end_time != MM_UNKNOWN &&
			     !each->was_running))
			continue;
		if (watch->is_json) {
			mm_job_write_watch(job, now_time, out);
		} else if (appends) {
			mm_report_watch_line(job, now_time, out);
		} else {
			if (with_chart)
				mm_store_load_traces(job);
			mm_report_watch(job, now_time, with_chart, out);
		}
	}
}

/* Overwrites the screen line by line, which does not flicker. Long lines are cut, not wrapped. */
static void redraw(const struct watch *watch, bool with_chart)
{
	struct winsize window = { 0 };
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	const char *rest;

	if (!out)
		return;
	print_jobs(watch, with_chart, out);
	fclose(out);
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	fputs(watch->has_shown_job ? "\033[H\033[?7l" : "\033[H\033[2J\033[?7l", stdout);
	rest = text;
	for (int row = 2; *rest && (window.ws_row == 0 || row < window.ws_row); row++) {
		printf("\033[K%.*s\n", (int)strcspn(rest, "\n"), rest);
		rest += strcspn(rest, "\n") + 1;
	}
	printf("\033[J\033[?7h%s", *rest ? "(more with --once)\n" : "");
	free(text);
}

/* Called while no job runs. */
static bool should_wait(struct watch *watch)
{
	bool was_waiting = watch->next_query_ms > 0;

	if (watch->selection.id_count == 0 || watch->selection.is_archive)
		return false;
	watch->jobs.next_search_ms = mm_min(watch->jobs.next_search_ms, mm_now_ms() + REFRESH_MS);
	if (mm_now_ms() < watch->next_query_ms)
		return true;
	watch->next_query_ms = mm_now_ms() + SLURM_INTERVAL_MS;
	/* A job that runs and was never shown has yet to save its figures. */
	if (!mm_watched_job_is_queued(&watch->selection,
				      watch->has_shown_job ? "PD,CF" : "PD,CF,R"))
		return false;
	if (!was_waiting)
		mm_complain(0, "waiting for the job's figures; none will come unless it was "
			       "submitted with --mem-model");
	return true;
}

static int report_no_job(const struct mm_selection *selection)
{
	if (selection->id_count == 0)
		return mm_complain(EXIT_SUCCESS, "you have no running job that uses --mem-model; "
						 "to wait for a queued one, give its id");
	return mm_complain(EXIT_FAILURE,
			   "no figures for job %.64s%s on this node or in %s; it must be yours, "
			   "have started, and use --mem-model",
			   selection->ids[0], selection->id_count > 1 ? " or the others" : "",
			   selection->site.store.path);
}

/* Returns whether it printed anything. */
static bool explain_unshown_ids(struct watch *watch, bool shows_others)
{
	const struct mm_selection *selection = &watch->selection;
	bool has_unknown_id = false;

	for (size_t i = 0; i < selection->id_count; i++) {
		const char *id = selection->ids[i];
		enum mm_id_status status = mm_watched_status_of(&watch->jobs, id);
		int length = (int)strcspn(id, "_.");

		if (status == MM_ID_IDLE_ARRAY) {
			watch->has_idle_array = true;
			mm_complain(0,
				    "array %.*s has no running member; see mem-model "
				    "report '%.*s_*'",
				    strchr(id, '[') ? (int)strlen(id) : length, id, length, id);
		} else if (status == MM_ID_UNKNOWN && shows_others) {
			has_unknown_id = true;
			mm_complain(0, "no figures for job %s so far", id);
		}
	}
	return has_unknown_id || watch->has_idle_array;
}

static int run(struct watch *watch)
{
	for (bool is_first = true;; is_first = false) {
		uint64_t began_ms = mm_now_ms();
		uint64_t reading_ms;
		struct tally tally;

		mm_watched_jobs_refresh(&watch->jobs);
		reading_ms = mm_now_ms() - began_ms;
		/* Otherwise the next refresh tries again. */
		if (watch->is_once && *watch->jobs.error.text)
			mm_complain_of_reading(&watch->jobs.error);
		mm_watched_jobs_mark_lost(&watch->jobs);
		tally = tally_of(&watch->jobs);
		/* Leave time to read it before the screen is cleared. */
		if (is_first && explain_unshown_ids(watch, tally.shown > 0) && tally.shown > 0 &&
		    watch->redraws) {
			poll(NULL, 0, 2 * REFRESH_MS);
			continue;
		}
		if (tally.shown > 0 && watch->redraws)
			redraw(watch, tally.shown == 1);
		else
			print_jobs(watch, tally.shown == 1, stdout);
		watch->has_shown_job |= tally.shown > 0;
		if (tally.running > 0)
			watch->next_query_ms = 0;
		if (fflush(stdout) != 0 || watch->is_once ||
		    (tally.running == 0 && !should_wait(watch)))
			return watch->has_shown_job || watch->has_idle_array ||
					       watch->jobs.has_lost_job ?
				       EXIT_SUCCESS :
				       report_no_job(&watch->selection);
		/* A job of many nodes is read more rarely, to spare the file server. */
		poll(NULL, 0, (int)mm_max(REFRESH_MS, tally.running ? 4 * reading_ms : 0));
	}
}

int mm_verb_watch(int argc, char **argv)
{
	static const struct option options[] = {
		MM_ID_AND_USER_OPTIONS,
		{ "once", no_argument, NULL, '1' },
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct watch watch = { .selection = mm_selection_start() };
	const char *terminal = getenv("TERM");
	int status = EXIT_SUCCESS;
	int option;

	while (status == EXIT_SUCCESS &&
	       (option = getopt_long(argc, argv, ":h" MM_ID_AND_USER_LETTERS, options, NULL)) !=
		       -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		watch.is_once |= option == '1';
		watch.is_json |= option == 'J';
		if (option != '1' && option != 'J')
			status = mm_selection_option(&watch.selection, option, argv);
	}
	if (status == EXIT_SUCCESS)
		status = mm_selection_ids(&watch.selection, argc, argv);
	if (status == EXIT_SUCCESS)
		status = mm_selection_open(&watch.selection);
	if (status == EXIT_SUCCESS && geteuid() != 0 && watch.selection.user_count > 0 &&
	    watch.selection.uid != getuid())
		status = mm_complain(EXIT_FAILURE, "only root may watch another user's jobs");
	if (geteuid() != 0)
		watch.selection.uid = getuid();
	watch.redraws = !watch.is_once && !watch.is_json && isatty(STDOUT_FILENO) &&
			!(terminal && strcmp(terminal, "dumb") == 0);
	watch.jobs.selection = &watch.selection;
	if (status == EXIT_SUCCESS)
		status = run(&watch);
	mm_watched_jobs_release(&watch.jobs);
	mm_clusters_release(&watch.selection.clusters);
	return status;
}
