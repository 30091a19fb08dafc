#include "report/metrics.h"

#include "base/text.h"
#include "record/loan.h"

#include <inttypes.h>
#include <string.h>

#define PREFIX "mem_model_"
#define AT(member) offsetof(struct mm_node_record, member)

static const struct metric {
	const char *name;
	const char *type;
	const char *help;
	size_t offset;
	bool is_borrowed_part; /* of that member */
} job_metrics[] = {
	{ "job_need_bytes", "gauge", "Memory that the job needs now, without page cache.",
	  AT(current.need_bytes), false },
	{ "job_peak_bytes", "gauge", "The job's highest need so far.", AT(peak.bytes), false },
	{ "job_request_bytes", "gauge", "Memory that Slurm gave the job on this node.",
	  AT(request_bytes), false },
	{ "job_borrowed_bytes", "gauge", "The part of its need that the job is borrowing now.",
	  AT(current.need_bytes), true },
	{ "job_limit_bytes", "gauge", "The job's memory.max, if it has one.", AT(limits.max_bytes),
	  false },
	{ "job_oom_kills_total", "counter", "Processes of the job killed for lack of memory.",
	  AT(oom_kills), false },
};

static void print_heading(const char *name, const char *type, const char *help, FILE *out)
{
	fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

/* A job has several records only on a host that runs several slurmd. Returns how many. */
static size_t records_of_job(const struct mm_node_metrics *node, size_t first)
{
	size_t end = first + 1;

	while (end < node->count &&
	       node->records[end].job.job_id == node->records[first].job.job_id)
		end++;
	return end - first;
}

static void print_job_metric(const struct mm_node_metrics *node, const struct metric *metric,
			     FILE *out)
{
	print_heading(metric->name, metric->type, metric->help, out);
	for (size_t first = 0, count; first < node->count; first += count) {
		uint64_t sum = 0;

		count = records_of_job(node, first);
		for (size_t i = first; sum != MM_UNKNOWN && i < first + count; i++) {
			uint64_t value;

			memcpy(&value, (const char *)&node->records[i] + metric->offset,
			       sizeof(value));
			if (metric->is_borrowed_part)
				value = mm_node_borrowed_bytes(&node->records[i], value);
			sum = value == MM_UNKNOWN ? value : sum + value;
		}
		if (sum != MM_UNKNOWN)
			fprintf(out, PREFIX "%s{job_id=\"%" PRIu64 "\"} %" PRIu64 "\n",
				metric->name, node->records[first].job.job_id, sum);
	}
}

static void print_label(const char *name, const char *value, FILE *out)
{
	char clean[128];

	MM_COPY(clean, value);
	mm_scrub(clean);
	fprintf(out, ",%s=\"", name);
	for (const char *at = clean; *at; at++)
		fprintf(out, strchr("\"\\", *at) ? "\\%c" : "%c", *at);
	fputc('"', out);
}

static void print_node_metric(const char *name, const char *type, const char *help, uint64_t value,
			      FILE *out)
{
	print_heading(name, type, help, out);
	fprintf(out, PREFIX "%s %" PRIu64 "\n", name, value);
}

void mm_report_metrics(const struct mm_node_metrics *node, FILE *out)
{
	for (size_t i = 0; i < MM_COUNT(job_metrics); i++)
		print_job_metric(node, &job_metrics[i], out);
	print_heading("job_info", "gauge", "The job's owner and cluster; always 1.", out);
	for (size_t i = 0; i < node->count; i += records_of_job(node, i)) {
		const struct mm_job_facts *facts = &node->records[i].job;

		fprintf(out, PREFIX "job_info{job_id=\"%" PRIu64 "\"", facts->job_id);
		print_label("user", node->user_name(facts->uid), out);
		print_label("slurm_cluster", facts->cluster, out);
		fputs("} 1\n", out);
	}
	print_node_metric("unmeasured_jobs", "gauge",
			  "Running jobs of which this node has no figures.", node->unmeasured_jobs,
			  out);
	print_node_metric(
		"unpublished_records", "gauge",
		"Ended jobs whose figures this node could not give to Slurm's accounting.",
		node->unpublished_records, out);
	print_node_metric("taken_back_jobs_total", "counter",
			  "Jobs that this node stopped because it could not lend to them.",
			  node->take_backs.jobs, out);
	print_node_metric("taken_back_bytes_total", "counter",
			  "Memory that those jobs had borrowed.", node->take_backs.bytes, out);
}
