#include "monitor/act/workers.h"

#include "base/log.h"

bool mm_worker_start(struct mm_workers *workers, const struct mm_worker_kind *kind,
		     const void *argument, void *context, size_t index)
{
	for (size_t i = 0; i < MM_WORKERS; i++) {
		struct mm_worker *worker = &workers->list[i];

		if (worker->subprocess.pid)
			continue;
		if (mm_subprocess_start(&worker->subprocess, kind->limit_ms, kind->work, argument) <
		    0) {
			mm_log(MM_LOG_DEBUG, "cannot start a subprocess: %m");
			return false;
		}
		worker->kind = kind;
		worker->context = context;
		worker->index = index;
		return true;
	}
	mm_log(MM_LOG_DEBUG, "cannot start a subprocess: all %d are busy", MM_WORKERS);
	return false;
}

void mm_workers_collect(struct mm_workers *workers)
{
	for (size_t i = 0; i < MM_WORKERS; i++) {
		struct mm_worker *worker = &workers->list[i];
		bool succeeded = false;
		bool ended = mm_subprocess_has_ended(&worker->subprocess, &succeeded);

		if (worker->kind && (ended || worker->subprocess.killed)) {
			worker->kind->done(worker->context, worker->index,
					   succeeded ? &worker->subprocess : NULL);
			worker->kind = NULL;
		}
		if (ended)
			mm_subprocess_clear(&worker->subprocess);
	}
}

bool mm_workers_are_busy(const struct mm_workers *workers, const struct mm_worker_kind *kind)
{
	for (size_t i = 0; i < MM_WORKERS; i++)
		if (workers->list[i].kind && (!kind || workers->list[i].kind == kind))
			return true;
	return false;
}

bool mm_workers_may_print(const struct mm_workers *workers)
{
	for (size_t i = 0; i < MM_WORKERS; i++)
		if (workers->list[i].kind && workers->list[i].kind->prints)
			return true;
	return false;
}

bool mm_workers_are_stuck(const struct mm_workers *workers)
{
	for (size_t i = 0; i < MM_WORKERS; i++)
		if (workers->list[i].subprocess.killed)
			return true;
	return false;
}
