#include "monitor/detect/starvation.h"

#include "base/text.h"
#include "limits/advice.h"
#include "monitor/detect/bound.h"
#include "report/findings.h"

#define INTERVAL_MS 1000

bool mm_starvation_is_due(const struct mm_starvation_detector *detector, uint64_t now_ms)
{
	return now_ms >= detector->evidence.last.time_ms + INTERVAL_MS;
}

bool mm_detect_starvation(struct mm_starvation_detector *detector, const struct mm_job_sample *job,
			  bool may_scan)
{
	struct mm_starvation *evidence = &detector->evidence;
	const struct mm_sample *sample = &job->meter.estimator.last;

	mm_starvation_note_sample(evidence, sample);
	if (!mm_starvation_is_possible(sample))
		return false;
	mm_starvation_add(evidence, sample, job->stalled_ms, mm_meter_latest(&job->meter).time_ms);
	if (!may_scan || !evidence->is_slowed || evidence->verdict == MM_STARVED ||
	    sample->refaulted_bytes < detector->next_scan_bytes)
		return false;
	/* Scans become rarer, since the verdict may stay open for weeks. */
	detector->next_scan_bytes = sample->refaulted_bytes / 2 * 3;
	return true;
}

/* The last step that has hit a limit of its own; NULL if the limit is the job's. */
static const struct mm_step_sample *limited_step(const struct mm_job_sample *job)
{
	const struct mm_step_sample *found = NULL;

	for (const struct mm_step_sample *step = job->steps; step; step = step->next)
		if (step->has_hit_own_limit && mm_bound_of(job, step).kind == MM_BOUND_STEP)
			found = step;
	return found;
}

static void explain(const struct mm_starvation *starvation, struct mm_finding *finding)
{
	struct mm_phrase waited = { "" };

	MM_FORMAT(finding->text,
		  "slow: %s on %s keeps re-reading about %s of files, and has room for only %s",
		  mm_phrase_who(finding->step, MM_UNKNOWN).text, finding->node,
		  mm_size_human(starvation->files_bytes).text,
		  mm_size_human(starvation->cache_bytes).text);
	if (starvation->stalled_ms != MM_UNKNOWN)
		MM_FORMAT(waited.text, ", and waited %s for it",
			  mm_phrase_duration(starvation->stalled_ms).text);
	mm_finding_add(finding, "it has read %s again in %s%s",
		       mm_size_human(starvation->reread_bytes).text,
		       mm_phrase_duration(starvation->rereading_ms).text, waited.text);
}

struct mm_finding mm_starvation_finding(const struct mm_starvation_detector *detector,
					const struct mm_job_sample *job)
{
	const struct mm_step_sample *step = limited_step(job);
	const struct mm_enforcer *limits = step ? &step->limits : &job->limits;
	struct mm_finding finding = mm_sample_finding(job, MM_CACHE_STARVED);
	struct mm_bound bound = mm_bound_of(job, step);
	struct mm_evidence need = { .starved_file_bytes = detector->evidence.files_bytes };

	if (limits->in_force.high_bytes < mm_min(bound.bytes, bound.request_bytes) &&
	    limits->spec.sizes[MM_KEY_HIGH].kind != MM_SIZE_UNSET) {
		bound.key = mm_keys.words[MM_KEY_HIGH];
		bound.is_share = false;
		bound.bytes = limits->in_force.high_bytes;
	}
	mm_bound_enter(&bound, mm_meter_recent(mm_sample_meter(job, step)), &finding);
	explain(&detector->evidence, &finding);
	need.peak_bytes = finding.bytes;
	need.request_bytes = bound.key ? bound.bytes : bound.request_bytes;
	mm_finding_set_remedy(&finding, mm_remedy_for(&bound, mm_advise(&need).bytes));
	return finding;
}
