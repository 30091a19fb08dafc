#include "record/runs.h"

#include "core/text.h"

#include <string.h>

static struct mm_run run_of(const struct mm_job_record *job)
{
	struct mm_run run = { .peak_bytes = job->least_request_bytes,
			      .floor_bytes = mm_known_or(job->advice_bytes, 0) };

	if (job->outgrew)
		run.kind = MM_RUN_KILLED;
	else if (job->starved)
		run.kind = MM_RUN_STARVED;
	else if (job->failed || job->partial || job->ran_out || job->rereads || job->signalled)
		run.kind = MM_RUN_WEAK;
	if (run.kind == MM_RUN_WEAK)
		run.floor_bytes = mm_max(run.floor_bytes, mm_known_or(job->request_bytes, 0));
	return run;
}

/* Nodes may differ in CPUs, so the one that needs most for each of them decides. */
static double cpus_of(const struct mm_job_record *job)
{
	double cpus = 0;

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		double own = (double)node->request_bytes /
			     (double)mm_max(node->request_per_cpu_bytes, 1) *
			     (double)mm_max(job->peak.bytes, 1) /
			     (double)mm_max(node->peak.bytes, 1);

		if (node->request_per_cpu_bytes != MM_UNKNOWN &&
		    node->request_bytes != MM_UNKNOWN && (cpus == 0 || own < cpus))
			cpus = own;
	}
	return cpus;
}

void mm_history_add(struct mm_history *history, const struct mm_job_record *job)
{
	const struct mm_run_source source = { mm_job_name_of(&job->facts), job->start_time,
					      job->request_bytes, cpus_of(job) };
	size_t place = 0;

	for (; place < history->count && history->sources[place].start_time >= job->start_time;
	     place++)
		if (history->sources[place].start_time == job->start_time &&
		    strcmp(history->sources[place].id.text, source.id.text) == 0)
			return;
	if (job->end_time == MM_UNKNOWN || place == MM_MOST_RUNS)
		return;
	history->count = mm_min(history->count + 1, MM_MOST_RUNS);
	for (size_t i = history->count - 1; i > place; i--) {
		history->runs[i] = history->runs[i - 1];
		history->sources[i] = history->sources[i - 1];
	}
	history->runs[place] = run_of(job);
	history->sources[place] = source;
	if (place == 0)
		MM_COPY(history->name, job->facts.job_name);
}
