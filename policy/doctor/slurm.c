/* slurm.conf: who makes a job's cgroup, and Slurm's other ways to limit memory. */
#include "doctor/checks.h"

#include <stdlib.h>
#include <unistd.h>

void mm_check_host(struct mm_doctor_context *context)
{
	if (context->runs_jobs)
		return;
	mm_doctor_report(context, MM_NOTE,
			 "no running slurmd was found, so problems that affect only compute nodes "
			 "are shown as notes");
	mm_doctor_fix("run this on a compute node too, or add --compute-node if this is one");
}

void mm_check_slurm_conf(struct mm_doctor_context *context)
{
	if (!context->has_slurm_conf) {
		mm_doctor_report(context, MM_NOTE, "none found, so Slurm's set-up was not checked");
		mm_doctor_fix("set SLURM_CONF, if this host has Slurm; mem-model run needs none");
	} else if (!mm_doctor_report_read_error(context, &context->slurm_result)) {
		mm_doctor_report(context, MM_OK, "%s", context->slurm.path);
	}
}

static bool tracks_by_cgroup(const struct mm_doctor_context *context)
{
	return !*context->slurm.values[MM_CONF_PROCTRACK_TYPE] ||
	       mm_slurm_conf_mentions(&context->slurm, MM_CONF_PROCTRACK_TYPE, "cgroup");
}

/* Slurm's cgroup plugin other than proctrack's, or NULL. */
static const char *other_cgroup_plugin(const struct mm_doctor_context *context)
{
	if (mm_slurm_conf_mentions(&context->slurm, MM_CONF_TASK_PLUGIN, "cgroup"))
		return "task/cgroup";
	if (mm_slurm_conf_mentions(&context->slurm, MM_CONF_GATHER_TYPE, "cgroup"))
		return "jobacct_gather/cgroup";
	return NULL;
}

bool mm_doctor_makes_cgroups(const struct mm_doctor_context *context)
{
	return !tracks_by_cgroup(context) && !other_cgroup_plugin(context);
}

static void check_own_cgroups(struct mm_doctor_context *context)
{
	const char *lack = NULL;

	if (access("/run/systemd/system", F_OK) < 0)
		lack = "systemd does not run here";
	else if (access("/usr/bin/busctl", X_OK) < 0 && access("/bin/busctl", X_OK) < 0)
		lack = "busctl is missing";
	else if (access("/run/dbus/system_bus_socket", F_OK) < 0)
		lack = "there is no system bus";
	if (!lack) {
		mm_doctor_report(context, MM_OK,
				 "Slurm makes none, so mem-model does, under a systemd scope");
		return;
	}
	mm_doctor_report(context, mm_doctor_node_verdict(context),
			 "Slurm makes none, and mem-model cannot, since %s", lack);
	mm_doctor_fix("set ProctrackType=proctrack/cgroup in slurm.conf, or provide systemd, its "
		      "busctl and D-Bus");
}

void mm_check_job_cgroups(struct mm_doctor_context *context)
{
	if (mm_doctor_makes_cgroups(context)) {
		check_own_cgroups(context);
	} else if (!tracks_by_cgroup(context)) {
		mm_doctor_report(context, MM_BROKEN,
				 "%s with ProctrackType=%s leaves jobs unmeasured",
				 other_cgroup_plugin(context),
				 context->slurm.values[MM_CONF_PROCTRACK_TYPE]);
		mm_doctor_fix("set ProctrackType=proctrack/cgroup in slurm.conf");
	} else if (mm_slurm_conf_lists(&context->cgroup, MM_CONF_CGROUP_PLUGIN, "cgroup/v1") ||
		   mm_slurm_conf_lists(&context->cgroup, MM_CONF_CGROUP_PLUGIN, "disabled")) {
		mm_doctor_report(context, MM_BROKEN, "CgroupPlugin=%s keeps Slurm from cgroup v2",
				 context->cgroup.values[MM_CONF_CGROUP_PLUGIN]);
		mm_doctor_fix("set CgroupPlugin=autodetect in %s", context->cgroup.path);
	} else {
		mm_doctor_report(context, MM_OK, "Slurm makes them (proctrack/cgroup)");
	}
}

void mm_check_contain(struct mm_doctor_context *context)
{
	/* The last two imply the first. */
	static const char *const flags[] = { "Contain", "X11", "RunInJob" };

	if (!tracks_by_cgroup(context))
		return;
	for (size_t i = 0; i < MM_COUNT(flags); i++) {
		if (mm_slurm_conf_lists(&context->slurm, MM_CONF_PROLOG_FLAGS, flags[i])) {
			mm_doctor_report(context, MM_OK, "%s keeps a job's cgroup between steps",
					 flags[i]);
			return;
		}
	}
	mm_doctor_report(
		context, MM_NOTE,
		"without Contain, steps are measured separately, and what stays in /dev/shm "
		"between them is missed");
	mm_doctor_fix("add Contain to PrologFlags in slurm.conf");
}

void mm_check_over_memory_kill(struct mm_doctor_context *context)
{
	const struct mm_slurm_conf *conf = &context->slurm;
	bool by_process = mm_slurm_conf_mentions(conf, MM_CONF_GATHER_TYPE, "linux");

	if (!mm_slurm_conf_lists(conf, MM_CONF_GATHER_PARAMS, "OverMemoryKill")) {
		mm_doctor_report(context, MM_OK, "off");
		return;
	}
	if (by_process && mm_slurm_conf_lists(conf, MM_CONF_GATHER_PARAMS, "UsePSS"))
		mm_doctor_report(
			context, MM_NOTE,
			"on, with UsePSS: Slurm may kill a step before our limits explain why");
	else if (by_process)
		mm_doctor_report(context, MM_BROKEN,
				 "Slurm counts a shared page once for each process, and kills jobs "
				 "that fit");
	else if (mm_slurm_conf_mentions(conf, MM_CONF_GATHER_TYPE, "cgroup"))
		mm_doctor_report(context, MM_BROKEN,
				 "Slurm kills by a figure that can be well above a job's need");
	else
		mm_doctor_report(context, MM_NOTE,
				 "on, but it has no effect without a JobAcctGatherType");
	mm_doctor_fix("remove it from JobAcctGatherParams in slurm.conf; 'default = shared' in "
		      "mem-model.conf holds jobs to their requests");
}

void mm_check_vsize_factor(struct mm_doctor_context *context)
{
	unsigned long percent = strtoul(context->slurm.values[MM_CONF_VSIZE_FACTOR], NULL, 0);

	if (percent == 0) {
		mm_doctor_report(context, MM_OK, "off");
		return;
	}
	/* slurmstepd sets RLIMIT_AS from it, with or without OverMemoryKill. */
	mm_doctor_report(
		context, MM_BROKEN,
		"address space is limited to %lu%% of the request, so jobs that fit fail to "
		"map memory",
		percent);
	mm_doctor_fix("remove VSizeFactor from slurm.conf");
}
