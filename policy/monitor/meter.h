/* A cgroup's gauge, feeding an estimator. */
#ifndef MM_MONITOR_METER_H
#define MM_MONITOR_METER_H

#include "cgroup/gauge.h"

struct mm_meter {
	struct mm_gauge *gauge;
	struct mm_estimator estimator;
	bool is_whole_job;
	bool after_gap; /* the next sample follows a time in which nobody watched */
};

/* Keeps the estimator as it is. */
int mm_meter_open(struct mm_meter *meter, const char *path, struct mm_error *error);

int mm_meter_read(struct mm_meter *meter, uint64_t limit_hits);

void mm_meter_close(struct mm_meter *meter);

#endif
