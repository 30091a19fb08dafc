#include "monitor/act/workers.h"

bool mm_worker_start(struct mm_workers *workers, const struct mm_worker_kind *kind, size_t subject,
		     const void *argument)
{
	for (struct mm_worker *worker = workers->list; worker < workers->list + MM_WORKERS;
	     worker++) {
		if (worker->subprocess.pid)
			continue;
		if (mm_subprocess_start(&worker->subprocess, kind->limit_ms, kind->work, argument) <
		    0)
			return false;
		worker->kind = kind;
		worker->subject = subject;
		return true;
	}
	return false;
}

void mm_workers_collect(struct mm_workers *workers, struct mm_job *job)
{
	for (struct mm_worker *worker = workers->list; worker < workers->list + MM_WORKERS;
	     worker++) {
		bool succeeded = false;
		bool ended = mm_subprocess_has_ended(&worker->subprocess, &succeeded);

		if (worker->kind && (ended || worker->subprocess.killed)) {
			worker->kind->done(job, worker->subject,
					   succeeded ? &worker->subprocess : NULL);
			worker->kind = NULL;
		}
		if (ended)
			mm_subprocess_clear(&worker->subprocess);
	}
}

bool mm_workers_are_busy(const struct mm_workers *workers, bool only_speaking)
{
	for (const struct mm_worker *worker = workers->list; worker < workers->list + MM_WORKERS;
	     worker++)
		if (worker->kind && (worker->kind->speaks || !only_speaking))
			return true;
	return false;
}
