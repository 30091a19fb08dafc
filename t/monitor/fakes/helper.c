/* mem-model-slurmctld, with a slurmctld that has the test's job and perhaps its array's others. */
#include "helper.h"

#include "turns.h"

#include "base/text.h"
#include "base/units.h"
#include "slurm/columns.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SET(column, number) MM_FORMAT(columns[MM_COLUMN_##column], "%" PRIu64, (uint64_t)(number))

bool fake_call_reaches_slurm(const char *line)
{
	struct slurm *slurm = &shared->slurm;

	if (slurm->calls_until_outage > 0 && --slurm->calls_until_outage == 0)
		slurm->down_until_ms = shared->now_ms + slurm->outage_ms;
	shared_log(this_process->node, "%s", line);
	if (fnmatch(slurm->slow, line, 0) == 0)
		poll(NULL, 0, (int)slurm->delay_ms);
	return shared->now_ms >= slurm->down_until_ms && fnmatch(slurm->failing, line, 0) != 0;
}

static void print_job(const struct slurm *slurm, const struct member *member)
{
	char columns[MM_COLUMNS][256] = { [MM_COLUMN_PARTITION] = "main",
					  [MM_COLUMN_ACCOUNT] = "lab",
					  [MM_COLUMN_NAME] = "analysis",
					  [MM_COLUMN_COMMAND] = "/home/alice/analysis.sh",
					  [MM_COLUMN_DIRECTORY] = "/home/alice" };
	uint64_t mib = member ? member->memory_mib : slurm->memory_mib;
	bool is_stranded = mib > slurm->startable_mib || mib < slurm->least_startable_mib;

	if (*slurm->partitions)
		MM_FORMAT(columns[MM_COLUMN_PARTITION], "%.*s",
			  (int)strcspn(slurm->partitions,
				       strcmp(slurm->job_state, "PENDING") ? "," : ""),
			  slurm->partitions);
	SET(IS_ON_SIBLING, slurm->is_on_sibling);
	SET(UID, getuid());
	SET(JOB_ID, member ? member->job_id : JOB_ID);
	SET(NODE_COUNT, slurm->node_count);
	SET(START, FIRST_TIME);
	SET(END, FIRST_TIME + slurm->time_limit_seconds);
	SET(RESTARTS, member ? member->restart_count : slurm->restart_count);
	SET(IS_CRON_JOB, slurm->is_cron_job);
	SET(IS_PREEMPTED, slurm->is_preempted);
	SET(ENDS_AS_PREEMPTED, slurm->ends_as_preempted);
	SET(IS_BATCH, 1);
	SET(IS_MEMORY_TYPED, 1);
	SET(IS_PER_CPU, slurm->is_per_cpu);
	SET(IS_EXCLUSIVE, slurm->is_exclusive);
	SET(HAS_DEADLINE, slurm->has_deadline);
	SET(MAY_REQUEUE, !slurm->forbids_requeue);
	SET(IS_COMPLETING, !member && shared->now_ms < slurm->completing_until_ms);
	SET(WAIT, is_stranded ? MM_WAIT_FOR_EVER : MM_WAIT_FOR_TURN);
	SET(MEMORY_MIB, mib);
	SET(REQUESTED_CPUS, 1 + slurm->added_cpus);
	if (slurm->array_job_id > 0) {
		SET(ARRAY_JOB, slurm->array_job_id);
		SET(ARRAY_TASK, member ? member->job_id : 1);
	}
	MM_COPY(columns[MM_COLUMN_STATE], member ? member->state : slurm->job_state);
	MM_COPY(columns[MM_COLUMN_QUEUED_TASKS], member ? member->tasks : "");
	MM_FORMAT(columns[MM_COLUMN_NODE_LIST], "n[1-%" PRIu64 "]", slurm->node_count);
	MM_COPY(columns[MM_COLUMN_ADMIN_COMMENT], member ? member->comment : slurm->comment);
	MM_COPY(columns[MM_COLUMN_COMMENT], slurm->user_comment);
	MM_COPY(columns[MM_COLUMN_STDOUT], slurm->output_pattern);
	for (size_t i = 0; i < MM_COLUMNS; i++)
		printf("%s%c", columns[i], '\0');
	fwrite(MM_END_OF_JOB, sizeof(MM_END_OF_JOB), 1, stdout);
	fflush(stdout);
}

static int describe_then_comment(struct slurm *slurm)
{
	char comment[sizeof(slurm->comment)] = "";

	if (!fake_call_reaches_slurm("slurmctld load"))
		return EXIT_FAILURE;
	print_job(slurm, NULL);
	shutdown(STDIN_FILENO, SHUT_WR);
	poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
	if (recv(STDIN_FILENO, comment, sizeof(comment) - 1, 0) <= 0)
		return EXIT_SUCCESS;
	if (!fake_call_reaches_slurm("slurmctld update") ||
	    strcmp(slurm->job_state, "RUNNING") != 0)
		return EXIT_FAILURE;
	MM_COPY(slurm->comment, comment);
	return EXIT_SUCCESS;
}

static bool is_in(const struct slurm *slurm, const char *state)
{
	return strcmp(slurm->job_state, state) == 0;
}

static void update_members(struct slurm *slurm, char *const argv[])
{
	for (struct member *member = slurm->members; member->job_id; member++) {
		char tasks[32];

		MM_FORMAT(tasks, "%.*s", (int)strcspn(member->tasks, "%"), member->tasks);
		if (!*tasks)
			MM_FORMAT(tasks, "%" PRIu64, member->job_id);
		if (!strstr(strchr(argv[2], '['), tasks))
			continue;
		if (strcmp(argv[3], slurm->is_per_cpu ? "mem-per-cpu" : "mem") == 0)
			member->memory_mib = strtoull(argv[4], NULL, 10);
		else
			MM_COPY(member->comment, argv[4]);
	}
}

static bool update(struct slurm *slurm, char *const argv[])
{
	bool is_memory = strcmp(argv[3], "mem") == 0;

	if (strchr(argv[2], '[')) {
		update_members(slurm, argv);
	} else if (!is_in(slurm, "PENDING") && (is_memory || !is_in(slurm, "RUNNING"))) {
		return false;
	} else if (is_memory) {
		slurm->memory_mib = strtoull(argv[4], NULL, 10);
		slurm->added_cpus = slurm->adds_cpus && strcmp(argv[5], "cpus-per-task") != 0;
	} else if (strcmp(argv[3], "partition") == 0) {
		MM_COPY(slurm->partitions, argv[4]);
	} else if (!slurm->drops_comments) {
		mm_format(*argv[3] == 'a' ? slurm->comment : slurm->user_comment,
			  sizeof(slurm->comment), "%s", argv[4]);
	}
	return true;
}

static void requeue(struct slurm *slurm, const char *when)
{
	if (is_in(slurm, "PENDING") || (!is_in(slurm, "RUNNING") && strcmp(when, "any") != 0))
		return;
	slurm->completing_until_ms = is_in(slurm, "") ? 0 : NEVER;
	MM_COPY(slurm->job_state, "PENDING");
	slurm->restart_count++;
}

static bool run_verb(struct slurm *slurm, char *const argv[])
{
	if (strcmp(argv[1], "update") == 0)
		return update(slurm, argv);
	if (strcmp(argv[1], "requeue") == 0) {
		requeue(slurm, argv[3]);
	} else if (strcmp(argv[1], "kill") == 0) {
		return is_in(slurm, "RUNNING");
	} else if (strcmp(argv[1], "terms") == 0) {
		printf("%" PRIu64 " 0", slurm->minimum_mib);
	} else if (strcmp(argv[1], "node") == 0) {
		printf("%" PRIu64, slurm->jobs_max_mib ? slurm->jobs_max_mib : MM_UNLIMITED);
	} else if (strcmp(argv[1], "limits") == 0) {
		printf("%" PRIu64 " 5 %" PRIu64 " 0 %" PRIu64 " 0 %" PRIu64,
		       strstr(argv[6], "small") ? slurm->small_mib : slurm->largest_node_mib,
		       MM_UNLIMITED, MM_UNLIMITED, slurm->over_time_seconds);
	} else {
		print_job(slurm, NULL);
		for (const struct member *member = slurm->members; member->job_id; member++)
			print_job(slurm, member);
	}
	return true;
}

int fake_helper(char *const argv[])
{
	struct slurm *slurm = &shared->slurm;
	char line[1024] = "slurmctld";
	char *words[] = { "", "", "", "", "", "", "" };

	if (!argv[2])
		return describe_then_comment(slurm);
	for (size_t i = 1; argv[i]; i++) {
		MM_APPEND(line, " %s", argv[i]);
		if (i < MM_COUNT(words))
			words[i] = argv[i];
	}
	if (fake_call_reaches_slurm(line) && run_verb(slurm, words))
		return EXIT_SUCCESS;
	printf("Access denied");
	return EXIT_FAILURE;
}
