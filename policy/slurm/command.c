#include "slurm/command.h"

#include "core/text.h"
#include "host/program.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>

int mm_slurm_run(const char *squeue, const char *const argv[], uint64_t limit_ms, char *output,
		 size_t size, struct mm_error *error)
{
	return mm_slurm_run_with_input(squeue, argv, "", limit_ms, output, size, error);
}

int mm_slurm_run_with_input(const char *squeue, const char *const argv[], const char *input,
			    uint64_t limit_ms, char *output, size_t size, struct mm_error *error)
{
	const char *slash = strrchr(squeue, '/');
	char program[PATH_MAX];
	const struct mm_call call = { program, argv, "SLURM_TIME_FORMAT=%s", limit_ms };

	MM_FORMAT(program, "%.*s%s", slash ? (int)(slash + 1 - squeue) : 0, squeue, argv[0]);
	return mm_program_run_with_input(&call, input, output, size, error);
}

struct mm_marker mm_slurm_marker(void)
{
	struct mm_marker marker;
	uint64_t nonce = 0;

	(void)!getrandom(&nonce, sizeof(nonce), GRND_NONBLOCK);
	MM_FORMAT(marker.text, "#%" PRIx64 "#", nonce);
	return marker;
}
