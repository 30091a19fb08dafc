/* Synthetic histories, and what a rule for --mem would have cost on them. */
#ifndef MM_TEST_REPLAY_H
#define MM_TEST_REPLAY_H

#include "core/advice.h"
#include "core/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REPLAY_RUNS 60
#define REPLAY_WARM_UP 3

enum kind_of_history { STEADY, HEAVY_TAILED, DRIFTING, KINDS_OF_HISTORY };
enum rule { OURS, LAST_PEAK, PERCENTILE, RULES };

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

static inline uint64_t request_by_rule(enum rule rule, const uint64_t *needs, size_t seen)
{
	size_t count = mm_min(seen, MM_MAX_RUNS);
	struct mm_run runs[MM_MAX_RUNS];
	uint64_t peaks[MM_MAX_RUNS];

	for (size_t i = 0; i < count; i++) {
		peaks[i] = needs[seen - 1 - i];
		runs[i] = (struct mm_run){ .kind = MM_RUN_COMPLETE, .peak_bytes = peaks[i] };
	}
	if (rule == OURS)
		return mm_forecast_from(runs, count).advice_bytes;
	if (rule == LAST_PEAK)
		return peaks[0] / 100 * 120;
	qsort(peaks, count, sizeof(*peaks), lower_first);
	return peaks[(count * 9 + 9) / 10 - 1] / 100 * 115;
}

/* A killed run wastes all that it had, and is tried again with half as much more. */
static inline struct cost replay(enum kind_of_history kind, enum rule rule, int histories)
{
	unsigned short seed[3] = { 1, 2, (unsigned short)kind };
	struct cost cost = { 0 };

	for (int history = 0; history < histories; history++) {
		uint64_t needs[REPLAY_RUNS];
		double granted = 0;
		double needed = 0;

		generate_history(kind, seed, needs);
		for (size_t i = REPLAY_WARM_UP; i < REPLAY_RUNS; i++) {
			uint64_t request = request_by_rule(rule, needs, i);

			cost.kill_percent +=
				request < needs[i] ?
					100.0 / (REPLAY_RUNS - REPLAY_WARM_UP) / histories :
					0;
			for (; request < needs[i]; request += request / 2)
				granted += (double)request;
			granted += (double)request;
			needed += (double)needs[i];
		}
		cost.waste_percent += 100 * (granted / needed - 1) / histories;
	}
	return cost;
}

#endif
