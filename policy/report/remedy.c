#include "report/remedy.h"

#include "core/text.h"

#include <string.h>

#define MAX_LIMITS 3

struct mm_remedy mm_remedy_for(const struct mm_bound *bound, uint64_t wanted_bytes)
{
	struct mm_remedy remedy = { MM_REMEDY_REQUEST, .bytes = wanted_bytes };

	if (bound->is_imposed)
		return (struct mm_remedy){ MM_REMEDY_OUTER_LIMIT, .bytes = MM_UNKNOWN };
	if (bound->is_share)
		return (struct mm_remedy){ MM_REMEDY_REQUEST, .bytes = MM_UNKNOWN };
	if (bound->key && (wanted_bytes <= bound->request_bytes || bound->kind == MM_BOUND_TASK)) {
		MM_COPY(remedy.kind, MM_REMEDY_KEY);
		MM_COPY(remedy.key, bound->key);
		MM_COPY(remedy.step, bound->is_steps_key ? bound->step : "");
		return remedy;
	}
	if (bound->kind == MM_BOUND_TASK) {
		MM_COPY(remedy.kind, MM_REMEDY_TASK_LIMIT);
	} else if (bound->kind == MM_BOUND_STEP || bound->is_repeated) {
		MM_COPY(remedy.kind, MM_REMEDY_STEP_REQUEST);
		MM_COPY(remedy.step, bound->step);
	} else {
		remedy.bytes = MM_UNKNOWN;
	}
	MM_COPY(remedy.remove_key, bound->key ? bound->key : "");
	return remedy;
}

static bool is_same_limit(const struct mm_finding *a, const struct mm_finding *b)
{
	return strcmp(a->limit, b->limit) == 0 &&
	       (strcmp(a->step, b->step) == 0 || (!*a->remedy.step && !*b->remedy.step));
}

/* A limit may differ between nodes, and the remedy for the highest suits all. False if full. */
static bool keep_highest(const struct mm_finding *kept[MAX_LIMITS],
			 const struct mm_finding *finding)
{
	for (size_t i = 0; i < MAX_LIMITS; i++) {
		if (kept[i] && !is_same_limit(kept[i], finding))
			continue;
		if (!kept[i] || finding->limit_bytes > kept[i]->limit_bytes)
			kept[i] = finding;
		return true;
	}
	return false;
}

/* A node lists only its first few kills, so a later step's may have no finding. */
static bool has_unlisted_step_kill(const struct mm_job_record *job)
{
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++)
		for (size_t i = 0; i < node->step_count; i++)
			if (node->steps[i].oom_kills > 0 &&
			    node->steps[i].limit_max_bytes < node->limits.max_bytes &&
			    !mm_node_record_lists_kill(node, node->steps[i].step))
				return true;
	return false;
}

struct mm_remedies mm_remedies_of(const struct mm_job_record *job, const char *step)
{
	const struct mm_finding *kept[MAX_LIMITS] = { 0 };
	struct mm_remedies remedies = { 0 };
	bool has_more = !step && has_unlisted_step_kill(job);

	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);) {
		const struct mm_finding *finding = at.finding;

		if (step && strcmp(finding->step, step) != 0)
			continue;
		if (!*remedies.other.text)
			remedies.other = mm_phrase_other_remedy(&finding->remedy);
		if (*mm_phrase_limit_change(&finding->remedy).text && !keep_highest(kept, finding))
			has_more = true;
	}
	for (size_t i = 0; i < MAX_LIMITS && kept[i]; i++) {
		struct mm_remedy remedy = kept[i]->remedy;

		if (step && strcmp(remedy.kind, MM_REMEDY_STEP_REQUEST) == 0)
			MM_COPY(remedy.kind, MM_REMEDY_REQUEST);
		MM_APPEND(remedies.limits.text, "%s", mm_phrase_limit_change(&remedy).text);
	}
	if (has_more && *remedies.limits.text)
		MM_APPEND(remedies.limits.text, ", and give more to the other killed steps too");
	return remedies;
}
