/* Sampling one cgroup into a peak estimate and a timeline. */
#ifndef MM_MONITOR_SAMPLE_METER_H
#define MM_MONITOR_SAMPLE_METER_H

#include "cgroup/reader.h"
#include "measure/peak.h"
#include "measure/timeline.h"

struct mm_meter {
	struct mm_reader *reader;
	struct mm_estimator estimator;
	struct mm_fullness fullness;
	uint64_t origin_ms; /* the job's start, from which levels are timed */
	struct mm_timeline timeline;
	struct mm_level recent[2]; /* the highest of the last second, and of this one */
	uint64_t unread_top_bytes; /* the highest level since a reader set this to 0 */
	uint64_t moved_ms; /* when a sample last differed from the one before */
	struct mm_sample stale; /* discarded as out of date; none if its time is 0 */
	bool mark_was_reset; /* at such a sample */
	bool is_whole_job;
	bool after_gap; /* the next sample follows a time in which nobody watched */
};

/* Keeps the estimator and the timeline as they are. */
int mm_meter_open(struct mm_meter *meter, const char *path, uint64_t origin_ms,
		  struct mm_error *error);

/* With `may_wait`, a sample of a node with many CPUs may be put off until the next read. */
int mm_meter_read(struct mm_meter *meter, uint64_t limit_hits, bool may_wait);

/* In place of a read, when nothing can have changed. */
void mm_meter_repeat(struct mm_meter *meter, uint64_t now_ms);

/* At the last sample. */
uint64_t mm_meter_need_bytes(const struct mm_meter *meter);

/* The highest level between the last two samples. */
struct mm_level mm_meter_latest(const struct mm_meter *meter);

/* The highest level of the last second or two. At a kill, need has already fallen. */
struct mm_level mm_meter_recent(const struct mm_meter *meter);

/* Give the job's timeline a spike that only the step's meter could see. */
void mm_meter_share_spike(const struct mm_meter *part, struct mm_meter *whole);

void mm_meter_close(struct mm_meter *meter);

#endif
