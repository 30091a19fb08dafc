#include "hints.h"

#include "options.h"

#include "core/auto-note.h"
#include "core/text.h"
#include "core/units.h"

#include <limits.h>
#include <slurm/slurm.h>
#include <stdlib.h>

/* The variable's leading number, or 0. Slurm prefixes U to a limit that the user propagated. */
static uint64_t number_in(spank_t spank, const char *name)
{
	char value[64] = "";

	spank_getenv(spank, name, value, sizeof(value));
	return strtoull(value + (*value == 'U'), NULL, 10);
}

static uint64_t size_in(spank_t spank, const char *name)
{
	uint64_t mib = number_in(spank, name);

	return mib > UINT32_MAX ? 0 : mib * MM_MIB;
}

/*
 * The tasks' RLIMIT_AS, from VSizeFactor or from the submitter. It cannot be read directly, because
 * Slurm sets it after the task's last hook.
 */
static uint64_t address_limit_bytes(spank_t spank, const struct mm_message *start)
{
	uint64_t bytes = number_in(spank, "SLURM_RLIMIT_AS");

	if (start->vsize_factor > 0 && start->step_request_bytes != MM_UNKNOWN)
		return start->step_request_bytes / 100 * start->vsize_factor;
	return bytes > MM_MIB * MM_TIB / 2 ? 0 : bytes;
}

static const char *script_arguments(spank_t spank)
{
	static char text[MM_ARGUMENTS_SIZE];
	char **words = NULL;
	int count = 0;

	spank_get_item(spank, S_JOB_ARGV, &count, &words);
	*text = '\0';
	for (int i = 1; i < count && words[i]; i++)
		MM_APPEND(text, " %s", words[i]);
	return text;
}

void mm_hints_read(spank_t spank, uint32_t step_id, struct mm_message *start)
{
	static char directory[PATH_MAX];
	static char script[PATH_MAX];
	static char note[MM_NOTE_SIZE];

	start->request_per_cpu_bytes = size_in(spank, "SLURM_MEM_PER_CPU");
	start->request_per_gpu_bytes = size_in(spank, "SLURM_MEM_PER_GPU");
	if (step_id < SLURM_MAX_NORMAL_STEP_ID)
		start->has_own_memory = number_in(spank, MM_STEP_MEMORY_VARIABLE);
	spank_getenv(spank, MM_NOTE_VARIABLE, note, sizeof(note));
	start->note = note;
	start->address_limit_bytes = address_limit_bytes(spank, start);
	if (step_id != SLURM_BATCH_SCRIPT)
		return;
	start->planned_tasks = mm_min(number_in(spank, "SLURM_TASKS_PER_NODE"), UINT16_MAX);
	start->arguments = script_arguments(spank);
	spank_getenv(spank, "SLURM_SUBMIT_DIR", directory, sizeof(directory));
	start->submit_directory = directory;
	spank_getenv(spank, MM_SCRIPT_VARIABLE, script, sizeof(script));
	start->script = script;
}
