#include "record/job.h"

#include "core/advice.h"
#include "core/text.h"
#include "record/imbalance.h"

#include <ctype.h>
#include <inttypes.h>

/* The highest limit at which a process was killed; MM_UNKNOWN if no finding says. */
static uint64_t killing_limit_bytes(const struct mm_job_record *job)
{
	uint64_t bytes = MM_UNKNOWN;

	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);)
		if (mm_finding_is(at.finding, MM_OOM))
			bytes = mm_higher_known(bytes, at.finding->limit_bytes);
	return bytes;
}

static void advise(struct mm_job_record *job)
{
	struct mm_evidence evidence = { .peak_bytes = job->least_request_bytes,
					.request_bytes = job->request_bytes,
					.ran_out = job->outgrew,
					.partial = job->partial,
					.failed = job->failed,
					.keep_request =
						job->ran_out || job->rereads || job->signalled };
	uint64_t limit_bytes = killing_limit_bytes(job);

	for (size_t i = 0; i < job->node_count; i++) {
		const struct mm_node_record *node = &job->nodes[i];

		evidence.files_bytes =
			mm_max(evidence.files_bytes, mm_known_or(node->files_bytes, 0));
		if (node->ran_out || node->rereads)
			evidence.request_bytes =
				mm_max(evidence.request_bytes, node->request_bytes);
	}
	/* Under a step's or a key's lower limit, it is that which was too small. */
	if (job->outgrew && limit_bytes < evidence.request_bytes) {
		evidence.peak_bytes += limit_bytes / 2;
		evidence.ran_out = false;
		evidence.failed = false;
	}
	job->starved = evidence.files_bytes > 0;
	job->advice_bytes = mm_advise_bytes(&evidence);
}

void mm_job_find_highest_task(struct mm_job_record *job)
{
	job->highest_task = NULL;
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		for (size_t i = 0; i < node->task_count; i++) {
			const struct mm_task_record *task = &node->tasks[i];

			if (isdigit((unsigned char)*task->step) &&
			    mm_known_or(task->peak_bytes, 0) >
				    (job->highest_task ? job->highest_task->peak_bytes : 0)) {
				job->highest_task = task;
				job->highest_task_node = node;
			}
		}
	}
}

void mm_job_total(struct mm_job_record *job)
{
	bool ended = false;

	job->peak = job->nodes[0].peak;
	job->request_bytes = job->nodes[0].request_bytes;
	job->whole = true;
	job->end_time = 0;
	for (size_t i = 0; i < job->node_count; i++) {
		const struct mm_node_record *node = &job->nodes[i];

		mm_peak_combine(&job->peak, &node->peak);
		job->least_request_bytes =
			mm_max(job->least_request_bytes, mm_known_or(node->least_request_bytes, 0));
		job->start_time = mm_min(job->start_time, node->start_time);
		job->end_time = mm_max(job->end_time, mm_known_or(node->end_time, 0));
		job->saved_time = mm_max(job->saved_time, node->saved_time);
		ended |= node->end_time != MM_UNKNOWN &&
			 (mm_node_record_is_lead(node) || job->facts.scheduled_time == MM_UNKNOWN);
		job->oom_kills += node->oom_kills;
		job->reported_nodes += node->settled;
		job->ran_out |= node->ran_out;
		job->failed |= node->failed;
		job->whole &= node->whole;
		job->node_oom_kills += mm_known_or(node->node_oom_kills, 0);
		job->outgrew |= mm_node_record_outgrew(node);
		job->signalled |= node->signalled;
		job->rereads |= node->rereads;
	}
	if (!ended)
		job->end_time = MM_UNKNOWN;
	job->partial = !job->whole || job->reported_nodes < job->facts.node_count;
	job->complete = ended && !job->partial;
	job->least_request_bytes = mm_max(job->least_request_bytes, job->peak.likely_bytes[1]);
	advise(job);
	job->median_peak_bytes = job->nodes[(job->node_count - 1) / 2].peak.bytes / 2 +
				 job->nodes[job->node_count / 2].peak.bytes / 2;
	job->lowest_peak_bytes = job->nodes[job->node_count - 1].peak.bytes;
	mm_job_find_highest_task(job);
	mm_imbalance_find(job->nodes, job->node_count, &job->imbalance);
}

struct mm_job_name mm_job_name_of(const struct mm_job_facts *facts)
{
	struct mm_job_name name;

	if (facts->array_task_id != MM_UNKNOWN)
		MM_FORMAT(name.text, "%" PRIu64 "_%" PRIu64, facts->array_job_id,
			  facts->array_task_id);
	else if (facts->het_job_id <= facts->job_id)
		MM_FORMAT(name.text, "%" PRIu64 "+%" PRIu64, facts->het_job_id,
			  facts->job_id - facts->het_job_id);
	else
		MM_FORMAT(name.text, "%" PRIu64, facts->job_id);
	return name;
}

bool mm_job_next_finding(const struct mm_job_record *job, struct mm_finding_cursor *cursor)
{
	for (; cursor->node < job->node_count; cursor->node++, cursor->next = 0) {
		const struct mm_node_record *node = &job->nodes[cursor->node];

		while (cursor->next < node->finding_count) {
			cursor->finding = &node->findings[cursor->next++];
			/* Between steps, what lies in /dev/shm may be there for the next one. */
			if (job->end_time != MM_UNKNOWN ||
			    !mm_finding_is(cursor->finding, MM_LEFTOVER_SHM))
				return true;
		}
	}
	cursor->finding = &job->imbalance;
	return cursor->next++ == 0 && *job->imbalance.kind;
}

struct mm_job_record mm_job_record_of(struct mm_node_record *record)
{
	struct mm_job_record job = { .facts = record->job,
				     .start_time = record->start_time,
				     .nodes = record,
				     .node_count = 1 };

	mm_job_total(&job);
	return job;
}
