#include "cli/complain.h"
#include "cli/verbs.h"
#include "doctor/checks.h"

#include <getopt.h>
#include <stdlib.h>

static const char help[] =
	"usage: " MM_DOCTOR_USAGE "\n\n"
	"Checks this host's kernel, Slurm's settings, the install and the store, and "
	"prints\n"
	"the fix for each finding. It changes nothing, and exits 1 only if something is broken.\n"
	"Run it as root on a compute node to check everything. SLURM_CONF names another "
	"slurm.conf.\n\n"
	"  --compute-node  check this host as a compute node, even if slurmd is not running\n";

static const struct check {
	const char *topic;
	void (*run)(struct mm_doctor_context *context);
	bool needs_slurm_conf;
} checks[] = {
	{ "host", mm_check_host, false },
	{ "cgroup", mm_check_cgroup_v2, false },
	{ "peak", mm_check_peak, false },
	{ "pressure", mm_check_pressure, false },
	{ "kernel log", mm_check_kernel_log, false },
	{ "slurm.conf", mm_check_slurm_conf, false },
	{ "plugstack.conf", mm_check_plugstack, true },
	{ "plugin", mm_check_plugin, true },
	{ "monitor", mm_check_monitor, false },
	{ "settings", mm_check_settings, false },
	{ "job cgroups", mm_check_job_cgroups, true },
	{ "task cgroups", mm_check_task_cgroups, true },
	{ "PrologFlags", mm_check_contain, true },
	{ "cgroup.conf", mm_check_slurm_limits, true },
	{ "OverMemoryKill", mm_check_over_memory_kill, true },
	{ "VSizeFactor", mm_check_vsize_factor, true },
	{ "swap", mm_check_swap, false },
	{ "retry", mm_check_retry, true },
	{ "borrowing", mm_check_borrowing, true },
	{ "cli_filter", mm_check_filter, true },
	{ "store", mm_check_store, false },
	{ "mail", mm_check_mail, true },
	{ "comment field", mm_check_comments, true },
};

static int run_checks(bool as_compute_node)
{
	static struct mm_doctor_context context;
	const unsigned *counts = context.counts;

	mm_doctor_gather(&context, as_compute_node);
	for (size_t i = 0; i < MM_COUNT(checks); i++) {
		if (checks[i].needs_slurm_conf &&
		    (!context.has_slurm_conf || context.slurm_result.failed))
			continue;
		context.topic = checks[i].topic;
		checks[i].run(&context);
		/* The next may take seconds. */
		fflush(stdout);
	}
	printf("%u broken, %u note%s\n", counts[MM_BROKEN], counts[MM_NOTE],
	       counts[MM_NOTE] == 1 ? "" : "s");
	return counts[MM_BROKEN] ? EXIT_FAILURE : EXIT_SUCCESS;
}

int mm_verb_doctor(int argc, char **argv)
{
	static const struct option options[] = { { "compute-node", no_argument, NULL, 'c' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	bool as_compute_node = false;
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (option != 'c')
			return mm_complain_of_option(option, argv);
		as_compute_node = true;
	}
	if (optind < argc)
		return mm_complain(MM_EXIT_USAGE,
				   "doctor checks the host that it runs on, and takes no '%.64s'",
				   argv[optind]);
	return run_checks(as_compute_node);
}
