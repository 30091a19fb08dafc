#include "cli/complain.h"
#include "cli/verbs.h"
#include "core/text.h"
#include "core/units.h"
#include "core/vocabulary.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum verb { REPORT, WATCH, ADVISE, COLLECT, METRICS, DOCTOR, RUN, SIZE, HELP };

static const char *const verb_words[] = {
	[REPORT] = "report", [WATCH] = "watch",	    [METRICS] = "metrics",
	[ADVISE] = "advise", [COLLECT] = "collect", [DOCTOR] = "doctor",
	[RUN] = "run",	     [SIZE] = "size",	    [HELP] = "help"
};
static const struct mm_vocabulary verbs = { "verb", verb_words, MM_COUNT(verb_words) };

static int print_usage(FILE *out, int status)
{
	fputs("usage: " MM_REPORT_USAGE "\n"
	      "       " MM_WATCH_USAGE "\n"
	      "       " MM_ADVISE_USAGE "\n"
	      "       " MM_COLLECT_USAGE "\n"
	      "       " MM_METRICS_USAGE "\n"
	      "       " MM_DOCTOR_USAGE "\n"
	      "       " MM_RUN_USAGE "\n"
	      "       " MM_SIZE_USAGE "\n"
	      "       mem-model --version\n\n"
	      "Shows how much memory a job that ran with --mem-model really needed, and what "
	      "to\nask for next time. Each verb has its own --help.\n",
	      out);
	return status;
}

static int dispatch(int argc, char **argv)
{
	struct mm_error error;

	if (argc < 2)
		return print_usage(stderr, MM_EXIT_USAGE);
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
		return print_usage(stdout, EXIT_SUCCESS);
	if (strcmp(argv[1], "--version") == 0) {
		puts("mem-model " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	switch (mm_vocabulary_find(&verbs, argv[1], &error)) {
	case REPORT:
		return mm_verb_report(argc - 1, argv + 1);
	case WATCH:
		return mm_verb_watch(argc - 1, argv + 1);
	case ADVISE:
		return mm_verb_advise(argc - 1, argv + 1);
	case COLLECT:
		return mm_verb_collect(argc - 1, argv + 1);
	case METRICS:
		return mm_verb_metrics(argc - 1, argv + 1);
	case DOCTOR:
		return mm_verb_doctor(argc - 1, argv + 1);
	case RUN:
		return mm_verb_run(argc - 1, argv + 1);
	case SIZE:
		return mm_verb_size(argc - 1, argv + 1);
	case HELP:
		return print_usage(stdout, EXIT_SUCCESS);
	default:
		return mm_complain(MM_EXIT_USAGE, "%s", error.text);
	}
}

int main(int argc, char **argv)
{
	int status;

	/* For the width of names in a table. */
	setlocale(LC_CTYPE, "");
	status = dispatch(argc, argv);
	if (fflush(stdout) != 0 || ferror(stdout))
		return mm_complain(EXIT_FAILURE, "cannot write the output");
	return status == EXIT_SUCCESS && mm_reading_has_failed() ? EXIT_FAILURE : status;
}
