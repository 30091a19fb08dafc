#include "monitor/detect/growth.h"

#include "base/text.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <string.h>

#define PAUSE_MS 3000
#define MAX_CRAWL_MS 120000
/* A shorter rise is no sign of a leak: bwa builds each batch of reads in just that way. */
#define LEAK_MS 60000

struct grower {
	char step[MM_WORD_SIZE]; /* empty for the job as a whole */
	uint64_t rank; /* or MM_UNKNOWN */
	bool is_only_task; /* of its step, so its rank is not worth naming */
	struct mm_growth growth;
	uint64_t others; /* ranks that grew too, at half its rate or more */
};

/* A script may go on for long after the program that grew. */
static bool find_in_rank(const struct mm_job_sample *job, const struct mm_meter *meter,
			 enum mm_growth_trigger occasion, struct mm_growth *growth)
{
	return mm_growth_find(&meter->timeline, occasion, growth) ||
	       (occasion == MM_AT_CLEAN_END &&
		mm_growth_find_until(&meter->timeline, occasion, job->peak_command_end_ms, growth));
}

/* Of the step's ranks on this node, or all if it is NULL. False if none grows steadily. */
static bool find_fastest(const struct mm_job_sample *job, const struct mm_step_sample *step,
			 enum mm_growth_trigger occasion, struct grower *grower)
{
	struct mm_growth growth;
	uint64_t alike = 0;

	*grower = (struct grower){ .rank = MM_UNKNOWN };
	for (struct mm_rank_cursor at = { .only = step, .step = job->steps };
	     mm_sample_next_rank(&at);) {
		if (!find_in_rank(job, at.meter, occasion, &growth) ||
		    growth.bytes_per_second <= grower->growth.bytes_per_second)
			continue;
		MM_COPY(grower->step, at.step->record.step);
		grower->rank = at.rank;
		grower->is_only_task = at.step->has_one_task;
		grower->growth = growth;
	}
	if (!*grower->step)
		return false;
	for (struct mm_rank_cursor at = { .only = step, .step = job->steps };
	     mm_sample_next_rank(&at);)
		alike += find_in_rank(job, at.meter, occasion, &growth) &&
			 growth.bytes_per_second >= grower->growth.bytes_per_second / 2;
	grower->others = alike - 1;
	return true;
}

/* Over the whole life of the step or job or, failing that, in its latest climb. */
static bool find_trend(const struct mm_job_sample *job, const struct mm_step_sample *step,
		       struct mm_growth *growth)
{
	const struct mm_climb *climb = step ? &step->climb : &job->climb;

	return mm_growth_find(&mm_sample_meter(job, step)->timeline, MM_AT_WARNING_OR_KILL,
			      growth) ||
	       mm_growth_find(&climb->timeline, MM_AT_WARNING_OR_KILL, growth);
}

static struct mm_phrase name_of(const struct grower *grower)
{
	return mm_phrase_who(grower->step, grower->is_only_task ? MM_UNKNOWN : grower->rank);
}

static struct mm_phrase others_of(const struct grower *grower)
{
	struct mm_phrase others = { "" };

	if (grower->others > 0)
		MM_FORMAT(others.text,
			  "; %" PRIu64 " other %s on this node grew at least half as fast",
			  grower->others, grower->others == 1 ? "rank" : "ranks");
	return others;
}

static void explain(const struct grower *grower, struct mm_finding *finding)
{
	struct mm_level from = grower->growth.from;
	struct mm_level to = grower->growth.to;
	struct mm_level rise = { .private_bytes = mm_sub_sat(to.private_bytes, from.private_bytes),
				 .shared_bytes = mm_sub_sat(to.shared_bytes, from.shared_bytes),
				 .kernel_bytes = mm_sub_sat(to.kernel_bytes, from.kernel_bytes) };

	MM_COPY(finding->step, grower->step);
	finding->rank = grower->rank;
	mm_finding_set_level(finding, rise);
	finding->elapsed_ms = from.time_ms;
	finding->bytes_per_hour = (uint64_t)(grower->growth.bytes_per_second * 3600);
	MM_FORMAT(finding->text, "growth: %s on %s grew steadily by %s%s", name_of(grower).text,
		  finding->node, mm_phrase_rate(grower->growth.bytes_per_second).text,
		  to.time_ms >= from.time_ms + LEAK_MS ? " (a leak?)" : "");
	mm_finding_add(finding, "from %s at %s into the job to %s at %s",
		       mm_size_human(mm_level_bytes(from)).text,
		       mm_phrase_duration(from.time_ms).text,
		       mm_size_human(mm_level_bytes(to)).text, mm_phrase_duration(to.time_ms).text);
	mm_finding_add(finding, "what grew: %s%s", mm_phrase_level(rise).text,
		       others_of(grower).text);
	mm_finding_add(finding,
		       "it grew until near its end, so more input or time would need more");
}

/* A step gets one at most, and steps that ended well must leave room for one that is killed. */
static bool has_room(const struct mm_node_record *record, const struct mm_finding *finding,
		     enum mm_growth_trigger occasion)
{
	size_t count = occasion == MM_AT_CLEAN_END;

	for (size_t i = 0; i < record->finding_count; i++) {
		if (!mm_finding_is(&record->findings[i], MM_GROWTH))
			continue;
		if (strcmp(record->findings[i].step, finding->step) == 0)
			return false;
		count++;
	}
	return count < mm_finding_kind_of(finding)->most;
}

/* Between its warning and its kill, a job that is short of cache may crawl for a long time. */
static bool find_before_warning(const struct mm_meter *meter, const struct mm_node_record *record,
				struct mm_growth *growth)
{
	for (const struct mm_finding *warning = record->findings;
	     warning < record->findings + record->finding_count; warning++)
		if (mm_finding_is(warning, MM_NEAR_LIMIT) &&
		    mm_growth_find_until(&meter->timeline, MM_AT_WARNING_OR_KILL,
					 warning->elapsed_ms, growth) &&
		    mm_meter_latest(meter).time_ms <=
			    warning->elapsed_ms +
				    mm_min(2 * (growth->to.time_ms - growth->from.time_ms),
					   MAX_CRAWL_MS))
			return true;
	return false;
}

bool mm_detect_growth(const struct mm_job_sample *job, const struct mm_step_sample *step,
		      const struct mm_node_record *record, enum mm_growth_trigger occasion,
		      struct mm_finding *finding)
{
	struct grower grower;

	if (!find_fastest(job, step, occasion, &grower) &&
	    (occasion == MM_AT_CLEAN_END ||
	     !(find_trend(job, step, &grower.growth) ||
	       find_before_warning(mm_sample_meter(job, step), record, &grower.growth))))
		return false;
	if (mm_buffers_explain_rise(&job->buffers, grower.growth.from.time_ms,
				    grower.growth.to.time_ms))
		return false;
	if (!*grower.step && step)
		MM_COPY(grower.step, step->record.step);
	*finding = mm_sample_finding(job, MM_GROWTH);
	explain(&grower, finding);
	return has_room(record, finding, occasion);
}

void mm_growth_add_time_left(const struct mm_growth *growth, bool in_text,
			     struct mm_finding *finding)
{
	double left_bytes = (double)mm_sub_sat(finding->limit_bytes, finding->bytes);
	struct mm_phrase line;
	struct mm_phrase left;

	finding->bytes_per_hour = (uint64_t)(growth->bytes_per_second * 3600);
	MM_FORMAT(line.text, "it has grown by %s for %s",
		  mm_phrase_rate(growth->bytes_per_second).text,
		  mm_phrase_duration(growth->to.time_ms - growth->from.time_ms).text);
	if (finding->limit_bytes != MM_UNLIMITED) {
		left = mm_phrase_duration((uint64_t)(1000 * left_bytes / growth->bytes_per_second));
		MM_APPEND(line.text, ": at that rate, about %s to the limit", left.text);
		if (in_text)
			MM_APPEND(finding->text, "; full in about %s", left.text);
	}
	mm_finding_add(finding, "%s", line.text);
}

void mm_growth_add_trend(const struct mm_job_sample *job, const struct mm_step_sample *step,
			 bool in_text, struct mm_finding *warning)
{
	struct grower grower;
	struct mm_growth growth;

	if (find_trend(job, step, &growth))
		mm_growth_add_time_left(&growth, in_text, warning);
	if (find_fastest(job, step, MM_AT_WARNING_OR_KILL, &grower))
		mm_finding_add(warning, "growing fastest: %s, by %s%s", name_of(&grower).text,
			       mm_phrase_rate(grower.growth.bytes_per_second).text,
			       others_of(&grower).text);
}

uint64_t mm_detect_growth_per_hour(const struct mm_job_sample *job)
{
	uint64_t need_bytes = mm_meter_need_bytes(&job->meter);
	struct mm_growth growth;

	/* A trend allows for a stall or an exit at its end, but this is about the present. */
	if (mm_meter_latest(&job->meter).time_ms >
		    job->climb.rose_ms + mm_max(PAUSE_MS, 4 * job->climb.timeline.slot_ms) ||
	    need_bytes + mm_command_tolerance_bytes(need_bytes) < job->climb.top_bytes ||
	    !find_trend(job, NULL, &growth))
		return MM_UNKNOWN;
	return (uint64_t)(growth.bytes_per_second * 3600);
}
