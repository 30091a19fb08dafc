#include "monitor/save/output.h"

#include "core/text.h"
#include "record/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

static int name_file(const struct mm_output *output, const struct mm_job_facts *facts,
		     const char *node, char path[PATH_MAX], struct mm_error *error)
{
	const struct passwd *owner = getpwuid((uid_t)facts->uid);
	char job_id[24];
	struct mm_filename_values values = { .job_id = facts->job_id,
					     .array_job_id = facts->array_job_id,
					     .array_task_id = facts->array_task_id,
					     .job_name = facts->job_name,
					     .user = owner ? owner->pw_name : "nobody",
					     .node = node };

	/* With no facts at all, the job's id at least keeps array members' files apart. */
	if (facts->scheduled_time == MM_UNKNOWN && !facts->is_provisional) {
		MM_FORMAT(job_id, "%" PRIu64, facts->job_id);
		values.array_task_id = facts->job_id;
		values.job_name = job_id;
	}
	return mm_filename_expand(output->pattern, &values, path, PATH_MAX, error);
}

/* With a name: /dev/stdout here is the monitor's nameless buffer, and not the job's output. */
static bool is_regular_file(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0;
}

static int write_file(const char *path, const struct mm_job_record *job, struct mm_error *error)
{
	/* O_NONBLOCK, so that a FIFO with no reader holds nothing up. */
	int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY, 0666);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	bool failed;

	if (!out && errno != ENXIO)
		return mm_fail(error, "cannot write %s: %m", path);
	if (!out || !is_regular_file(fd)) {
		if (out)
			fclose(out);
		return mm_fail(error, "cannot write %s: not a regular file", path);
	}
	failed = ftruncate(fd, 0) < 0;
	mm_job_record_write(job, out);
	failed |= ferror(out) != 0;
	return fclose(out) != 0 || failed ? mm_fail(error, "cannot write %s: %m", path) : 0;
}

int mm_output_write(const struct mm_output *output, const struct mm_job_record *job,
		    const char *node, struct mm_error *error)
{
	char path[PATH_MAX];

	umask((mode_t)output->umask);
	if (mm_drop_privileges(job->facts.uid, output->gid, output->groups) < 0)
		return mm_fail(error, "cannot become the job's owner to write %s: %m",
			       output->pattern);
	if (name_file(output, &job->facts, node, path, error) < 0)
		return -1;
	if (*path != '/' && chdir(output->directory) < 0)
		return mm_fail(error, "cannot write %s in %s: %m", path, output->directory);
	return write_file(path, job, error);
}
