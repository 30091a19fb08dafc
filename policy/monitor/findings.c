#include "monitor/findings.h"

#include "core/text.h"

/* A step's further nodes only record, so that a wide job prints no more than a narrow one. */
#define SPEAKING_NODES 2

static struct mm_finding new_finding(const struct mm_job *job, const char *kind, uint64_t bytes)
{
	struct mm_finding finding = { .rank = MM_UNKNOWN, .bytes = bytes };

	MM_COPY(finding.kind, kind);
	MM_COPY(finding.node, job->state->record.name);
	return finding;
}

static void keep(struct mm_job *job, const struct mm_finding *finding)
{
	mm_node_record_add_finding(&job->state->record, finding);
	job->changed = true;
}

/* Through the given step, or else the oldest one: the batch script, where there is one. */
static void tell(const struct mm_job *job, const struct mm_step *step, const char *text)
{
	for (const struct mm_step *other = job->steps; other && !step; other = other->next)
		if (other->phase == MM_STEP_RUNNING)
			step = other;
	if (step && step->node_index < SPEAKING_NODES)
		mm_step_send(step, MM_MESSAGE_SAY, text);
}

void mm_find_lifted(struct mm_job *job, const struct mm_step *step)
{
	const struct mm_meter *meter = step ? &step->meter : &job->state->meter;
	const struct mm_limits *limits =
		step ? &step->governor.planned : &job->state->governor.planned;
	struct mm_finding finding =
		new_finding(job, "near-limit", meter->estimator.resident_need_bytes);

	if (step)
		MM_COPY(finding.step, step->record.step);
	MM_FORMAT(finding.text,
		  "%s%s on %s has reached memory.high (%s); lifted it%s%s to keep full speed",
		  step ? "step " : "the job", finding.step, finding.node,
		  mm_size_human(limits->high_bytes).text,
		  limits->max_bytes == MM_UNLIMITED ? "" : " to the hard limit of ",
		  limits->max_bytes == MM_UNLIMITED ? "" : mm_size_human(limits->max_bytes).text);
	keep(job, &finding);
	tell(job, step, finding.text);
}

void mm_find_oom(struct mm_job *job)
{
	struct mm_finding finding = new_finding(job, "oom", job->state->meter.estimator.peak.bytes);

	MM_FORMAT(finding.text,
		  "the kernel killed a process on %s for lack of memory, with the job at %s",
		  finding.node, mm_size_human(finding.bytes).text);
	keep(job, &finding);
	tell(job, NULL, finding.text);
}
