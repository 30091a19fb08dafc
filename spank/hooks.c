/* Dispatches SPANK's hooks to submit.c, node.c or extern.c. A hook that fails may drain a node. */
#include "extern.h"
#include "node.h"
#include "options.h"
#include "submit.h"

#include "base/log.h"

#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdlib.h>
#include <unistd.h>

SPANK_PLUGIN(mem_model, 1)

static bool is_submitting(void)
{
	return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

static bool is_extern_step(spank_t spank)
{
	uint32_t step_id = 0;

	spank_get_item(spank, S_JOB_STEPID, &step_id);
	return step_id == SLURM_EXTERN_CONT;
}

#define HOOK(name) \
	int slurm_spank_##name(spank_t spank __attribute__((unused)), \
			       int argc __attribute__((unused)), \
			       char **argv __attribute__((unused)))

#define SETTINGS ((struct mm_arguments){ argc, argv })

HOOK(init)
{
	struct mm_site site;
	struct mm_error error;

	if (spank_context() == S_CTX_SLURMD &&
	    mm_site_read(MM_SITE_PATH, SETTINGS, &site, &error) < 0) {
		slurm_error("mem-model: %s", error.text);
		mm_log_set_level(site.log_level);
		mm_log(MM_LOG_ERROR, "%s", error.text);
	}
	if (is_submitting())
		mm_submit_begin(SETTINGS);
	if (is_submitting() || spank_context() == S_CTX_REMOTE)
		mm_options_register(spank);
	return 0;
}

HOOK(init_post_opt)
{
	if (is_submitting())
		mm_submit_options_read();
	else if (spank_context() == S_CTX_REMOTE && is_extern_step(spank))
		mm_extern_prepare(spank, SETTINGS);
	else if (spank_context() == S_CTX_REMOTE)
		mm_node_prepare(spank, SETTINGS);
	return 0;
}

HOOK(local_user_init)
{
	mm_submit_step(spank);
	return 0;
}

HOOK(user_init)
{
	mm_node_start(spank);
	return 0;
}

HOOK(task_post_fork)
{
	if (is_extern_step(spank))
		mm_extern_start();
	else
		mm_node_task_forked(spank);
	return 0;
}

HOOK(task_init_privileged)
{
	mm_node_init_task_as_root();
	return 0;
}

/*
 * The only hook that can fail the job without draining the node. It runs in the task's own process,
 * and exits as Slurm would, because Slurm ignores the failure of an `optional` plugin.
 */
HOOK(task_init)
{
	if (mm_node_init_task(spank) < 0)
		_exit(EXIT_FAILURE);
	return 0;
}

HOOK(task_exit)
{
	mm_node_task_exited(spank);
	return 0;
}

HOOK(exit)
{
	if (spank_context() == S_CTX_REMOTE && is_extern_step(spank))
		mm_extern_finish();
	else if (spank_context() == S_CTX_REMOTE)
		mm_node_finish();
	return 0;
}
