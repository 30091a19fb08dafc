#include "slurm/command.h"

#include "core/text.h"
#include "host/errand.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

struct call {
	char program[PATH_MAX];
	const char *const *argv;
};

static int execute(const void *argument)
{
	const struct call *call = argument;

	dup2(STDOUT_FILENO, STDERR_FILENO);
	setenv("SLURM_TIME_FORMAT", "%s", 1);
	execvp(call->program, (char *const *)call->argv);
	printf("cannot run %s: %m\n", call->program);
	return EXIT_FAILURE;
}

int mm_slurm_run(const char *squeue, const char *const argv[], uint64_t limit_ms, char *output,
		 size_t size, struct mm_error *error)
{
	const char *slash = strrchr(squeue, '/');
	struct call call = { .argv = argv };
	struct mm_errand errand;
	const char *last_line;
	bool succeeded;

	*output = '\0';
	MM_FORMAT(call.program, "%.*s%s", slash ? (int)(slash + 1 - squeue) : 0, squeue, argv[0]);
	if (mm_errand_start(&errand, limit_ms, execute, &call) < 0)
		return mm_fail(error, "cannot run %s: %m", argv[0]);
	succeeded = mm_errand_wait(&errand);
	mm_errand_peek(&errand, output, size);
	if (errand.killed) {
		mm_fail(error, "%s got no answer in %" PRIu64 " s", argv[0], limit_ms / 1000);
	} else if (!succeeded) {
		last_line = strrchr(mm_trim(output), '\n');
		mm_fail(error, "%s", last_line ? last_line + 1 : output);
	}
	mm_errand_clear(&errand);
	return succeeded ? 0 : -1;
}

struct mm_marker mm_slurm_marker(void)
{
	struct mm_marker marker;
	uint64_t nonce = 0;

	(void)!getrandom(&nonce, sizeof(nonce), GRND_NONBLOCK);
	MM_FORMAT(marker.text, "#%" PRIx64 "#", nonce);
	return marker;
}
