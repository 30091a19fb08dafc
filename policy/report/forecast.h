/* What mem-model advise says, as text and as JSON. */
#ifndef MM_REPORT_FORECAST_H
#define MM_REPORT_FORECAST_H

#include "record/runs.h"

#include <stdio.h>

/* These need at least one run. */
void mm_report_forecast(const struct mm_history *history, FILE *out);
void mm_write_forecast(const struct mm_history *history, FILE *out);

#endif
