#include "monitor/save/late-output.h"

#include "monitor/act/workers.h"
#include "monitor/save/output.h"
#include "monitor/state/snapshot.h"

#define LIMIT_MS 60000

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

void mm_late_output_write(struct mm_job *job, struct mm_output *output)
{
	static const struct mm_worker_kind writing = { LIMIT_MS, write_alone, report_failure,
						       true };
	struct request request = { .output = *output };

	if (!*output->pattern || mm_snapshot(job->state, &request.record) < 0)
		return;
	if (mm_worker_start(job->workers, &writing, &request, job, 0))
		*output->pattern = '\0';
	mm_node_record_release(&request.record);
}
