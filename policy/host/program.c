#include "host/program.h"

#include "core/text.h"
#include "host/subprocess.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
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

int mm_program_run(const struct mm_call *call, char *output, size_t size, struct mm_error *error)
{
	struct mm_subprocess subprocess;
	const char *last_line;
	bool succeeded;

	*output = '\0';
	if (mm_subprocess_start(&subprocess, call->limit_ms, execute, call) < 0)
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
