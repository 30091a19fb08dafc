#include "slurm/cancel.h"

#include "core/text.h"
#include "record/job.h"
#include "slurm/command.h"
#include "slurm/query.h"

#include <inttypes.h>
#include <poll.h>

#define TRIES 3
#define PAUSE_MS 5000

static int try_once(const char *squeue, struct mm_job_facts facts, const char *step,
		    const struct mm_signal *signal, struct mm_error *error)
{
	const char *argv[6] = { "scancel" };
	size_t count = 1;
	struct mm_job_name target;
	char output[1024];

	if (!mm_query_now(squeue, &facts))
		return mm_fail(error, "Slurm does not answer");
	target = mm_job_name_of(&facts);
	if (*step && !signal->batch_only)
		MM_APPEND(target.text, ".%s", step);
	else if (facts.het_job_id != MM_UNKNOWN)
		MM_FORMAT(target.text, "%" PRIu64, facts.het_job_id);
	if (*signal->name) {
		argv[count++] = "--signal";
		argv[count++] = signal->name;
	}
	if (signal->batch_only)
		argv[count++] = "--batch";
	argv[count] = target.text;
	return mm_slurm_run(squeue, argv, MM_CANCEL_LIMIT_MS / TRIES / 2, output, sizeof(output),
			    error);
}

/* A signal is tried once: one that timed out may have arrived all the same. */
int mm_slurm_cancel(const char *squeue, struct mm_job_facts facts, const char *step,
		    const struct mm_signal *signal, struct mm_error *error)
{
	for (int tries = 1; try_once(squeue, facts, step, signal, error) < 0; tries++) {
		if (*signal->name || tries == TRIES)
			return -1;
		poll(NULL, 0, PAUSE_MS);
	}
	*error->text = '\0';
	return 0;
}
