/* cgroup.conf: the limits that Slurm sets itself, and how they interact with the site's policy. */
#include "doctor/checks.h"

#include <stdlib.h>

/* Advice is the peak and 15% more. Below this, a job that follows it is killed. */
#define MIN_ALLOWED_PERCENT 87

static bool has_task_plugin(const struct mm_doctor_context *context)
{
	return mm_slurm_conf_mentions(&context->slurm, MM_CONF_TASK_PLUGIN, "cgroup");
}

/* Slurm 22.05 constrains memory whether or not it schedules it. */
static bool ignores_memory(const struct mm_doctor_context *context)
{
	return context->slurm_release != MM_RELEASE(22, 5) &&
	       *context->slurm.values[MM_CONF_SELECT_PARAMS] &&
	       !mm_slurm_conf_mentions(&context->slurm, MM_CONF_SELECT_PARAMS, "_Memory");
}

static bool constrains(const struct mm_doctor_context *context, enum mm_conf_key key)
{
	bool is_memory = key == MM_CONF_CONSTRAIN_RAM || key == MM_CONF_CONSTRAIN_SWAP;

	return has_task_plugin(context) && mm_slurm_conf_is_yes(&context->cgroup, key) &&
	       !(is_memory && ignores_memory(context));
}

/* ConstrainSwapSpace alone limits RAM too. */
static bool limits_memory(const struct mm_doctor_context *context)
{
	return constrains(context, MM_CONF_CONSTRAIN_RAM) ||
	       constrains(context, MM_CONF_CONSTRAIN_SWAP);
}

static void report_no_limit(struct mm_doctor_context *context)
{
	if (mm_slurm_conf_is_yes(&context->cgroup, MM_CONF_CONSTRAIN_RAM)) {
		mm_doctor_report(context, MM_NOTE, "ConstrainRAMSpace=yes has no effect");
		mm_doctor_fix(
			has_task_plugin(context) ?
				"schedule memory, as with SelectTypeParameters=CR_Core_Memory" :
				"add task/cgroup to TaskPlugin, with "
				"ProctrackType=proctrack/cgroup");
	} else if (mm_model_limits(context->site.default_model)) {
		mm_doctor_report(context, MM_OK,
				 "Slurm sets no memory limit; the default model does");
	} else {
		mm_doctor_report(
			context, MM_NOTE,
			"Slurm sets no memory limit, so only jobs that ask for a model have one");
		mm_doctor_fix("set 'default = shared' in mem-model.conf, or use "
			      "proctrack/cgroup, task/cgroup and "
			      "ConstrainRAMSpace=yes");
	}
}

static void report_allowed_ram(struct mm_doctor_context *context)
{
	const char *text = context->cgroup.values[MM_CONF_ALLOWED_RAM];
	double percent = *text ? strtod(text, NULL) : 100;

	if (percent < 100) {
		mm_doctor_report(
			context, percent < MIN_ALLOWED_PERCENT ? MM_BROKEN : MM_NOTE,
			"AllowedRAMSpace=%g kills jobs before they reach their request%s", percent,
			percent < MIN_ALLOWED_PERCENT ? ", even those that follow our advice" : "");
		mm_doctor_fix("set AllowedRAMSpace=100 in %s", context->cgroup.path);
	} else if (percent > 100 && !mm_model_limits(context->site.default_model)) {
		mm_doctor_report(context, MM_NOTE,
				 "with AllowedRAMSpace=%g, a job under Slurm's limits alone is "
				 "heavily throttled once past its request",
				 percent);
		mm_doctor_fix(
			"set 'default = shared' in mem-model.conf, which stops the throttling");
	} else {
		mm_doctor_report(context, MM_OK, "Slurm limits a job to %g%% of its request",
				 percent);
	}
}

void mm_check_slurm_limits(struct mm_doctor_context *context)
{
	const struct mm_size ceiling = context->site.rules.ceiling;

	if (mm_doctor_report_read_error(context, &context->cgroup_result))
		return;
	if (!limits_memory(context)) {
		report_no_limit(context);
		return;
	}
	if (constrains(context, MM_CONF_CONSTRAIN_RAM))
		report_allowed_ram(context);
	else
		mm_doctor_report(context, MM_OK, "Slurm limits a job's memory and swap together");
	if (ceiling.amount != MM_FULL_SHARE) {
		mm_doctor_report(context, MM_NOTE,
				 "ceiling=%s has no effect, since Slurm sets the limit",
				 mm_size_typed(ceiling).text);
		mm_doctor_fix("remove ceiling; AllowedRAMSpace in %s is what lets jobs burst here",
			      context->cgroup.path);
	}
}

static bool default_needs_task_cgroups(const struct mm_site *site)
{
	struct mm_spec spec;

	return *site->default_spec && mm_spec_parse(site->default_spec, &spec, MM_LOG_ONLY) == 0 &&
	       (mm_spec_limits_tasks(&spec) || spec.oom == MM_OOM_TASK);
}

void mm_check_task_cgroups(struct mm_doctor_context *context)
{
	if (context->cgroup_result.failed)
		return;
	if (mm_doctor_makes_cgroups(context) || limits_memory(context) ||
	    constrains(context, MM_CONF_CONSTRAIN_CORES) ||
	    constrains(context, MM_CONF_CONSTRAIN_DEVICES) ||
	    mm_slurm_conf_mentions(&context->slurm, MM_CONF_GATHER_TYPE, "cgroup")) {
		mm_doctor_report(context, MM_OK, "each task gets its own cgroup");
		return;
	}
	if (default_needs_task_cgroups(&context->site))
		mm_doctor_report(
			context, MM_NOTE,
			"a step's tasks share one cgroup, so default=%s applies only in part",
			context->site.default_spec);
	else
		mm_doctor_report(context, MM_NOTE,
				 "a step's tasks share one cgroup, so ranks are not measured "
				 "separately, and per-task, task-max and oom=task are refused");
	mm_doctor_fix("set JobAcctGatherType=jobacct_gather/cgroup in slurm.conf");
}

static void report_no_swap(struct mm_doctor_context *context)
{
	const struct mm_rules *rules = &context->site.rules;

	if (rules->at_high == MM_AT_HIGH_THROTTLE) {
		mm_doctor_report(
			context, MM_NOTE,
			"there is none, so at-high=throttle nearly stops a job that passes high");
		mm_doctor_fix("set at-high to lift or kill, or add swap");
	} else if (rules->swap.amount > 0) {
		mm_doctor_report(context, MM_NOTE, "there is none, so swap=%s has no effect",
				 mm_size_typed(rules->swap).text);
		mm_doctor_fix("remove that key, or add swap");
	} else {
		mm_doctor_report(context, MM_OK, "none");
	}
}

void mm_check_swap(struct mm_doctor_context *context)
{
	const struct mm_size_text size = mm_size_human(context->swap_bytes);
	bool is_uncounted = context->kernel.has_memory_cgroup && !context->kernel.counts_swap;
	bool knows_slurm = !context->slurm_result.failed && !context->cgroup_result.failed;

	if (is_uncounted && has_task_plugin(context) &&
	    mm_slurm_conf_is_yes(&context->cgroup, MM_CONF_CONSTRAIN_SWAP)) {
		mm_doctor_report(context, mm_doctor_node_verdict(context),
				 "the kernel does not count swap by cgroup, so task/cgroup refuses "
				 "ConstrainSwapSpace=yes");
		mm_doctor_fix("boot with swapaccount=1, or remove that from %s",
			      context->cgroup.path);
	} else if (context->swap_bytes == 0) {
		report_no_swap(context);
	} else if (is_uncounted) {
		mm_doctor_report(context, MM_NOTE,
				 "%s, not counted by cgroup, so peaks miss what is swapped out",
				 size.text);
		mm_doctor_fix("boot with swapaccount=1");
	} else if (context->site.rules.swap.kind != MM_SIZE_UNSET ||
		   constrains(context, MM_CONF_CONSTRAIN_SWAP)) {
		mm_doctor_report(context, MM_OK, "%s, and a job's share is limited", size.text);
	} else if (knows_slurm) {
		mm_doctor_report(context, MM_NOTE,
				 "a job past its limit is not killed until it has filled all %s",
				 size.text);
		mm_doctor_fix("set 'swap = none' or a size in mem-model.conf, or "
			      "ConstrainSwapSpace=yes in cgroup.conf");
	} else {
		mm_doctor_report(context, MM_NOTE, "%s; whether Slurm limits it was not checked",
				 size.text);
		mm_doctor_fix("fix the unreadable file named above");
	}
}
