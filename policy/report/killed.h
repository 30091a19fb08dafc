/* The text of an `oom` finding: a line for the job's output, and details for reports. */
#ifndef MM_REPORT_KILLED_H
#define MM_REPORT_KILLED_H

#include "report/bound.h"

#define MM_OTHER_RANKS 3

struct mm_rank_size {
	char step[MM_WORD_SIZE];
	uint64_t rank;
	uint64_t bytes;
};

struct mm_kill_story {
	struct mm_process victim; /* zeros if the kernel's log did not say */
	const char *command; /* a fuller name for the victim; or NULL */
	struct mm_bound bound;
	struct mm_job_advice advice; /* the job's, with this kill */
	bool is_enclosed; /* in a limited cgroup; the kernel logs a kill there as the node's */
	bool is_numa_bound;
	bool is_only_task; /* of its step, so its rank is not worth naming */
	struct mm_level before; /* the use under that limit; the job's, if the node ran out */
	struct mm_rank_size other_ranks[MM_OTHER_RANKS]; /* largest first; zeros for none */
	struct mm_process processes[MM_KMSG_LARGEST]; /* likewise; the victim may be one */
};

/* Whether the node ran out while the job kept to its request. */
bool mm_kill_is_nodes_fault(const struct mm_kill_story *story);

/* The caller has set the finding's node, step and rank. */
void mm_explain_kill(const struct mm_kill_story *story, struct mm_finding *finding);
void mm_explain_kill_details(const struct mm_kill_story *story, struct mm_finding *finding);

void mm_explain_kill_count(uint64_t kills, struct mm_finding *finding);

#endif
