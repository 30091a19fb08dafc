#include "record/job-advice.h"

#include "core/text.h"
#include "record/job.h"

#include <ctype.h>
#include <math.h>

struct request_form {
	enum mm_form form;
	uint64_t unit_bytes;
};

/* Prefer the lead node: a step's environment may have lost SLURM_MEM_PER_CPU or _GPU. */
static struct request_form form_of(const struct mm_job_record *job)
{
	const struct mm_node_record *node = job->nodes;

	for (size_t i = 0; i < job->node_count; i++)
		if (mm_node_record_is_lead(&job->nodes[i]) && !mm_node_record_is_lead(node))
			node = &job->nodes[i];
	if (mm_known_or(node->request_per_gpu_bytes, 0) > 0)
		return (struct request_form){ MM_PER_GPU, node->request_per_gpu_bytes };
	if (mm_known_or(node->request_per_cpu_bytes, 0) > 0)
		return (struct request_form){ MM_PER_CPU, node->request_per_cpu_bytes };
	return (struct request_form){ MM_PER_NODE, MM_UNKNOWN };
}

static uint64_t units_of(struct request_form form, uint64_t request_bytes)
{
	return mm_max(mm_known_or(request_bytes, 0) / form.unit_bytes, 1);
}

/* The highest limit at which a process was killed; 0 if no finding says. */
static uint64_t killing_limit_bytes(const struct mm_node_record *node)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < node->finding_count; i++)
		if (mm_finding_is(&node->findings[i], MM_OOM))
			bytes = mm_max(bytes, mm_known_or(node->findings[i].limit_bytes, 0));
	return bytes;
}

static struct mm_evidence evidence_of(const struct mm_node_record *node, struct request_form form,
				      bool keeps_request)
{
	uint64_t likely_bytes = mm_max(node->peak.likely_bytes[1], 1);
	struct mm_evidence evidence = {
		.peak_bytes = mm_max(likely_bytes, mm_known_or(node->least_request_bytes, 0)),
		.request_bytes = node->request_bytes,
		.units = units_of(form, node->request_bytes),
		.ran_out = mm_node_record_outgrew(node),
		.limit_bytes = killing_limit_bytes(node),
		.keep_request = keeps_request,
		.starved_file_bytes = mm_known_or(node->files_bytes, 0),
		.floor_bytes = mm_known_or(node->floor_bytes, 0),
	};

	if (node->outgrew_share && evidence.limit_bytes < node->request_bytes)
		evidence.limit_bytes = 0;
	/* Where a limit is a share of the request, the files must fit in that share too. */
	evidence.reused_file_bytes =
		(uint64_t)fmin((double)mm_known_or(node->reused_file_bytes, 0) *
				       ((double)evidence.peak_bytes / (double)likely_bytes),
			       0x1p60);
	return evidence;
}

static void raise_advice(struct mm_job_advice *advice, const struct mm_node_record *node,
			 struct mm_advice part, uint64_t units)
{
	uint64_t unit_bytes = part.bytes;

	if (units > 1 && unit_bytes != MM_UNKNOWN)
		unit_bytes = (unit_bytes + units * MM_MIB - 1) / (units * MM_MIB) * MM_MIB;
	if (unit_bytes <= advice->unit_bytes)
		return;
	advice->unit_bytes = unit_bytes;
	advice->basis = part.basis;
	advice->file_bytes = part.basis == MM_BY_FILES ? node->reused_file_bytes : 0;
	MM_COPY(advice->floor_cause, part.basis == MM_BY_FLOOR ? node->floor_cause : "");
}

bool mm_step_has_some_units(const struct mm_node_record *node, const struct mm_step_record *step,
			    uint64_t unit_bytes)
{
	return isdigit((unsigned char)*step->step) && !step->own_request &&
	       step->request_bytes < node->request_bytes && step->request_bytes % unit_bytes == 0;
}

static void raise_advice_for_step(struct mm_job_advice *advice, const struct mm_node_record *node,
				  const struct mm_step_record *step, struct request_form form)
{
	const struct mm_evidence evidence = {
		.peak_bytes = step->peak_bytes,
		.request_bytes = step->request_bytes,
		.reused_file_bytes = mm_known_or(node->reused_file_bytes, 0),
	};
	struct mm_advice part;

	if (step->oom_kills > 0 || !mm_step_has_some_units(node, step, form.unit_bytes))
		return;
	part = mm_advise(&evidence);
	/* The minimum headroom alone must not raise the request for every CPU. */
	part.bytes =
		mm_min(part.bytes, mm_max(step->request_bytes,
					  (step->peak_bytes / 100 * 115 / MM_MIB + 1) * MM_MIB));
	raise_advice(advice, node, part, units_of(form, step->request_bytes));
}

struct mm_job_advice mm_job_advise(const struct mm_job_record *job, bool keeps_request)
{
	const struct request_form form = form_of(job);
	struct mm_job_advice advice = { .form = form.form };

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		const struct mm_evidence evidence = evidence_of(node, form, keeps_request);
		const struct mm_advice part = mm_advise(&evidence);

		advice.bytes = mm_max(advice.bytes, part.bytes);
		raise_advice(&advice, node, part, evidence.units);
		for (size_t i = 0; form.form != MM_PER_NODE && i < node->step_count; i++)
			raise_advice_for_step(&advice, node, &node->steps[i], form);
	}
	return advice;
}

uint64_t mm_job_units(const struct mm_job_record *job)
{
	const struct request_form form = form_of(job);
	uint64_t units = 0;

	for (size_t i = 0; i < job->node_count; i++)
		units += units_of(form, job->nodes[i].request_bytes);
	return units;
}

uint64_t mm_job_unit_request_bytes(const struct mm_job_record *job)
{
	return mm_known_or(form_of(job).unit_bytes, job->request_bytes);
}

struct mm_option_text mm_advice_option(enum mm_form form, uint64_t unit_bytes)
{
	static const char *const names[] = { [MM_PER_NODE] = "--mem",
					     [MM_PER_CPU] = "--mem-per-cpu",
					     [MM_PER_GPU] = "--mem-per-gpu" };
	struct mm_option_text option = { "" };

	if (unit_bytes != MM_UNKNOWN)
		MM_FORMAT(option.text, "%s=%s", names[form], mm_size_option(unit_bytes).text);
	return option;
}
