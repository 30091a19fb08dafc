#include "host/program.h"

#include "core/text.h"
#include "host/subprocess.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int execute(const void *argument)
{
	const struct mm_call *call = argument;

	dup2(STDOUT_FILENO, STDERR_FILENO);
	if (call->variable)
		putenv((char *)call->variable);
	execvp(call->program, (char *const *)call->argv);
	printf("cannot run %s: %m\n", call->program);
	return EXIT_FAILURE;
}

static int run(const struct mm_call *call, int input_fd, char *output, size_t size,
	       struct mm_error *error)
{
	struct mm_subprocess subprocess;
	const char *last_line;
	bool succeeded;

	*output = '\0';
	if (mm_subprocess_start_with_input(&subprocess, call->limit_ms, input_fd, execute, call) <
	    0)
		return mm_fail(error, "cannot run %s: %m", call->argv[0]);
	succeeded = mm_subprocess_wait(&subprocess);
	mm_subprocess_peek(&subprocess, output, size);
	if (subprocess.killed) {
		mm_fail(error, "%s got no answer in %" PRIu64 " s", call->argv[0],
			call->limit_ms / 1000);
	} else if (!succeeded) {
		last_line = strrchr(mm_trim(output), '\n');
		mm_fail(error, "%s", last_line ? last_line + 1 : output);
	}
	mm_subprocess_clear(&subprocess);
	return succeeded ? 0 : -1;
}

int mm_program_run(const struct mm_call *call, char *output, size_t size, struct mm_error *error)
{
	return run(call, STDIN_FILENO, output, size, error);
}

int mm_program_run_with_input(const struct mm_call *call, const char *input, char *output,
			      size_t size, struct mm_error *error)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	size_t length = strlen(input);
	int result = fd >= 0 && pwrite(fd, input, length, 0) == (ssize_t)length ?
			     run(call, fd, output, size, error) :
			     mm_fail(error, "cannot run %s: %m", call->argv[0]);

	if (fd >= 0)
		close(fd);
	return result;
}
