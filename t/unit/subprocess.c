#include "unit.h"

#include "host/subprocess.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_with_sigchld_ignored(const char *program)
{
	const struct mm_call call = { program, (const char *[]){ program, NULL }, NULL, 60000 };
	struct mm_error error;
	char output[64];

	signal(SIGCHLD, SIG_IGN);
	return mm_program_run(&call, output, sizeof(output), &error);
}

TEST(a_commands_status_counts_though_sigchld_was_ignored)
{
	assert_int_equal(run_with_sigchld_ignored("false"), -1);
	assert_int_equal(run_with_sigchld_ignored("true"), 0);
}

static int kill_parent_and_linger(const void *argument __attribute__((unused)))
{
	mm_subprocess_die_with_parent();
	/* As a change of user does. */
	prctl(PR_SET_PDEATHSIG, 0);
	mm_subprocess_rearm_pdeathsig();
	kill(getppid(), SIGKILL);
	sleep(30);
	return EXIT_SUCCESS;
}

TEST(work_that_is_tied_to_its_parent_dies_with_it)
{
	int status;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (fork() == 0) {
		mm_subprocess_run(60000, kill_parent_and_linger, NULL);
		_exit(EXIT_SUCCESS);
	}
	for (int i = 0; i < 2; i++) {
		assert_true(wait(&status) > 0);
		assert_true(WIFSIGNALED(status));
	}
}
