/* Running one save at a time, and releasing the steps that wait for it, in time or not. */
#ifndef MM_MONITOR_SAVE_QUEUE_H
#define MM_MONITOR_SAVE_QUEUE_H

#include "monitor/save/publish.h"
#include "monitor/save/schedule.h"

/* Start from zeros, and set the name in `live`. */
struct mm_save_queue {
	struct mm_save_schedule schedule;
	struct mm_subprocess writer;
	bool saves_end; /* the save under way has the job's end */
	bool writes_job_output; /* it also writes that file */
	bool precedes_answer; /* it is that of a quick end */
	bool has_saved_end;
	struct mm_publisher publisher;
	struct mm_live_writer live;
};

/* At each turn of the loop. */
void mm_save_queue_work(struct mm_save_queue *queue, struct mm_job *job);

bool mm_save_queue_is_busy(const struct mm_save_queue *queue);

#endif
