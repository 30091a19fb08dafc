/* What retry and `auto` need from Slurm's settings. */
#include "base/text.h"
#include "doctor/checks.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODULE "mem_model_filter"
#define MODULE_PATH "[\"'](/[^\"']*" MODULE "\\.lua)[\"']"

static bool allows_auto(const struct mm_doctor_context *context)
{
	return !context->site_result.failed && (context->site.rules.models & 1U << MM_MODEL_AUTO);
}

void mm_check_retry(struct mm_doctor_context *context)
{
	const struct mm_retry_caps *caps = &context->site.retry_caps;
	const char *plugins = context->slurm.values[MM_CONF_SUBMIT_PLUGINS];
	const char *setting = mm_slurm_conf_hinders_rerun(&context->slurm).setting;

	if (!allows_auto(context))
		return;
	if (*plugins && caps->bytes == 0 && caps->count == 0) {
		mm_doctor_report(context, MM_NOTE,
				 "a retry raises a job's memory by an update, which skips the "
				 "submit hook of JobSubmitPlugins=%s",
				 plugins);
		mm_doctor_fix("set retry-max in mem-model.conf to the most that the hook allows");
	}
	if (*plugins && !context->site.lowers_with_job_submit) {
		mm_doctor_report(
			context, MM_NOTE,
			"lower=yes lowers no job, since JobSubmitPlugins=%s might not give "
			"the memory back",
			plugins);
		mm_doctor_fix("if it lets owners raise a queued job's memory, and routes no job by "
			      "memory, set lower-with-job-submit = yes in mem-model.conf");
	}
	if (setting) {
		mm_doctor_report(context, MM_NOTE,
				 "with %s, retries may fail, so auto sizes no job down", setting);
		mm_doctor_fix("remove that setting from slurm.conf");
	}
	if (!mm_slurm_conf_requeues(&context->slurm)) {
		mm_doctor_report(context, MM_NOTE,
				 "with JobRequeue=0, only jobs that have --requeue are retried or "
				 "sized down");
		mm_doctor_fix("tell users to add --requeue, or remove JobRequeue from slurm.conf");
	}
}

/* The fix is never to loosen Slurm's own limits: they hold the jobs that we do not. */
void mm_check_borrowing(struct mm_doctor_context *context)
{
	const struct mm_site *site = &context->site;
	const char *setting = mm_slurm_conf_defeats_borrowing(&context->slurm);
	struct mm_size_text borrow = { "no" };
	char keys[64];

	if (context->site_result.failed)
		return;
	if (site->borrow_share == MM_UNLIMITED)
		MM_COPY(borrow.text, "yes");
	else if (site->borrow_share > 0)
		borrow = mm_size_typed((struct mm_size){ MM_SIZE_SHARE, site->borrow_share });
	MM_FORMAT(keys, "borrow=%s lower=%s", borrow.text, site->lowers ? "yes" : "no");
	if (site->borrow_share == 0) {
		mm_doctor_report(context, MM_OK, "%s, so no job borrows memory", keys);
	} else if (setting) {
		mm_doctor_report(context, MM_NOTE, "%s, but with %s no job can borrow%s", keys,
				 setting, site->lowers ? ", so lower = yes has no effect" : "");
		mm_doctor_fix("remove borrow%s from mem-model's settings",
			      site->lowers ? " and lower" : "");
	} else {
		mm_doctor_report(context, MM_OK, "%s, so a lowered job may borrow idle memory",
				 keys);
	}
}

/* The module's path, if the line has it as one string; otherwise empty. */
static void find_module(const char *line, char module[PATH_MAX])
{
	regmatch_t groups[2];
	regex_t pattern;

	if (regcomp(&pattern, MODULE_PATH, REG_EXTENDED) != 0)
		return;
	if (!strstr(line, "..") && regexec(&pattern, line, MM_COUNT(groups), groups, 0) == 0)
		mm_format(module, PATH_MAX, "%.*s", groups[1].rm_eo - groups[1].rm_so,
			  line + groups[1].rm_so);
	regfree(&pattern);
}

static bool mentions_module(const char *script, char module[PATH_MAX])
{
	FILE *in = mm_slurm_conf_open(script);
	char *line = NULL;
	size_t size = 0;
	bool found = false;

	while (in && !*module && getline(&line, &size, in) > 0) {
		const char *mention = strstr(line, MODULE);
		const char *comment = strstr(line, "--");

		if (mention && (!comment || comment > mention)) {
			found = true;
			find_module(line, module);
		}
	}
	free(line);
	if (in)
		fclose(in);
	return found;
}

void mm_check_filter(struct mm_doctor_context *context)
{
	char module[PATH_MAX] = "";
	char script[PATH_MAX];

	mm_slurm_conf_beside(context->slurm.path, "cli_filter.lua", script);
	if (!mentions_module(script, module)) {
		mm_doctor_report(context, MM_OK,
				 "not in use, so auto does not size jobs at submission");
	} else if (!mm_slurm_conf_mentions(&context->slurm, MM_CONF_FILTER_PLUGINS, "lua")) {
		mm_doctor_report(context, MM_NOTE,
				 "%s loads " MODULE ".lua, but Slurm does not run it", script);
		mm_doctor_fix("add lua to CliFilterPlugins in slurm.conf");
	} else if (*module && access(module, R_OK) < 0) {
		mm_doctor_report(context, MM_NOTE, "%s cannot load %s: %m", script, module);
		mm_doctor_fix("copy " MODULE ".lua there, on every host that submits jobs");
	} else if (!*module || !mm_doctor_report_unreadable(context, MM_NOTE, module,
							    "their jobs are not sized")) {
		mm_doctor_report(context, MM_OK, "%s loads %s", script, *module ? module : MODULE);
	}
}
