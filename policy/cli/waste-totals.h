/* Adding up the memory that jobs asked for and did not need. */
#ifndef MM_CLI_WASTE_TOTALS_H
#define MM_CLI_WASTE_TOTALS_H

#include "record/job.h"

enum mm_waste_by {
	MM_WASTE_BY_USER,
	MM_WASTE_BY_NAME,
	MM_WASTE_BY_ACCOUNT,
	MM_WASTE_BY_PARTITION,
	MM_WASTE_KINDS,
};

extern const char *const mm_waste_words[MM_WASTE_KINDS];

struct mm_waste {
	char group[MM_NAME_SIZE]; /* the account or partition, if the ranking is by that */
	uint64_t jobs;
	double asked_gib_hours;
	double wasted_gib_hours;
	/* The fields below describe the user and job name that waste the most in this total. */
	uint64_t uid;
	char name[2 * MM_NAME_SIZE];
	struct mm_job_advice advice; /* enough for each of those jobs */
	bool has_conclusive_run; /* without one, the advice means nothing */
};

/* Zero-initialize, and set `by`. */
struct mm_waste_totals {
	enum mm_waste_by by;
	void *tree;
	struct mm_waste **list;
	size_t count;
};

/* A visitor for mm_select. */
bool mm_waste_add(struct mm_job_record *job, const char *step, void *totals);

/* After the last job: leave one total for each group, the most wasteful first. */
void mm_waste_rank(struct mm_waste_totals *totals);

void mm_waste_release(struct mm_waste_totals *totals);

#endif
