/* Slurm's commands, and our helper. The child that would exec one plays it, so none can run. */
#include "helper.h"
#include "turns.h"
#include "wrap.h"

#include "base/text.h"
#include "base/units.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_WORDS 32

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

static int run(char *const argv[])
{
	char line[2048] = "";

	if (strcmp(argv[0], "mem-model-slurmctld") == 0)
		return fake_helper(argv);
	for (char *const *word = argv; *word; word++)
		MM_APPEND(line, "%s%s", *line ? " " : "", *word);
	if (!fake_call_reaches_slurm(line)) {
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
