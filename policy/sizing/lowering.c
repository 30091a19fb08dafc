#include "sizing/lowering.h"

#include "measure/peak.h"
#include "sizing/rule.h"

#include <stdlib.h>

/* Fewer may be outliers, which a retry deals with. */
#define LEAST_RERUNS 3
#define RUNS_PER_RERUN 4

/*
 * A retry's entry replaces that of the killed attempt. It differs from that of a pre-empted job in
 * its request, which has doubled or is the typed one again.
 */
static bool was_rerun(const struct mm_run *run, uint64_t lowest_bytes)
{
	if (run->kind == MM_RUN_KILLED && mm_run_was_lowered(run))
		return true;
	return run->restart_count > 0 && lowest_bytes < run->typed_bytes &&
	       run->request_bytes <= run->typed_bytes &&
	       run->request_bytes >= mm_min(2 * lowest_bytes, run->typed_bytes);
}

/* Whether too many lowered runs were killed. `bytes` is what the next run has so far. */
static bool reruns_often(const struct mm_history *history, uint64_t bytes)
{
	const struct mm_run *end = history->entries + mm_min(history->count, MM_MAX_RUNS);
	const struct mm_run *run;
	size_t lowered = 0;
	size_t reruns = 0;

	for (run = history->entries; run < end; run++)
		if (mm_run_was_lowered(run))
			bytes = mm_min(bytes, run->request_bytes);
	for (run = history->entries; run < end; run++) {
		reruns += was_rerun(run, bytes);
		lowered += was_rerun(run, bytes) || mm_run_was_lowered(run);
	}
	return reruns >= LEAST_RERUNS && reruns * RUNS_PER_RERUN > lowered;
}

static bool is_above(const struct mm_run *a, const struct mm_run *b)
{
	return a->peak_bytes > b->peak_bytes + mm_peak_tolerance_bytes(b->peak_bytes);
}

/* The complete member with the lowest task id from that one on; or NULL. */
static const struct mm_run *member_from(const struct mm_history *array, uint64_t task_id)
{
	const struct mm_run *found = NULL;

	for (const struct mm_run *run = array->entries; run < array->entries + array->count; run++)
		if (run->kind == MM_RUN_COMPLETE && run->array_task_id != MM_UNKNOWN &&
		    run->array_task_id >= task_id &&
		    (!found || run->array_task_id < found->array_task_id))
			found = run;
	return found;
}

/*
 * Whether an array's peaks rise with the task id, so steeply that this task would pass `bytes`. One
 * rise is a step or an outlier, and any fall shows that the order means nothing.
 */
static bool is_rising(const struct mm_history *array, uint64_t task_id, uint64_t bytes)
{
	const struct mm_run *level = member_from(array, 0);
	size_t rises = 0;
	double slope = 0;

	for (const struct mm_run *run = level; run;
	     run = member_from(array, run->array_task_id + 1)) {
		if (is_above(level, run))
			return false;
		if (!is_above(run, level))
			continue;
		slope = (double)(run->peak_bytes - level->peak_bytes) /
			(double)(run->array_task_id - level->array_task_id);
		level = run;
		rises++;
	}
	return rises >= 2 &&
	       (double)level->peak_bytes +
			       slope * (double)mm_sub_sat(task_id, level->array_task_id) >
		       (double)bytes;
}

static bool was_asked(const struct mm_spec *spec)
{
	return spec->may_lower && !spec->by_default;
}

enum mm_obstacle mm_obstacle_to_record(const struct mm_spec *spec, enum mm_obstacle obstacle)
{
	return was_asked(spec) ? obstacle : MM_OBSTACLE_NONE;
}

bool mm_lowering_borrows(const struct mm_site *site, const struct mm_slurm_conf *conf)
{
	return site->borrow_share > 0 && conf && !mm_slurm_conf_defeats_borrowing(conf);
}

bool mm_lowering_counts_on_loan(struct mm_history *history, const struct mm_site *site,
				const struct mm_slurm_conf *conf)
{
	bool has_any = false;

	if (!mm_lowering_borrows(site, conf))
		return false;
	for (struct mm_run *run = history->entries; run < history->entries + history->count;
	     run++) {
		has_any |= run->follows_limit;
		run->sizes_itself &= !run->follows_limit;
	}
	return has_any;
}

bool mm_obstacle_lasts(enum mm_obstacle obstacle)
{
	return obstacle == MM_OBSTACLE_RERUNS || obstacle == MM_OBSTACLE_LOANS_FAIL;
}

static enum mm_obstacle obstacle_of_site(const struct mm_site *site,
					 const struct mm_slurm_conf *conf)
{
	if (!conf)
		return MM_OBSTACLE_UNREAD_CONF;
	if (*conf->values[MM_CONF_SUBMIT_PLUGINS] && !site->lowers_with_job_submit)
		return MM_OBSTACLE_JOB_SUBMIT;
	return mm_slurm_conf_hinders_rerun(conf).obstacle;
}

/* The memory.max of a job that has its typed request. */
static uint64_t typed_limit_bytes(const struct mm_lowering_facts *facts)
{
	struct mm_slurm_conf cgroups;
	char path[PATH_MAX];
	double percent;

	mm_slurm_conf_beside(facts->conf->path, "cgroup.conf", path);
	mm_slurm_conf_read(path, &cgroups, MM_LOG_ONLY);
	percent = strtod(cgroups.values[MM_CONF_ALLOWED_RAM], NULL);
	if (!mm_slurm_conf_is_yes(&cgroups, MM_CONF_CONSTRAIN_RAM))
		return mm_max(mm_size_bytes(facts->site->rules.ceiling, facts->typed_bytes),
			      facts->typed_bytes);
	return (uint64_t)fmin((double)facts->typed_bytes * fmax(percent / 100, 1),
			      MM_MAX_UNIT_BYTES);
}

static bool cap_denies_loan(const struct mm_lowering_facts *facts)
{
	return facts->needs_loan && facts->cap_bytes < typed_limit_bytes(facts);
}

/* All that is known without slurmctld. */
static enum mm_obstacle obstacle_of(const struct mm_lowering_facts *facts)
{
	enum mm_obstacle of_site = obstacle_of_site(facts->site, facts->conf);

	if (!was_asked(facts->spec))
		return MM_OBSTACLE_NOT_ASKED;
	if (of_site != MM_OBSTACLE_NONE)
		return of_site;
	if (facts->spec->lowers_by_default && !mm_lowering_borrows(facts->site, facts->conf))
		return MM_OBSTACLE_NO_BORROWING;
	if (cap_denies_loan(facts))
		return MM_OBSTACLE_SIZES_ITSELF;
	if (!facts->may_requeue)
		return MM_OBSTACLE_NO_REQUEUE;
	if (facts->is_exclusive)
		return MM_OBSTACLE_EXCLUSIVE;
	if (facts->has_deadline)
		return MM_OBSTACLE_DEADLINE;
	if (mm_obstacle_lasts(facts->earlier))
		return facts->earlier;
	if (reruns_often(facts->history, facts->request_bytes))
		return MM_OBSTACLE_RERUNS;
	if (facts->last_task_id != MM_UNKNOWN &&
	    is_rising(facts->history, facts->last_task_id, facts->wanted_bytes))
		return MM_OBSTACLE_RISING;
	return MM_OBSTACLE_NONE;
}

/* A job that sizes itself must have all of its typed limit within the site's cap. */
static uint64_t least_for_loan_bytes(const struct mm_lowering_facts *facts)
{
	uint64_t share = facts->site->borrow_share;
	uint64_t bytes = mm_lending_least_request_bytes(facts->typed_bytes);

	if (!mm_lowering_borrows(facts->site, facts->conf))
		return 0;
	if (!facts->needs_loan || share == MM_UNLIMITED)
		return bytes;
	return mm_max(bytes,
		      mm_divide_up(mm_divide_up(typed_limit_bytes(facts), MM_MIB) * MM_FULL_SHARE,
				   share) *
			      MM_MIB);
}

uint64_t mm_lowering_expect_loan(struct mm_history *history, const struct mm_run *job,
				 const struct mm_site *site, const struct mm_slurm_conf *conf)
{
	const struct mm_lowering_facts facts = {
		.site = site,
		.conf = conf,
		.typed_bytes = job->typed_bytes,
		.cap_bytes = mm_retry_lowest_cap_bytes(&site->retry_caps) / job->most_units,
		.needs_loan = mm_lowering_counts_on_loan(history, site, conf),
	};

	return cap_denies_loan(&facts) ? job->typed_bytes : least_for_loan_bytes(&facts);
}

static struct mm_lowering within(const struct mm_lowering_facts *facts, struct mm_slurm_terms terms)
{
	uint64_t typed_bytes = facts->typed_bytes;
	uint64_t least_bytes =
		mm_divide_up(mm_min(terms.least_bytes, INT64_MAX), facts->units * MM_MIB) * MM_MIB;

	if (terms.is_unknown)
		return (struct mm_lowering){ typed_bytes, MM_OBSTACLE_NO_ANSWER };
	/* An array never leaves its cluster. */
	if (terms.is_federated && facts->last_task_id == MM_UNKNOWN)
		return (struct mm_lowering){ typed_bytes, MM_OBSTACLE_FEDERATION };
	if (least_bytes > typed_bytes || mm_is_small_change(typed_bytes, least_bytes))
		return (struct mm_lowering){ typed_bytes, MM_OBSTACLE_MINIMUM };
	return (struct mm_lowering){ mm_max(least_bytes, least_for_loan_bytes(facts)),
				     MM_OBSTACLE_NONE };
}

struct mm_lowering mm_lowering_of(const struct mm_lowering_facts *facts)
{
	enum mm_obstacle obstacle = obstacle_of(facts);
	struct mm_slurm_terms terms = { 0 };

	if (obstacle != MM_OBSTACLE_NONE)
		return (struct mm_lowering){ facts->typed_bytes, obstacle };
	/* Slurm has taken its present size. Without slurmdbd there is no QOS and no federation. */
	if (facts->wanted_bytes < facts->request_bytes &&
	    mm_slurm_conf_mentions(facts->conf, MM_CONF_STORAGE_TYPE, "slurmdbd"))
		terms = mm_call_terms(&facts->place);
	return within(facts, terms);
}
