#include "monitor/save/output.h"

#include "base/text.h"
#include "monitor/act/workers.h"
#include "monitor/state/snapshot.h"
#include "record/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#define LATE_LIMIT_MS 60000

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

struct request {
	struct mm_output output; /* a copy: the original is in shared memory, and we clear it */
	struct mm_node_record record;
};

static int write_alone(const void *argument)
{
	const struct request *request = argument;
	struct mm_node_record record = request->record;
	const struct mm_job_record alone = mm_job_record_of(&record);
	struct mm_error error;

	if (mm_output_write(&request->output, &alone, record.name, &error) == 0)
		*error.text = '\0';
	return mm_subprocess_reply(&error, sizeof(error));
}

static void report_failure(void *context, size_t index, const struct mm_subprocess *result)
{
	const struct mm_job *job = context;
	struct mm_error error = { "the file of --mem-model-output was not written in time" };
	const struct mm_step *step = job->steps;

	(void)index;
	if (result)
		mm_subprocess_read_reply(result, &error, sizeof(error));
	if (!*error.text)
		return;
	mm_log(MM_LOG_WARNING, "%s", error.text);
	while (step && (step->reply_by_ms == 0 || step->node_index != 0))
		step = step->next;
	if (step)
		mm_step_send(step, MM_MESSAGE_PRINT, error.text);
}

void mm_output_write_late(struct mm_job *job, struct mm_output *output)
{
	static const struct mm_worker_kind writing = { LATE_LIMIT_MS, write_alone, report_failure,
						       true };
	struct request request = { .output = *output };

	if (!*output->pattern || mm_snapshot(job->state, &request.record) < 0)
		return;
	if (mm_worker_start(job->workers, &writing, &request, job, 0))
		*output->pattern = '\0';
	mm_node_record_release(&request.record);
}
