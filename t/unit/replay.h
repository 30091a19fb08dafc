/* Synthetic histories, and what a rule for --mem would have cost on them. */
#ifndef MM_TEST_REPLAY_H
#define MM_TEST_REPLAY_H

#include "sizing/advice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REPLAY_RUNS 60
#define REPLAY_WARM_UP 3

enum kind_of_history { STEADY, HEAVY_TAILED, DRIFTING, KINDS_OF_HISTORY };
/* OURS is `mem-model advise`. */
enum rule { AUTO, OURS, LAST_PEAK, PERCENTILE, RULES };

struct cost {
	double kill_percent;
	double waste_percent; /* memory-time granted and not needed, as a share of that needed */
};

static inline double normal(unsigned short seed[3])
{
	return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

static inline void generate_history(enum kind_of_history kind, unsigned short seed[3],
				    uint64_t needs[REPLAY_RUNS])
{
	double level = (double)MM_GIB * exp2(6 * erand48(seed));
	double noise = 0.005 + 0.035 * erand48(seed);
	double drift = kind == DRIFTING ? -0.02 + 0.07 * erand48(seed) : 0;

	for (int i = 0; i < REPLAY_RUNS; i++) {
		double tail = kind == HEAVY_TAILED ? pow(1 - erand48(seed), -1 / 2.5) : 1;

		needs[i] = (uint64_t)(level * tail * exp(drift * i + noise * normal(seed)));
	}
}

static inline int lower_first(const void *left, const void *right)
{
	return mm_compare(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline struct mm_run complete_run(uint64_t peak_bytes, uint64_t request_bytes,
					 uint64_t typed_bytes)
{
	return (struct mm_run){ .array_job_id = MM_UNKNOWN,
				.array_task_id = MM_UNKNOWN,
				.seconds = 600,
				.state = MM_JOB_COMPLETED,
				.kind = MM_RUN_COMPLETE,
				.least_units = 1,
				.most_units = 1,
				.typed_bytes = typed_bytes,
				.request_bytes = request_bytes,
				.peak_bytes = peak_bytes };
}

/* What mem-model advise says after these runs. Its pointers are not valid. */
static inline struct mm_history_advice advice_from(const struct mm_run *history, size_t count)
{
	struct mm_runs runs = { 0 };
	struct mm_history_advice advice;

	for (size_t i = 0; i < count; i++)
		if (!mm_runs_add_run(&runs, &history[i]))
			abort();
	advice = mm_advise_history(&runs, false);
	mm_runs_release(&runs);
	return advice;
}

/* `history` is newest first and not empty. */
static inline uint64_t request_by_rule(enum rule rule, const struct mm_run *history, size_t seen,
				       uint64_t typed_bytes)
{
	size_t count = mm_min(seen, MM_MAX_RUNS);
	uint64_t peaks[MM_MAX_RUNS];

	if (rule == AUTO)
		return mm_known_or(mm_auto_size_from(history, seen, typed_bytes).bytes,
				   typed_bytes);
	if (rule == OURS)
		return advice_from(history, count).bytes;
	if (rule == LAST_PEAK)
		return history->peak_bytes / 100 * 120;
	for (size_t i = 0; i < count; i++)
		peaks[i] = history[i].peak_bytes;
	qsort(peaks, count, sizeof(*peaks), lower_first);
	return peaks[(count * 9 + 9) / 10 - 1] / 100 * 115;
}

/* The user asks for twice the highest need. */
static inline uint64_t typed_for(const uint64_t needs[REPLAY_RUNS])
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < REPLAY_RUNS; i++)
		bytes = mm_max(bytes, needs[i]);
	return 2 * bytes;
}

/* A killed run wastes all that it had, and is tried again with half as much more. */
static inline struct cost replay_history(const uint64_t needs[REPLAY_RUNS], enum rule rule)
{
	uint64_t typed_bytes = typed_for(needs);
	struct mm_run runs[REPLAY_RUNS];
	double kills = 0;
	double granted = 0;
	double needed = 0;

	for (size_t i = 0; i < REPLAY_RUNS; i++) {
		struct mm_run *next = &runs[REPLAY_RUNS - 1 - i];
		uint64_t request = typed_bytes;

		if (i >= REPLAY_WARM_UP) {
			request = request_by_rule(rule, next + 1, i, typed_bytes);
			kills += request < needs[i];
			for (; request < needs[i]; request += request / 2)
				granted += (double)request;
			granted += (double)request;
			needed += (double)needs[i];
		}
		*next = complete_run(needs[i], request, typed_bytes);
	}
	return (struct cost){ 100 * kills / (REPLAY_RUNS - REPLAY_WARM_UP),
			      100 * (granted / needed - 1) };
}

static inline struct cost replay(enum kind_of_history kind, enum rule rule, int histories)
{
	unsigned short seed[3] = { 1, 2, (unsigned short)kind };
	struct cost mean = { 0 };

	for (int history = 0; history < histories; history++) {
		uint64_t needs[REPLAY_RUNS];
		struct cost cost;

		generate_history(kind, seed, needs);
		cost = replay_history(needs, rule);
		mean.kill_percent += cost.kill_percent / histories;
		mean.waste_percent += cost.waste_percent / histories;
	}
	return mean;
}

#endif
