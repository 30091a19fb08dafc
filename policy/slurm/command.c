#include "slurm/command.h"

#include "base/text.h"
#include "host/subprocess.h"
#include "record/job.h"
#include "slurm/call.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define CANCEL_TRIES 3
#define CANCEL_PAUSE_MS 5000
#define OUTPUT_SIZE 65536
#define CALL_LIMIT_MS (MM_CANCEL_LIMIT_MS / CANCEL_TRIES / 4)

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

static int run_scancel(const char *squeue, const char *target, const struct mm_signal *signal,
		       struct mm_error *error)
{
	const char *argv[6] = { "scancel" };
	size_t count = 1;
	char output[1024];

	if (*signal->name) {
		argv[count++] = "--signal";
		argv[count++] = signal->name;
	}
	if (signal->batch_only)
		argv[count++] = "--batch";
	argv[count] = target;
	return mm_slurm_run(squeue, argv, CALL_LIMIT_MS, output, sizeof(output), error);
}

/*
 * Any signal to a scrontab job as a whole disables its entry, and on 22.05 a requeue reruns it at
 * once. A signal to a numbered step does neither. scancel has no name for the batch step alone.
 */
static int signal_cron_job(const char *squeue, const char *id, struct mm_signal signal,
			   pid_t script, struct mm_error *error)
{
	char steps[OUTPUT_SIZE];
	char *rest = steps;
	int result = 0;

	if (!*signal.name)
		signal = (struct mm_signal){ .name = "KILL",
					     .number = SIGKILL,
					     .batch_only = script != 0 };
	if (signal.batch_only && script == 0)
		return mm_fail(error,
			       "a scrontab job's script gets signals only from its own node");
	if (signal.batch_only)
		return kill(script, signal.number) < 0 ? mm_fail(error, "%m") : 0;
	if (mm_slurm_run(squeue,
			 (const char *[]){ "squeue", "--noheader", "--steps", "--jobs", id,
					   "--format=%i", NULL },
			 CALL_LIMIT_MS, steps, sizeof(steps), error) < 0)
		return -1;
	while (rest) {
		const char *step = mm_trim(strsep(&rest, "\n"));
		const char *dot = strchr(step, '.');
		uint64_t number;

		if (dot && mm_parse_number(dot + 1, &number))
			result |= run_scancel(squeue, step, &signal, error);
	}
	return result;
}

static int try_once(const char *squeue, struct mm_job_facts facts, const char *step,
		    const struct mm_signal *signal, pid_t script, struct mm_error *error)
{
	struct mm_job_name target;
	struct mm_description description;
	bool is_whole_job = !*step || signal->batch_only;

	if (!mm_query_now(&facts, &description))
		return mm_fail(error, "Slurm does not answer");
	free(description.text);
	target = mm_job_name_of(&description.facts);
	if (!is_whole_job)
		MM_APPEND(target.text, ".%s", step);
	else if (description.facts.het_job_id != MM_UNKNOWN)
		MM_FORMAT(target.text, "%" PRIu64, description.facts.het_job_id);
	return is_whole_job && description.is_cron_job ?
		       signal_cron_job(squeue, target.text, *signal, script, error) :
		       run_scancel(squeue, target.text, signal, error);
}

/* A signal is tried once: one that timed out may have arrived all the same. */
int mm_slurm_cancel(const char *squeue, struct mm_job_facts facts, const char *step,
		    const struct mm_signal *signal, pid_t script, struct mm_error *error)
{
	for (int tries = 1; try_once(squeue, facts, step, signal, script, error) < 0; tries++) {
		if (*signal->name || tries == CANCEL_TRIES)
			return -1;
		poll(NULL, 0, CANCEL_PAUSE_MS);
	}
	*error->text = '\0';
	return 0;
}
