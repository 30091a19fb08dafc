#include "refused-step.h"

#include "options.h"
#include "print.h"

#include "core/auto-note.h"
#include "core/text.h"
#include "core/units.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_number(const char *variable, uint64_t *number)
{
	const char *text = getenv(variable);

	return text && mm_parse_number(text, number);
}

static bool is_below_typed(void)
{
	const char *text = getenv(MM_NOTE_VARIABLE);
	struct mm_note note;
	uint64_t mib;

	return text && mm_note_parse(text, &note) && note.size_bytes < note.typed_bytes &&
	       (read_number("SLURM_MEM_PER_CPU", &mib) ||
		read_number("SLURM_MEM_PER_NODE", &mib)) &&
	       mib == note.size_bytes / MM_MIB;
}

void mm_refused_step_fail_job(void)
{
	uint64_t pid;

	/* In a container, or on another host, that number is not the script's. */
	if (!is_below_typed() || !read_number("SLURM_TASK_PID", &pid) || pid < 2 ||
	    pid > INT32_MAX || getsid((pid_t)pid) != getsid(0))
		return;
	mm_print_to_user("this step may need more memory than auto gave the job; stopping the job, "
			 "to rerun it with the request that you typed\n");
	kill((pid_t)pid, SIGKILL);
}
