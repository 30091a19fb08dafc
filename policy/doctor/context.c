#include "doctor/context.h"

#include "core/text.h"
#include "slurm/command.h"

#include <errno.h>
#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_LIMIT_MS 10000
#define TEXT_SIZE 960

static bool is_slurmd(const char *name_path)
{
	FILE *file = fopen(name_path, "re");
	char name[32];
	bool found = file && fgets(name, sizeof(name), file) && strcmp(name, "slurmd\n") == 0;

	if (file)
		fclose(file);
	return found;
}

static bool slurmd_runs(void)
{
	glob_t names = { 0 };
	bool found = false;

	if (glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &names) == 0)
		for (size_t i = 0; i < names.gl_pathc && !found; i++)
			found = is_slurmd(names.gl_pathv[i]);
	globfree(&names);
	return found;
}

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
static int read_release(unsigned *release, struct mm_error *error)
{
	const char *const argv[] = { "squeue", "--version", NULL };
	char output[8192];
	unsigned long year;
	char *word;

	if (mm_slurm_run("squeue", argv, VERSION_LIMIT_MS, output, sizeof(output), error) < 0)
		return -1;
	word = strrchr(mm_trim(output), ' ');
	year = word ? strtoul(word, &word, 10) : 0;
	if (year == 0 || *word != '.')
		return mm_fail(error, "squeue --version said '%.64s'", output);
	*release = MM_RELEASE(year, strtoul(word + 1, NULL, 10));
	return 0;
}

static void keep(struct mm_fault *fault, int result)
{
	fault->happened = result < 0;
	fault->number = errno;
}

static void read_slurm_files(struct mm_exam *exam, char path[PATH_MAX])
{
	keep(&exam->slurm_fault, mm_slurm_conf_read(path, &exam->slurm, &exam->slurm_fault.error));
	keep(&exam->stack_fault,
	     mm_plugstack_read(&exam->slurm, &exam->stack, &exam->stack_fault.error));
	mm_slurm_conf_beside(exam->slurm.path, "cgroup.conf", path);
	keep(&exam->cgroup_fault,
	     mm_slurm_conf_read(path, &exam->cgroup, &exam->cgroup_fault.error));
	if (access(path, F_OK) < 0 && errno == ENOENT)
		exam->cgroup_fault.happened = false;
}

void mm_exam_gather(struct mm_exam *exam, bool as_compute_node)
{
	char path[PATH_MAX];

	exam->is_root = geteuid() == 0;
	exam->kernel = mm_cgroup_abilities();
	exam->swap_bytes = swap_bytes();
	exam->has_slurm_conf = mm_slurm_conf_find(path);
	if (exam->has_slurm_conf)
		read_slurm_files(exam, path);
	keep(&exam->site_fault,
	     mm_plugstack_apply(&exam->stack, &exam->site, &exam->site_fault.error));
	exam->site_fault.number = access(MM_SITE_PATH, R_OK) < 0 ? errno : 0;
	/* Given a slurm.conf that is not there, Slurm's commands wait a minute for it. */
	if (!exam->slurm_fault.happened)
		keep(&exam->release_fault,
		     read_release(&exam->slurm_release, &exam->release_fault.error));
	/* A host with no Slurm at all is for `mem-model run`. */
	exam->runs_jobs =
		as_compute_node || slurmd_runs() || !(exam->has_slurm_conf || exam->slurm_release);
}

void mm_exam_say(struct mm_exam *exam, enum mm_verdict verdict, const char *format, ...)
{
	static const char *const words[] = {
		[MM_OK] = "ok", [MM_NOTE] = "note", [MM_BROKEN] = "broken"
	};
	char text[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	exam->counts[verdict]++;
	mm_line(stdout, "%-7s %s: %s", words[verdict], exam->topic, text);
}

void mm_exam_fix(const char *format, ...)
{
	char text[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	mm_line(stdout, "        fix: %s", text);
}

enum mm_verdict mm_exam_node_verdict(const struct mm_exam *exam)
{
	return exam->runs_jobs ? MM_BROKEN : MM_NOTE;
}

bool mm_exam_tell_fault(struct mm_exam *exam, const struct mm_fault *fault)
{
	if (!fault->happened)
		return false;
	if (fault->number == EACCES && !exam->is_root) {
		mm_exam_say(exam, MM_NOTE, "not checked: %s", fault->error.text);
		mm_exam_fix(
			"run this as root; users' commands read the file too, so open it to all");
	} else {
		mm_exam_say(exam, MM_BROKEN, "%s", fault->error.text);
		mm_exam_fix(fault->number == ELOOP ? "remove that include" :
						     "restore the file, or correct its name");
	}
	return true;
}

bool mm_exam_tell_private(struct mm_exam *exam, enum mm_verdict verdict, const char *path,
			  const char *consequence)
{
	struct stat status;

	/* Group bits may be an ACL's mask, or a group that all users are in. */
	if (stat(path, &status) < 0 || (status.st_mode & (S_IRGRP | S_IROTH)))
		return false;
	mm_exam_say(exam, verdict, "users cannot read %s, so %s", path, consequence);
	mm_exam_fix("chmod a+r %s", path);
	return true;
}
