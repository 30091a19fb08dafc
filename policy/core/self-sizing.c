#include "core/self-sizing.h"

#include "core/series.h"
#include "core/text.h"
#include "core/units.h"

#include <math.h>
#include <string.h>

/* The fall of the peak over the fall of the request, in logarithms: 1 is exact proportion. */
#define MIN_ELASTICITY 0.5
#define MAX_ELASTICITY 1.5
/* A smaller fall, in standard deviations of the runs that were not lowered, may be noise. */
#define MIN_FALL_STDDEVS 2
#define MIN_FOLLOWING_PERCENT 75

bool mm_sizer_is_final(const struct mm_sizer *sizer)
{
	return *sizer->source && strcmp(sizer->source, MM_SIZED_BY_JAVA) != 0;
}

bool mm_sizer_add(struct mm_sizer *sizer, const char *source, const char *command)
{
	if (!*source || mm_sizer_is_final(sizer) || strcmp(sizer->source, source) == 0)
		return false;
	MM_COPY(sizer->source, source);
	MM_COPY(sizer->command, command);
	return true;
}

/* The runs that lowered ones are compared with. */
struct baseline {
	uint64_t request_bytes;
	double mean;
	double stddev;
};

static bool counts(const struct mm_sizing_run *past, struct mm_shape shape)
{
	return past->run.kind == MM_RUN_COMPLETE && past->shape.cpus == shape.cpus &&
	       past->shape.tasks == shape.tasks && past->shape.typed_bytes == shape.typed_bytes;
}

/* The runs with the typed request or, if every run was resized, with the next higher one. */
static struct baseline baseline_of(const struct mm_sizing_run *runs, size_t count,
				   struct mm_shape shape)
{
	struct baseline baseline = { .request_bytes = MM_UNKNOWN };
	struct mm_series peaks = { .count = 0 };

	for (const struct mm_sizing_run *past = runs; past < runs + count; past++) {
		if (!counts(past, shape) || past->run.request_bytes < shape.typed_bytes)
			continue;
		if (past->run.request_bytes < baseline.request_bytes) {
			baseline.request_bytes = past->run.request_bytes;
			peaks.count = 0;
		}
		if (past->run.request_bytes == baseline.request_bytes && peaks.count < MM_MAX_RUNS)
			mm_series_add(&peaks, past->run.peak_bytes);
	}
	if (peaks.count > 0) {
		baseline.mean = mm_series_mean(&peaks);
		baseline.stddev = mm_series_stddev(&peaks);
	}
	return baseline;
}

static bool follows_request(const struct mm_run *run, const struct baseline *baseline)
{
	double peak_fall = baseline->mean - log((double)run->peak_bytes);
	double request_fall = log((double)baseline->request_bytes / (double)run->request_bytes);

	return peak_fall > MIN_FALL_STDDEVS * baseline->stddev &&
	       peak_fall >= MIN_ELASTICITY * request_fall &&
	       peak_fall <= MAX_ELASTICITY * request_fall;
}

static bool was_lowered(const struct mm_sizing_run *past, struct mm_shape shape)
{
	return counts(past, shape) && past->run.request_bytes < shape.typed_bytes;
}

static bool most_follow(const struct mm_sizing_run *runs, size_t count, struct mm_shape shape,
			const struct baseline *baseline)
{
	size_t lowered = 0;
	size_t following = 0;

	for (size_t i = 0; i < count && lowered < MM_MAX_RUNS; i++) {
		if (!was_lowered(&runs[i], shape))
			continue;
		lowered++;
		following += follows_request(&runs[i].run, baseline);
	}
	return lowered > 0 && 100 * following >= MIN_FOLLOWING_PERCENT * lowered;
}

bool mm_is_self_sizing(const struct mm_sizing_run *runs, size_t count, struct mm_shape shape)
{
	struct baseline baseline = baseline_of(runs, count, shape);
	size_t latest = 0;

	if (baseline.request_bytes == MM_UNKNOWN || !most_follow(runs, count, shape, &baseline))
		return false;
	/* A need that rose after the lowered runs is growth, so compare with earlier runs too. */
	while (!was_lowered(&runs[latest], shape))
		latest++;
	baseline = baseline_of(runs + latest, count - latest, shape);
	return baseline.request_bytes == MM_UNKNOWN || most_follow(runs, count, shape, &baseline);
}
