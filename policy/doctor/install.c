/* Whether Slurm will load the plugin, and the plugin will find its monitor. */
#include "core/text.h"
#include "doctor/checks.h"
#include "doctor/symbol.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE "'required " MM_PLUGIN_PATH "'"
#define SUBMISSION_FAILS "their sbatch and srun fail"

void mm_check_plugstack(struct mm_exam *exam)
{
	const struct mm_plugstack *stack = &exam->stack;

	if (mm_exam_tell_fault(exam, &exam->stack_fault) ||
	    mm_exam_tell_private(exam, MM_BROKEN, stack->path, SUBMISSION_FAILS) ||
	    mm_exam_tell_private(exam, MM_BROKEN, stack->first.file, SUBMISSION_FAILS))
		return;
	if (stack->second.line) {
		mm_exam_say(exam, MM_BROKEN,
			    "the plugin is loaded twice: %s, line %d, and %s, line %d",
			    stack->first.file, stack->first.line, stack->second.file,
			    stack->second.line);
		mm_exam_fix("delete one of them");
	} else if (stack->first.line) {
		mm_exam_say(exam, MM_OK, "%s, line %d", stack->first.file, stack->first.line);
	} else if (stack->ignored.line) {
		mm_exam_say(exam, MM_BROKEN,
			    "Slurm ignores %s, line %d, which starts with neither 'required' nor "
			    "'optional'",
			    stack->ignored.file, stack->ignored.line);
		mm_exam_fix("write " LINE);
	} else {
		mm_exam_say(exam, MM_BROKEN, "no line loads the plugin");
		mm_exam_fix("add " LINE " to %s", stack->path);
	}
}

static const char *consequence(const struct mm_exam *exam)
{
	if (!exam->stack.first.line)
		return "";
	return exam->stack.is_required ? ", so every job fails" : ", so Slurm skips it";
}

/* Says why, if there is no path to check. */
static bool find_plugin(struct mm_exam *exam, char path[PATH_MAX])
{
	const char *written = exam->stack.first.line ? exam->stack.plugin : MM_PLUGIN_PATH;
	char folders[PATH_MAX];

	if (strchr(written, '\r')) {
		mm_exam_say(exam, MM_BROKEN, "Slurm takes a carriage return for part of its name%s",
			    consequence(exam));
		mm_exam_fix("give %s Unix line endings", exam->stack.first.file);
		return false;
	}
	if (*written == '/')
		return mm_format(path, PATH_MAX, "%s", written);
	if (!mm_plugstack_folders(&exam->slurm, folders))
		mm_exam_say(exam, MM_NOTE, "not checked: Slurm's default PluginDir is unknown");
	else if (mm_plugstack_search(folders, written, path))
		return true;
	else
		mm_exam_say(exam, MM_BROKEN, "%s is not in PluginDir, %s%s", written, folders,
			    consequence(exam));
	mm_exam_fix("write " LINE);
	return false;
}

static void compare_releases(struct mm_exam *exam, const char *path, unsigned built_for)
{
	const unsigned installed = exam->slurm_release;

	if (!installed) {
		mm_exam_say(exam, MM_NOTE, "built for Slurm %u.%02u, which was not checked: %s",
			    built_for >> 8, built_for & 0xff, exam->release_fault.error.text);
		mm_exam_fix("put a working squeue on the PATH");
	} else if (installed != built_for) {
		mm_exam_say(exam, MM_BROKEN, "%s is built for Slurm %u.%02u, not %u.%02u%s", path,
			    built_for >> 8, built_for & 0xff, installed >> 8, installed & 0xff,
			    consequence(exam));
		mm_exam_fix(
			"rebuild it with the installed Slurm's headers, or install its package");
	} else {
		mm_exam_say(exam, MM_OK, "%s is built for this Slurm, %u.%02u", path,
			    installed >> 8, installed & 0xff);
	}
}

void mm_check_plugin(struct mm_exam *exam)
{
	char path[PATH_MAX];
	uint32_t version;
	int fd;

	if (!find_plugin(exam, path) ||
	    mm_exam_tell_private(exam, MM_BROKEN, path, "their sbatch and srun cannot load it"))
		return;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0) {
		bool is_closed = errno == EACCES;

		/* sbatch and srun load it as the user, so one that is closed to us is broken. */
		mm_exam_say(exam, MM_BROKEN, "cannot open %s (%m)%s", path, consequence(exam));
		mm_exam_fix(is_closed ? "let every user read it" :
					"install it on this host, or correct the path");
		return;
	}
	if (mm_symbol_read(fd, "plugin_version", &version)) {
		compare_releases(exam, path, version >> 8);
	} else {
		mm_exam_say(exam, MM_BROKEN, "%s is no Slurm plugin%s", path, consequence(exam));
		mm_exam_fix("install it again, or correct the path");
	}
	close(fd);
}

void mm_check_monitor(struct mm_exam *exam)
{
	struct stat status;
	int fault = stat(MM_MONITOR_PATH, &status) < 0 ? errno : 0;

	/* By its mode, since root is the one who runs it. */
	if (!fault && S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR)) {
		mm_exam_say(exam, MM_OK, MM_MONITOR_PATH);
	} else if (fault == EACCES && !exam->is_root) {
		mm_exam_say(exam, MM_NOTE, "not checked: " MM_MONITOR_PATH " is closed to you");
		mm_exam_fix("run this as root");
	} else {
		mm_exam_say(exam, mm_exam_node_verdict(exam),
			    MM_MONITOR_PATH " is %s, so nothing can be measured here",
			    fault ? "missing" : "not executable");
		mm_exam_fix("install mem-model again on this host");
	}
}
