/*
 * No text in a script hides a use of the request, or makes a step's fixed size seem to follow it.
 */
#include "fuzz.h"

#include "measure/size-clues.h"

static char joined[1 << 16];

static enum mm_step_memory step_memory_of(const char *before, const char *text, const char *after)
{
	assert(MM_FORMAT(joined, "%s%s%s", before, text, after));
	return mm_step_memory_in(joined, "700");
}

static bool reads_request(const char *before, const char *line)
{
	assert(MM_FORMAT(joined, "%s%s", before, line));
	return mm_line_reads_request(joined);
}

static void check_steps(const char *script)
{
	enum mm_step_memory kind = step_memory_of("", script, "");

	assert(kind == MM_STEP_MEMORY_NONE || strstr(script, "--mem"));
	assert(kind != MM_STEP_MEMORY_FOLLOWS || strpbrk(script, "$`"));
	assert(step_memory_of("#SBATCH --mem=700\n", script, "\n# --mem=$SLURM_MEM_PER_NODE") ==
	       kind);
	assert(step_memory_of("", script, "\nsrun --mem=700 a") == MM_STEP_MEMORY_FIXED);
	assert(step_memory_of("srun --mem=700 ", script, "") == MM_STEP_MEMORY_FIXED);
	assert(step_memory_of("", script, "\nn=1; m=700\nsrun --mem=$m a") == MM_STEP_MEMORY_FIXED);
}

static void check_line(const char *line)
{
	bool reads = mm_line_reads_request(line);

	assert(reads_request(" \t", line) == reads);
	assert(!reads_request("# ", line));
	assert(!reads_request("srun --mem=$SLURM_MEM_PER_NODE a # ", line));
	assert(reads_request("tool -m $SLURM_MEM_PER_NODE ", line));
	assert(reads_request("srun -n 2 tool --mem $SLURM_MEM_PER_NODE ", line));
	assert(reads_request("echo $SLURM_MEM_PER_NODE >input ", line));
}

static void try_text(char *text, size_t length)
{
	if (length > sizeof(joined) / 2)
		return;
	check_steps(text);
	while (text)
		check_line(strsep(&text, "\n"));
}
