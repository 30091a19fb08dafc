/*
 * mimic-steps FOLDER STEPD TASK COUNT: tell a running monitor of that many steps, as slurmstepd
 * would. All borrow the cgroups of those two pids: real steps would take hours under emulation.
 */
#include "base/text.h"
#include "base/units.h"
#include "ipc/connection.h"

#include <err.h>
#include <stdlib.h>

#define RANKS 4

static void ignore_lines(const char *lines)
{
	(void)lines;
}

static void stop(void)
{
	errx(EXIT_FAILURE, "the monitor has died");
}

static int run_step(const struct mm_address *address, long number, pid_t task,
		    struct mm_error *error)
{
	char name[24];
	struct mm_message start = { .type = MM_MESSAGE_START,
				    .step = name,
				    .node_count = 1,
				    .task_count = RANKS,
				    .step_request_bytes = 2 * MM_GIB,
				    .job_cgroup = address->cgroup_paths.job,
				    .cgroup = address->cgroup_paths.step };
	struct mm_connection *connection;
	int result;

	MM_FORMAT(name, "%ld", number);
	connection = mm_connection_create(
		address, &start, (struct mm_connection_events){ ignore_lines, stop }, error);
	result =
		connection && mm_connection_start(connection, error) == MM_MESSAGE_STARTED ? 0 : -1;
	for (uint64_t rank = 0; result == 0 && rank < RANKS; rank++)
		result = mm_connection_add_task(connection, rank, task, error);
	if (result == 0)
		result = mm_connection_end(connection, MM_MESSAGE_END, false, error);
	mm_connection_destroy(connection);
	return result;
}

int main(int argc, char **argv)
{
	struct mm_address address = { 0 };
	char stepd[MM_CGROUP_PATH_SIZE];
	struct mm_error error;

	if (argc != 5)
		errx(2, "usage: mimic-steps FOLDER STEPD TASK COUNT");
	MM_COPY(address.folder, argv[1]);
	if (mm_cgroup_of_process((pid_t)strtol(argv[2], NULL, 10), stepd, &error) < 0 ||
	    mm_cgroup_paths(stepd, &address.cgroup_paths, &error) < 0)
		errx(EXIT_FAILURE, "%s", error.text);
	for (long number = 1; number <= strtol(argv[4], NULL, 10); number++)
		if (run_step(&address, number, (pid_t)strtol(argv[3], NULL, 10), &error) < 0)
			errx(EXIT_FAILURE, "step %ld: %s", number, error.text);
	return EXIT_SUCCESS;
}
