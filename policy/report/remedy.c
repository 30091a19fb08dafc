#include "report/remedy.h"

#include "core/size.h"
#include "core/text.h"

#include <string.h>

/* Other nodes and releases read these back from the record, so they must not change. */
#define TRY "try "
#define AND ", and "
#define FOR_STEP " for step "
#define STEP_REQUEST AND "use srun --mem="

#define MAX_LIMITS 3

static struct mm_phrase changes_for(const struct mm_bound *bound, uint64_t wanted_bytes)
{
	struct mm_size_text size = mm_size_option(wanted_bytes);
	struct mm_phrase changes = { "" };

	if (bound->is_imposed) {
		MM_COPY(changes.text, AND "raise the limit of the cgroup that it was started in");
	} else if (bound->is_share) {
		return changes;
	} else if (bound->key &&
		   (wanted_bytes <= bound->request_bytes || bound->kind == MM_BOUND_TASK)) {
		MM_FORMAT(changes.text, AND "set %s=%s", bound->key, size.text);
		if (bound->is_steps_key)
			MM_APPEND(changes.text, FOR_STEP "%s", bound->step);
	} else if (bound->kind == MM_BOUND_TASK) {
		MM_FORMAT(changes.text, AND "raise each task's limit to %s", size.text);
	} else {
		if (bound->kind == MM_BOUND_STEP || bound->is_repeated)
			MM_FORMAT(changes.text, STEP_REQUEST "%s" FOR_STEP "%s", size.text,
				  bound->step);
		if (bound->key)
			MM_APPEND(changes.text, AND "remove %s", bound->key);
	}
	return changes;
}

void mm_remedy_add(const struct mm_bound *bound, uint64_t wanted_bytes,
		   const struct mm_job_advice *advice, struct mm_finding *finding)
{
	struct mm_option_text option = mm_advice_option(advice->form, advice->unit_bytes);

	mm_finding_add(finding, TRY "%s%s", *option.text ? option.text : "more memory",
		       changes_for(bound, wanted_bytes).text);
}

void mm_remedy_add_other(const char *action, struct mm_finding *finding)
{
	mm_finding_add(finding, MM_MEM_WILL_NOT_HELP "%s", action);
}

bool mm_is_remedy(const char *line)
{
	return mm_starts_with(line, TRY) || mm_starts_with(line, MM_MEM_WILL_NOT_HELP);
}

/* The rest of the "try" line, after the request; or NULL. */
static const char *changes_in(const struct mm_finding *finding)
{
	for (const char *line = finding->details, *end; (end = strchr(line, '\n')); line = end + 1)
		if (mm_starts_with(line, TRY))
			return memmem(line, (size_t)(end - line), AND, strlen(AND));
	return NULL;
}

static bool is_for_one_step(const struct mm_finding *finding)
{
	const char *changes = changes_in(finding);

	return memmem(changes, strcspn(changes, "\n"), FOR_STEP, strlen(FOR_STEP));
}

static bool is_same_limit(const struct mm_finding *a, const struct mm_finding *b)
{
	return strcmp(a->limit, b->limit) == 0 &&
	       (strcmp(a->step, b->step) == 0 || (!is_for_one_step(a) && !is_for_one_step(b)));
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

static void append_line(struct mm_phrase *phrase, const char *line)
{
	if (line)
		MM_APPEND(phrase->text, "%.*s", (int)strcspn(line, "\n"), line);
}

static const char *without_step_request(const char *changes)
{
	return mm_starts_with(changes, STEP_REQUEST) ?
		       memmem(changes + 1, strcspn(changes + 1, "\n"), AND, strlen(AND)) :
		       changes;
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
		/* In the records of older releases it may be in the middle of a line. */
		const char *other = strstr(finding->details, MM_MEM_WILL_NOT_HELP);

		if (step && strcmp(finding->step, step) != 0)
			continue;
		if (other && mm_finding_is(finding, MM_OOM) && !*remedies.other.text)
			append_line(&remedies.other, other + strlen(MM_MEM_WILL_NOT_HELP));
		if (changes_in(finding) && !keep_highest(kept, finding))
			has_more = true;
	}
	for (size_t i = 0; i < MAX_LIMITS && kept[i]; i++)
		append_line(&remedies.limits,
			    step ? without_step_request(changes_in(kept[i])) : changes_in(kept[i]));
	if (has_more && *remedies.limits.text)
		MM_APPEND(remedies.limits.text, AND "give more to the other killed steps too");
	return remedies;
}
