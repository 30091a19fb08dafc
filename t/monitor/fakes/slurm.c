/* Slurm's commands, and our helper. The child that would exec one plays it, so none can run. */
#include "turns.h"
#include "wrap.h"

#include "core/text.h"
#include "core/units.h"
#include "slurm/columns.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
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

static void take_comment(const char *line, char *comment, size_t size)
{
	const char *value = strstr(line, "Comment=") + strlen("Comment=");

	mm_format(comment, size, "%.*s", (int)strcspn(value, " "), value);
}

/* Every job that is asked about is like the test's own. */
static void sacct(char *const argv[])
{
	const struct slurm *slurm = &shared->slurm;
	const char *bar = option_value(argv, "--delimiter");
	char *ids = (char *)option_value(argv, "--jobs");

	for (const char *id; (id = strsep(&ids, ","));) {
		uint64_t number = strtoull(id, NULL, 10);

		printf("%s%s%s%s%u%s%d%s%s%s%s%s\n", id, bar, id, bar, getuid(), bar, FIRST_TIME,
		       bar, shared->now_ms < slurm->end_stored_ms ? "RUNNING" : slurm->job_state,
		       bar,
		       number == JOB_ID ? slurm->stored_comment :
					  slurm->other_comments[number % MAX_OTHER_JOBS],
		       bar);
	}
}

static void sacctmgr(void)
{
	struct slurm *slurm = &shared->slurm;
	char line[1024];

	while (fgets(line, sizeof(line), stdin) && strstr(line, "JobID=")) {
		uint64_t number = strtoull(strstr(line, "JobID=") + strlen("JobID="), NULL, 10);

		shared_log(this_process->node, "%s", mm_trim(line));
		take_comment(line,
			     number == JOB_ID ? slurm->stored_comment :
						slurm->other_comments[number % MAX_OTHER_JOBS],
			     sizeof(slurm->stored_comment));
	}
}

/* Log the call, and be as slow or as broken as the test wants. */
static bool reaches_slurm(const char *line)
{
	const struct slurm *slurm = &shared->slurm;

	shared_log(this_process->node, "%s", line);
	if (fnmatch(slurm->slow, line, 0) == 0)
		poll(NULL, 0, (int)slurm->delay_ms);
	return fnmatch(slurm->failing, line, 0) != 0;
}

static void print_job(void)
{
	const struct slurm *slurm = &shared->slurm;
	char columns[MM_COLUMNS][256] = { [MM_COLUMN_PARTITION] = "main",
					  [MM_COLUMN_ACCOUNT] = "lab",
					  [MM_COLUMN_NAME] = "analysis",
					  [MM_COLUMN_COMMAND] = "/home/alice/analysis.sh",
					  [MM_COLUMN_DIRECTORY] = "/home/alice" };

	MM_FORMAT(columns[MM_COLUMN_UID], "%u", getuid());
	MM_FORMAT(columns[MM_COLUMN_NODE_COUNT], "%" PRIu64, slurm->node_count);
	MM_FORMAT(columns[MM_COLUMN_START], "%d", FIRST_TIME);
	MM_FORMAT(columns[MM_COLUMN_RESTARTS], "%" PRIu64, slurm->restart_count);
	MM_COPY(columns[MM_COLUMN_STATE], slurm->job_state);
	MM_FORMAT(columns[MM_COLUMN_IS_CRON_JOB], "%d", slurm->is_cron_job);
	MM_FORMAT(columns[MM_COLUMN_NODE_LIST], "n[1-%" PRIu64 "]", slurm->node_count);
	MM_COPY(columns[MM_COLUMN_ADMIN_COMMENT], slurm->comment);
	for (size_t i = 0; i < MM_COLUMNS; i++)
		printf("%s%c", columns[i], '\0');
	fflush(stdout);
}

static int helper(void)
{
	struct slurm *slurm = &shared->slurm;
	char comment[sizeof(slurm->comment)] = "";

	if (!reaches_slurm("slurmctld load"))
		return EXIT_FAILURE;
	print_job();
	shutdown(STDIN_FILENO, SHUT_WR);
	poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
	if (recv(STDIN_FILENO, comment, sizeof(comment) - 1, 0) <= 0)
		return EXIT_SUCCESS;
	if (!reaches_slurm("slurmctld update") || strcmp(slurm->job_state, "RUNNING") != 0)
		return EXIT_FAILURE;
	MM_COPY(slurm->comment, comment);
	return EXIT_SUCCESS;
}

static int run(char *const argv[])
{
	char line[2048] = "";

	if (strcmp(argv[0], "mem-model-slurmctld") == 0)
		return helper();
	for (char *const *word = argv; *word; word++)
		MM_APPEND(line, "%s%s", *line ? " " : "", *word);
	if (!reaches_slurm(line)) {
		printf("%s: error: Connection refused\n", argv[0]);
		return EXIT_FAILURE;
	}
	if (fnmatch("squeue *--steps*", line, 0) == 0)
		printf("%d.0\n%d.batch\n%d.extern\n", JOB_ID, JOB_ID, JOB_ID);
	else if (fnmatch("sacct *", line, 0) == 0)
		sacct(argv);
	else if (fnmatch("sacctmgr *", line, 0) == 0)
		sacctmgr();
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
	for (size_t i = 1; i < MAX_WORDS; i++)
		if (!(argv[i] = va_arg(rest, char *)))
			break;
	va_end(rest);
	return fake_execvp(program, argv);
}
