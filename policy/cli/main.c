#include "base/text.h"
#include "base/units.h"
#include "base/vocabulary.h"
#include "cli/complain.h"
#include "cli/verbs.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static int print_help(int argc, char **argv);

static const struct verb {
	const char *word;
	int (*run)(int argc, char **argv);
	const char *usage;
} verbs[] = {
	{ "report", mm_verb_report, MM_REPORT_USAGE },
	{ "watch", mm_verb_watch, MM_WATCH_USAGE },
	{ "advise", mm_verb_advise, MM_ADVISE_USAGE },
	{ "collect", mm_verb_collect, MM_COLLECT_USAGE },
	{ "metrics", mm_verb_metrics, MM_METRICS_USAGE },
	{ "doctor", mm_verb_doctor, MM_DOCTOR_USAGE },
	{ "run", mm_verb_run, MM_RUN_USAGE },
	{ "size", mm_verb_size, MM_SIZE_USAGE },
	{ "help", print_help, "mem-model --version" },
};

static int print_usage(FILE *out, int status)
{
	for (size_t i = 0; i < MM_COUNT(verbs); i++)
		fprintf(out, "%s %s\n", i == 0 ? "usage:" : "      ", verbs[i].usage);
	fputs("\nShows how much memory a job that ran with --mem-model really needed, and what "
	      "to\nask for next time. Each verb has its own --help.\n",
	      out);
	return status;
}

static int print_help(int argc, char **argv)
{
	(void)argc, (void)argv;
	return print_usage(stdout, EXIT_SUCCESS);
}

static int dispatch(int argc, char **argv)
{
	const char *words[MM_COUNT(verbs)];
	struct mm_error error;
	int found;

	if (argc < 2)
		return print_usage(stderr, MM_EXIT_USAGE);
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
		return print_usage(stdout, EXIT_SUCCESS);
	if (strcmp(argv[1], "--version") == 0) {
		puts("mem-model " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < MM_COUNT(verbs); i++)
		words[i] = verbs[i].word;
	found = mm_vocabulary_find(&(struct mm_vocabulary){ "verb", words, MM_COUNT(words) },
				   argv[1], &error);
	return found < 0 ? mm_complain(MM_EXIT_USAGE, "%s", error.text) :
			   verbs[found].run(argc - 1, argv + 1);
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
