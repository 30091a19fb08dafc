/* Slurm's commands. The child that would exec one plays it instead, so no real one can run. */
#include "turns.h"
#include "wrap.h"

#include "core/text.h"
#include "core/units.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_WORDS 32

WRAP(execl);
WRAP(execvp);

/* The word after the option, or NULL. */
static const char *option_value(char *const argv[], const char *option)
{
	for (; *argv; argv++)
		if (strcmp(*argv, option) == 0)
			return argv[1];
	return NULL;
}

static bool has_word(char *const argv[], const char *word)
{
	while (*argv && strcmp(*argv, word) != 0)
		argv++;
	return *argv != NULL;
}

static void print_column(const char *name)
{
	const struct slurm *slurm = &shared->slurm;
	const struct {
		const char *name;
		uint64_t value;
	} numbers[] = { { "JobID", JOB_ID },
			{ "ArrayJobID", JOB_ID },
			{ "UserId", getuid() },
			{ "StartTime", FIRST_TIME },
			{ "NumNodes", slurm->node_count },
			{ "RestartCnt", slurm->restart_count } };
	const char *const texts[][2] = { { "State", slurm->job_state },
					 { "Reason", slurm->reason },
					 { "admin_comment", slurm->comment },
					 { "Name", "analysis" },
					 { "Account", "lab" },
					 { "Partition", "main" },
					 { "Command", "/home/alice/analysis.sh" },
					 { "WorkDir", "/home/alice" } };
	char value[256] = "N/A";

	for (size_t i = 0; i < MM_COUNT(numbers); i++)
		if (strcmp(name, numbers[i].name) == 0)
			MM_FORMAT(value, "%" PRIu64, numbers[i].value);
	for (size_t i = 0; i < MM_COUNT(texts); i++)
		if (strcmp(name, texts[i][0]) == 0)
			MM_COPY(value, texts[i][1]);
	if (strcmp(name, "NodeList") == 0)
		MM_FORMAT(value, "n[1-%" PRIu64 "]", slurm->node_count);
	fputs(value, stdout);
}

static void squeue(char *const argv[])
{
	const char *format = option_value(argv, "--Format");
	char columns[2048];
	char *rest = columns;

	if (has_word(argv, "--steps"))
		printf("%d.0\n%d.batch\n%d.extern\n", JOB_ID, JOB_ID, JOB_ID);
	if (!format ||
	    (has_word(argv, "--states=running") && strcmp(shared->slurm.job_state, "RUNNING") != 0))
		return;
	MM_COPY(columns, format);
	while (rest) {
		char *suffix = strsep(&rest, ",");

		print_column(strsep(&suffix, ":"));
		fputs(suffix ? suffix : "", stdout);
	}
	putchar('\n');
}

/* From a word such as AdminComment=TEXT. */
static void take_comment(char *const argv[], char *comment, size_t size)
{
	for (; *argv; argv++)
		if (strstr(*argv, "Comment="))
			mm_format(comment, size, "%s", strchr(*argv, '=') + 1);
}

static void scontrol(char *const argv[])
{
	struct slurm *slurm = &shared->slurm;

	if (has_word(argv, "show"))
		printf("JobId=%d\n%s", JOB_ID, slurm->is_cron_job ? "   CronJob=Yes\n" : "");
	take_comment(argv, slurm->comment, sizeof(slurm->comment));
}

static void sacct(char *const argv[])
{
	const struct slurm *slurm = &shared->slurm;
	const char *bar = option_value(argv, "--delimiter");

	printf("%d%s%d%s%u%s%d%s%s%s%s%s\n", JOB_ID, bar, JOB_ID, bar, getuid(), bar, FIRST_TIME,
	       bar, shared->now_ms < slurm->end_stored_ms ? "RUNNING" : slurm->job_state, bar,
	       slurm->stored_comment, bar);
}

static int run(char *const argv[])
{
	struct slurm *slurm = &shared->slurm;
	char line[2048] = "";

	for (char *const *word = argv; *word; word++)
		MM_APPEND(line, "%s%s", *line ? " " : "", *word);
	shared_log(this_process->node, "%s", line);
	if (fnmatch(slurm->slow, line, 0) == 0)
		poll(NULL, 0, (int)slurm->delay_ms);
	if (fnmatch(slurm->failing, line, 0) == 0) {
		printf("%s: error: Connection refused\n", argv[0]);
		return EXIT_FAILURE;
	}
	if (fnmatch("squeue *", line, 0) == 0)
		squeue(argv);
	else if (fnmatch("scontrol *", line, 0) == 0)
		scontrol(argv);
	else if (fnmatch("sacct *", line, 0) == 0)
		sacct(argv);
	else if (fnmatch("sacctmgr *", line, 0) == 0)
		take_comment(argv, slurm->stored_comment, sizeof(slurm->stored_comment));
	else if (fnmatch("scancel *", line, 0) != 0)
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

int fake_execvp(const char *program, char *const argv[])
{
	int status = run(argv);

	(void)program;
	fflush(stdout);
	_exit(status);
}

int fake_execl(const char *program, const char *first, ...)
{
	char *argv[MAX_WORDS + 1] = { (char *)first };
	va_list rest;

	va_start(rest, first);
	for (size_t i = 1; i < MAX_WORDS && argv[i - 1]; i++)
		argv[i] = va_arg(rest, char *);
	va_end(rest);
	return fake_execvp(program, argv);
}
