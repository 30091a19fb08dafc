#include "slurm/cancel.h"

#include "core/text.h"
#include "slurm/command.h"
#include "slurm/query.h"

#include <inttypes.h>

int mm_slurm_cancel(const char *squeue, struct mm_job_facts facts, const char *step,
		    const struct mm_signal *signal, struct mm_error *error)
{
	const char *argv[6] = { "scancel" };
	size_t count = 1;
	struct mm_job_name target;
	char output[1024];

	if (!mm_query_now(squeue, &facts))
		return mm_fail(error, "Slurm does not answer");
	target = mm_slurm_job_id(&facts);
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
	return mm_slurm_run(squeue, argv, MM_CANCEL_LIMIT_MS / 2, output, sizeof(output), error);
}
