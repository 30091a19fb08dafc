/* What mem-model advise says, as text and as JSON. */
#ifndef MM_REPORT_ADVICE_H
#define MM_REPORT_ADVICE_H

#include "sizing/advice.h"
#include "sizing/size.h"

#include <stdio.h>

struct mm_option_text mm_history_advice_option(const struct mm_history_advice *advice);

/* `name` is that of the last run. */
void mm_report_advice(const char *name, const struct mm_runs *runs,
		      const struct mm_history_advice *advice, FILE *out);

/* `array` is the advice for the whole array, if the job's id is also an array's; else NULL. */
void mm_write_advice(const char *name, const struct mm_runs *runs,
		     const struct mm_history_advice *advice, const struct mm_history_advice *array,
		     struct mm_auto_request by_auto, FILE *out);

#endif
