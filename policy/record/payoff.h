/* Signs in a history that lowering does not pay. Sizes are per unit, as in the entries. */
#ifndef MM_RECORD_PAYOFF_H
#define MM_RECORD_PAYOFF_H

#include "record/history-list.h"

/* Whether too many lowered runs were killed. `bytes` is what the next run has so far. */
bool mm_payoff_reruns_often(const struct mm_history *history, uint64_t bytes);

/* Whether an array's peaks rise with the task id, so steeply that this task would pass `bytes`. */
bool mm_payoff_is_rising(const struct mm_history *array, uint64_t task_id, uint64_t bytes);

#endif
