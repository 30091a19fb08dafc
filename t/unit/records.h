/* Records to test with. */
#ifndef MM_TEST_RECORDS_H
#define MM_TEST_RECORDS_H

#include "unit.h"

#include "base/text.h"
#include "record/job.h"
#include "report/summary.h"

/* A finished node of job 4182, which asked for 4 GiB and ran from `start` for 100 s. */
static inline struct mm_node_record node_record(const char *name, uint64_t start, uint64_t peak)
{
	struct mm_node_record record = mm_node_record_blank();

	MM_COPY(record.job.cluster, "c");
	MM_COPY(record.job.model, "shared");
	MM_COPY(record.name, name);
	record.job.job_id = 4182;
	record.job.uid = 1000;
	record.start_time = start;
	record.end_time = record.saved_time = start + 100;
	record.request_bytes = record.limits.high_bytes = record.limits.max_bytes = 4 * MM_GIB;
	record.peak = (struct mm_peak){ .bytes = peak,
					.range_bytes = { peak, peak },
					.likely_bytes = { peak, peak },
					.parts.private_bytes = peak };
	record.settled = record.from_start = true;
	return record;
}

static inline struct mm_node_record as_lead(struct mm_node_record record, uint64_t node_count,
					    uint64_t restart_count)
{
	record.job.node_count = node_count;
	record.job.restart_count = restart_count;
	record.job.scheduled_time = record.start_time;
	return record;
}

/* The same node, had Slurm reserved only that much and let it borrow the rest. */
static inline struct mm_node_record as_borrower(struct mm_node_record record,
						uint64_t request_bytes)
{
	if (record.request_per_cpu_bytes != MM_UNKNOWN)
		record.request_per_cpu_bytes =
			request_bytes / (record.request_bytes / record.request_per_cpu_bytes);
	record.loan_bytes = record.request_bytes;
	record.request_bytes = request_bytes;
	return record;
}

static char last_report[4096];

/* The summary of a job of this one node. */
static inline const char *summary_for(enum mm_audience audience, struct mm_node_record record)
{
	struct mm_job_record job = mm_job_record_of(&record);
	FILE *out = fmemopen(last_report, sizeof(last_report), "w");

	if (audience == MM_FOR_OUTPUT)
		mm_report_short_job(&job, false, out);
	else
		mm_report_job(&job, audience, out);
	fclose(out);
	return last_report;
}

#endif
