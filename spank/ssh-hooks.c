/*
 * mem_model_ssh.so, for sites whose jobs start processes over ssh. It is a plugin of its own
 * because slurmd starts an extra process for every job as soon as any plugin has a job_prolog hook.
 */
#include "prolog-note.h"

#include "base/log.h"
#include "config/site.h"

#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdlib.h>

SPANK_PLUGIN(mem_model_ssh, 1)

extern slurm_conf_t slurm_conf __attribute__((weak));

/* Only an extern step that starts after the prolog reads and removes the note. */
static bool extern_step_follows(void)
{
	if (!&slurm_conf)
		return false;
#ifdef PROLOG_FLAG_RUN_IN_JOB
	if (slurm_conf.prolog_flags & PROLOG_FLAG_RUN_IN_JOB)
		return false;
#endif
	return slurm_conf.prolog_flags & PROLOG_FLAG_CONTAIN;
}

/* It never fails, since that would drain the node. */
int slurm_spank_job_prolog(spank_t spank, int argc __attribute__((unused)),
			   char **argv __attribute__((unused)))
{
	const char *option = getenv("SPANK__SLURM_SPANK_OPTION_mem_model_mem_model");
	struct mm_error error;
	struct mm_site site;
	uint32_t job_id = 0;

	spank_get_item(spank, S_JOB_ID, &job_id);
	if (!extern_step_follows() || mm_prolog_note_leave(job_id, option ? option : "") == 0)
		return 0;
	mm_fail(&error, "job %u's ssh sessions will be unmeasured: %m", job_id);
	slurm_error("mem-model: %s", error.text);
	mm_site_read(MM_SITE_PATH, (struct mm_arguments){ 0 }, &site, MM_LOG_ONLY);
	mm_log_set_level(site.log_level);
	mm_log(MM_LOG_WARNING, "%s", error.text);
	return 0;
}
