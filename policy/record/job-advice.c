#include "record/job-advice.h"

#include "base/text.h"
#include "measure/size-clues.h"
#include "record/job.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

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

/* Capped, so that a sum cannot overflow. */
static uint64_t scaled(uint64_t bytes, double factor)
{
	return (uint64_t)fmin((double)bytes * factor, 0x1p60);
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
				      bool keeps_request, uint64_t growth_bytes)
{
	uint64_t likely_bytes = mm_max(node->peak.likely_bytes[1], 1);
	struct mm_evidence evidence = {
		.peak_bytes = mm_max(likely_bytes, mm_known_or(node->least_request_bytes, 0)),
		.request_bytes = mm_node_allowed_bytes(node),
		.units = units_of(form, node->request_bytes),
		.ran_out = mm_node_record_outgrew(node),
		.limit_bytes = killing_limit_bytes(node),
		.keep_request = keeps_request,
		.starved_file_bytes = mm_known_or(node->files_bytes, 0),
		.floor_bytes = mm_known_or(node->floor_bytes, 0),
	};
	/* Where a limit is a share of the request, the files must fit in that share too. */
	double factor = (double)evidence.peak_bytes / (double)likely_bytes;

	if (node->outgrew_share && evidence.limit_bytes < evidence.request_bytes)
		evidence.limit_bytes = 0;
	evidence.reused_file_bytes = scaled(mm_known_or(node->reused_file_bytes, 0), factor);
	evidence.peak_bytes += scaled(growth_bytes, factor);
	return evidence;
}

static void raise_advice(struct mm_job_advice *advice, const struct mm_node_record *node,
			 struct mm_advice part, uint64_t units)
{
	uint64_t unit_bytes = part.bytes;

	if (units > 1 && unit_bytes != MM_UNKNOWN)
		unit_bytes = mm_divide_up(unit_bytes, units * MM_MIB) * MM_MIB;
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
		.request_bytes = mm_node_allowed_part_bytes(node, step->request_bytes),
		.reused_file_bytes = mm_known_or(node->reused_file_bytes, 0),
	};
	struct mm_advice part;

	if (step->oom_kills > 0 || !mm_step_has_some_units(node, step, form.unit_bytes))
		return;
	part = mm_advise(&evidence);
	/* The minimum headroom alone must not raise the request for every CPU. */
	part.bytes =
		mm_min(part.bytes, mm_max(evidence.request_bytes,
					  (step->peak_bytes / 100 * 115 / MM_MIB + 1) * MM_MIB));
	raise_advice(advice, node, part, units_of(form, step->request_bytes));
}

/* The heap for the largest JVM of any node. What no scan saw may have been Java's. */
static uint64_t java_heap_bytes(const struct mm_job_record *job)
{
	uint64_t bytes = 0;

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		uint64_t unseen_bytes = mm_commands_unseen_bytes(
			node->commands, node->command_count, node->peak.bytes);

		for (size_t i = 0; i < node->command_count; i++)
			if (mm_command_is_java(node->commands[i].name))
				bytes = mm_max(bytes, node->commands[i].peak_bytes + unseen_bytes);
	}
	return bytes > 0 ? mm_advise_java_heap_bytes(bytes) : 0;
}

/* What the node's peak would rise by, if all its JVMs filled such a heap at once. */
static uint64_t java_growth_bytes(const struct mm_node_record *node, uint64_t heap_bytes)
{
	double bytes = 0;

	for (size_t i = 0; heap_bytes > 0 && i < node->command_count; i++) {
		const struct mm_command *command = &node->commands[i];

		if (mm_command_is_java(command->name))
			bytes += (double)mm_max(command->process_count, 1) *
					 (double)mm_java_most_bytes(heap_bytes) -
				 (double)command->at_peak_bytes;
	}
	return (uint64_t)fmin(fmax(bytes, 0), 0x1p60);
}

/* From the job's measurements alone. With a `heap_bytes`, its JVMs are given that heap. */
static struct mm_job_advice advise_nodes(const struct mm_job_record *job, bool keeps_request,
					 uint64_t heap_bytes)
{
	const struct request_form form = form_of(job);
	struct mm_job_advice advice = { .form = form.form };

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		const struct mm_evidence evidence =
			evidence_of(node, form, keeps_request, java_growth_bytes(node, heap_bytes));
		const struct mm_advice part = mm_advise(&evidence);

		advice.bytes = mm_max(advice.bytes, part.bytes);
		raise_advice(&advice, node, part, evidence.units);
		for (size_t i = 0; form.form != MM_PER_NODE && i < node->step_count; i++)
			raise_advice_for_step(&advice, node, &node->steps[i], form);
	}
	return advice;
}

struct mm_sizer mm_job_sizer(const struct mm_job_record *job)
{
	struct mm_sizer sizer = { "", "" };

	for (size_t i = 0; i < job->node_count; i++)
		mm_sizer_add(&sizer, job->nodes[i].sizer.source, job->nodes[i].sizer.command);
	return sizer;
}

/* The peak of a program that sizes itself says what it was given, and not what it needs. */
static void hold_for_sizer(const struct mm_job_record *job, struct mm_job_advice *advice)
{
	const struct mm_sizer sizer = mm_job_sizer(job);
	bool is_java = strcmp(sizer.source, MM_SIZED_BY_JAVA) == 0;
	struct mm_job_advice held;
	uint64_t pinned_bytes;

	if (!*sizer.source)
		return;
	held = advise_nodes(job, true, 0);
	if (held.bytes == MM_UNKNOWN || held.unit_bytes <= advice->unit_bytes)
		return;
	held.basis = MM_BY_SELF_SIZING;
	held.measured_bytes = advice->bytes;
	held.sizer = sizer;
	held.heap_bytes = is_java ? java_heap_bytes(job) : 0;
	pinned_bytes = advise_nodes(job, false, held.heap_bytes).unit_bytes;
	if (pinned_bytes <= held.unit_bytes / 10 * 9 && (!is_java || held.heap_bytes > 0))
		held.pinned_unit_bytes = pinned_bytes;
	*advice = held;
}

static void hold_for_setback(const struct mm_job_record *job, struct mm_job_advice *advice)
{
	const struct mm_setback *setback = &mm_job_submission(job)->past.setback;
	uint64_t units = units_of(form_of(job), job->request_bytes);

	if (advice->pinned_unit_bytes <= setback->failed_bytes)
		advice->pinned_unit_bytes = 0;
	if (setback->worked_bytes <= advice->unit_bytes)
		return;
	*advice = (struct mm_job_advice){
		.bytes = mm_max(advice->bytes, scaled(setback->worked_bytes, (double)units)),
		.form = advice->form,
		.unit_bytes = setback->worked_bytes,
		.basis = MM_BY_SETBACK,
		.measured_bytes =
			mm_advice_is_held(advice) ? advice->measured_bytes : advice->bytes,
		.failed_unit_bytes = setback->failed_bytes,
	};
}

struct mm_job_advice mm_job_advise(const struct mm_job_record *job, bool keeps_request)
{
	struct mm_job_advice advice = advise_nodes(job, keeps_request, 0);

	hold_for_sizer(job, &advice);
	hold_for_setback(job, &advice);
	return advice;
}

bool mm_advice_is_held(const struct mm_job_advice *advice)
{
	return advice->basis == MM_BY_SELF_SIZING || advice->basis == MM_BY_SETBACK;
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
