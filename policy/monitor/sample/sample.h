/*
 * What has been measured of a job, its running steps and their tasks, with their limits.
 * This is all that a detector sees. Where a function takes a step, NULL means the job itself.
 */
#ifndef MM_MONITOR_SAMPLE_SAMPLE_H
#define MM_MONITOR_SAMPLE_SAMPLE_H

#include "measure/buffers.h"
#include "measure/timeline.h"
#include "monitor/limits/enforce.h"
#include "monitor/sample/meter.h"
#include "record/node.h"

struct mm_kill_count {
	struct mm_events events; /* as last read */
	uint64_t handled; /* of those kills: reported, or killed along with one that was */
	uint64_t counted_twice; /* by the kernel */
};

struct mm_task_sample {
	uint64_t rank;
	uint64_t number; /* in the name of its cgroup; MM_UNKNOWN if it shares one */
	bool has_cgroup; /* and so a meter */
	struct mm_meter meter;
	struct mm_kill_count kills;
};

struct mm_step_sample {
	struct mm_step_sample *next;
	struct mm_step_record record;
	bool has_one_task; /* on all its nodes together */
	bool has_spec;
	struct mm_spec spec; /* its own; zeros if it has none */
	struct mm_enforcer limits;
	struct mm_task_limit task_limit;
	struct mm_meter meter;
	struct mm_climb climb;
	struct mm_kill_count kills;
	bool has_hit_own_limit; /* read only for a job that is short of cache */
	struct mm_task_sample *tasks;
	size_t known_tasks;
	uint64_t read_ms;
	uint64_t tasks_read_ms;
	uint64_t tasks_sampled_ms; /* the same, leaving out samples that were only repeated */
};

struct mm_job_sample {
	char node[MM_NAME_SIZE];
	bool has_spec; /* the job has the option, and not just some step */
	struct mm_enforcer limits;
	struct mm_meter meter;
	struct mm_climb climb;
	struct mm_buffers buffers;
	uint64_t peak_command_end_ms; /* when the command that held the peak ended; else 0 */
	struct mm_kill_count kills;
	uint64_t usual_share; /* of a request from `auto`, what a usual run stays under; or 0 */
	uint64_t stalled_ms; /* read only once the job has had many refaults */
	struct mm_step_sample *steps; /* those that run, oldest first */
};

const struct mm_meter *mm_sample_meter(const struct mm_job_sample *job,
				       const struct mm_step_sample *step);

/* The job's spec as it applies to the step. A step's own spec turns off a default's actions. */
struct mm_spec mm_sample_job_spec(const struct mm_job_sample *job,
				  const struct mm_step_sample *step);

/* The rank of the step's task on this node; MM_UNKNOWN if it has several. */
uint64_t mm_sample_only_rank(const struct mm_step_sample *step);

/* Whether the step is a batch script or salloc's shell. */
bool mm_sample_is_script(const struct mm_step_sample *step);

/* A blank finding of that kind, dated now. */
struct mm_finding mm_sample_finding(const struct mm_job_sample *job, const char *kind);

/* Iterates over ranks. Start with `step` as the job's first; `only` may narrow it to one step. */
struct mm_rank_cursor {
	const struct mm_step_sample *only;
	const struct mm_step_sample *step;
	size_t next;
	const struct mm_meter *meter;
	uint64_t rank;
};

/* A step whose tasks have no meters counts as one rank. */
bool mm_sample_next_rank(struct mm_rank_cursor *cursor);

#endif
