/* A node's running jobs, in Prometheus's text format. */
#ifndef MM_REPORT_METRICS_H
#define MM_REPORT_METRICS_H

#include "store/take-backs.h"

#include <stdio.h>

struct mm_node_metrics {
	const struct mm_node_record *records; /* of running jobs, in order of id */
	size_t count;
	const char *(*user_name)(uint64_t uid);
	uint64_t unmeasured_jobs;
	uint64_t unpublished_records;
	struct mm_take_backs take_backs;
};

void mm_report_metrics(const struct mm_node_metrics *node, FILE *out);

#endif
