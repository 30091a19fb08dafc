#include "doctor/checks.h"

#include "base/text.h"
#include "slurm/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_LIMIT_MS 10000
#define TEXT_SIZE 960

static uint64_t swap_bytes(void)
{
	static const char key[] = "SwapTotal:";
	FILE *file = fopen("/proc/meminfo", "re");
	uint64_t bytes = 0;
	char line[128];

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file))
		if (strncmp(line, key, strlen(key)) == 0)
			bytes = strtoull(line + strlen(key), NULL, 10) * MM_KIB;
	fclose(file);
	return bytes;
}

/* From "slurm 24.11.5", or Debian's "slurm-wlm 24.11.5", after any warnings. */
static int read_release(const char *squeue, unsigned *release, struct mm_error *error)
{
	const char *const argv[] = { "squeue", "--version", NULL };
	char output[8192];
	unsigned long year;
	char *word;

	if (mm_slurm_run(squeue, argv, VERSION_LIMIT_MS, output, sizeof(output), error) < 0)
		return -1;
	word = strrchr(mm_trim(output), ' ');
	year = word ? strtoul(word, &word, 10) : 0;
	if (year == 0 || *word != '.')
		return mm_fail(error, "squeue --version said '%.64s'", output);
	*release = MM_RELEASE(year, strtoul(word + 1, NULL, 10));
	return 0;
}

static void save_result(struct mm_read_result *outcome, int result)
{
	outcome->failed = result < 0;
	outcome->number = errno;
}

static void read_slurm_files(struct mm_doctor_context *context)
{
	char path[PATH_MAX];

	save_result(&context->slurm_result,
		    mm_slurm_conf_read(context->install.conf, &context->slurm,
				       &context->slurm_result.error));
	save_result(&context->stack_result, mm_plugstack_read(&context->slurm, &context->stack,
							      &context->stack_result.error));
	mm_slurm_conf_beside(context->slurm.path, "cgroup.conf", path);
	save_result(&context->cgroup_result,
		    mm_slurm_conf_read(path, &context->cgroup, &context->cgroup_result.error));
	if (access(path, F_OK) < 0 && errno == ENOENT)
		context->cgroup_result.failed = false;
}

void mm_doctor_gather(struct mm_doctor_context *context, bool as_compute_node)
{
	struct mm_slurm_daemon slurmd;

	context->is_root = geteuid() == 0;
	context->kernel = mm_cgroup_features();
	context->swap_bytes = swap_bytes();
	mm_slurm_install_find(&context->install);
	mm_slurm_install_export(&context->install);
	context->has_slurm_conf = *context->install.conf;
	if (context->has_slurm_conf)
		read_slurm_files(context);
	save_result(&context->site_result, mm_plugstack_apply(&context->stack, &context->site,
							      &context->site_result.error));
	context->site_result.number = access(MM_SITE_PATH, R_OK) < 0 ? errno : 0;
	/* Given a slurm.conf that is not there, Slurm's commands wait a minute for it. */
	if (!context->slurm_result.failed)
		save_result(&context->release_result,
			    read_release(context->install.squeue, &context->slurm_release,
					 &context->release_result.error));
	/* A host with no Slurm at all is for `mem-model run`. */
	context->runs_jobs = as_compute_node || mm_slurm_daemon_find(MM_SLURMD, &slurmd) ||
			     !(context->has_slurm_conf || context->slurm_release);
}

void mm_doctor_report(struct mm_doctor_context *context, enum mm_verdict verdict,
		      const char *format, ...)
{
	static const char *const words[] = {
		[MM_OK] = "ok", [MM_NOTE] = "note", [MM_BROKEN] = "broken"
	};
	char text[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	context->counts[verdict]++;
	mm_line(stdout, "%-7s %s: %s", words[verdict], context->topic, text);
}

void mm_doctor_fix(const char *format, ...)
{
	char text[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	mm_line(stdout, "        fix: %s", text);
}

enum mm_verdict mm_doctor_node_verdict(const struct mm_doctor_context *context)
{
	return context->runs_jobs ? MM_BROKEN : MM_NOTE;
}

bool mm_doctor_report_read_error(struct mm_doctor_context *context,
				 const struct mm_read_result *outcome)
{
	if (!outcome->failed)
		return false;
	if (outcome->number == EACCES && !context->is_root) {
		mm_doctor_report(context, MM_NOTE, "not checked: %s", outcome->error.text);
		mm_doctor_fix("run this as root; users' commands read the file too, so make it "
			      "readable by all");
	} else {
		mm_doctor_report(context, MM_BROKEN, "%s", outcome->error.text);
		mm_doctor_fix(outcome->number == ELOOP ? "remove that include" :
							 "restore the file, or correct its name");
	}
	return true;
}

bool mm_doctor_report_unreadable(struct mm_doctor_context *context, enum mm_verdict verdict,
				 const char *path, const char *consequence)
{
	struct stat status;

	/* Group bits may be an ACL's mask, or a group that all users are in. */
	if (stat(path, &status) < 0 || (status.st_mode & (S_IRGRP | S_IROTH)))
		return false;
	mm_doctor_report(context, verdict, "users cannot read %s, so %s", path, consequence);
	mm_doctor_fix("chmod a+r %s", path);
	return true;
}
