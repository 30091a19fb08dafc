#include "report/findings.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

#define MAX_LIMITS 3
#define MAX_IN_OUTPUT 10

static const char *const kinds[] = { [MM_BOUND_TASK] = "task",
				     [MM_BOUND_STEP] = "step",
				     [MM_BOUND_JOB] = "job",
				     [MM_BOUND_NODE] = "node" };

void mm_bound_enter(const struct mm_bound *bound, struct mm_level level, struct mm_finding *finding)
{
	MM_COPY(finding->limit, kinds[bound->kind]);
	MM_COPY(finding->step, bound->step);
	finding->limit_bytes = bound->bytes;
	mm_finding_set_level(finding, level);
}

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

/* Findings are stored without the script's name, which only the job's first node knows. */
static void print_line(const char *text, int indent, const struct mm_submission *submission,
		       FILE *out)
{
	/* Older releases stored the process's name. */
	static const char *const aliases[] = { MM_BATCH_SCRIPT, "'" MM_SCRIPT_PROCESS "'" };
	struct mm_phrase script = { MM_BATCH_SCRIPT };
	char line[1024] = "";

	if (submission && *submission->script)
		MM_FORMAT(script.text, "'%.64s'", basename(submission->script));
	while (*text) {
		size_t i = 0;

		while (i < MM_COUNT(aliases) && !mm_skip_prefix(text, aliases[i]))
			i++;
		if (i < MM_COUNT(aliases)) {
			MM_APPEND(line, "%s", script.text);
			text += strlen(aliases[i]);
		} else {
			MM_APPEND(line, "%c", *text++);
		}
	}
	mm_line(out, "%*s%s", indent, "", line);
}

static void print_details(const struct mm_finding *finding, size_t skipped, unsigned roles,
			  int indent, const struct mm_submission *submission, FILE *out)
{
	for (struct mm_detail detail = { 0 }; mm_finding_next_detail(finding, &detail);)
		if (detail.length > skipped && (roles & detail.role))
			print_line(detail.text, indent, submission, out);
}

void mm_report_finding_text(const struct mm_finding *finding,
			    const struct mm_submission *submission, FILE *out)
{
	print_line(finding->text, 0, submission, out);
}

void mm_report_finding_details(const struct mm_finding *finding, size_t skipped, unsigned roles,
			       const struct mm_submission *submission, FILE *out)
{
	print_details(finding, skipped, roles, 2, submission, out);
}

void mm_report_finding_line(const struct mm_job_record *job, const struct mm_finding *finding,
			    FILE *out)
{
	print_line(finding->text, 2, job->submission, out);
}

void mm_report_leftovers(const struct mm_finding *finding, const char *lead_in, FILE *out)
{
	struct mm_detail names = { 0 };
	bool has_names = finding->names_files && mm_finding_next_detail(finding, &names);

	mm_line(out, "  %s%s%s%s", lead_in, finding->text, has_names ? "; " : "", names.text);
}

void mm_report_findings(const struct mm_job_record *job, const char *step,
			enum mm_audience audience, FILE *out)
{
	size_t most = audience == MM_FOR_READER ? SIZE_MAX : MAX_IN_OUTPUT;
	unsigned roles = MM_FACTS | MM_ACTIONS |
			 (audience == MM_FOR_READER && !mm_job_is_retried(job) ? MM_REMEDY : 0);
	size_t count = 0;

	for (int kills = 1; kills >= 0; kills--) {
		for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);) {
			const struct mm_finding *finding = at.finding;

			if ((audience == MM_FOR_READER || mm_finding_is(finding, MM_OOM)) !=
				    kills ||
			    (finding->printed && audience != MM_FOR_READER) ||
			    (step && strcmp(finding->step, step) != 0) || ++count > most)
				continue;
			mm_report_finding_line(job, finding, out);
			print_details(finding, 0, roles, 4, job->submission, out);
		}
	}
	if (count > most)
		mm_line(out, "  and %zu more findings: see mem-model report %" PRIu64, count - most,
			job->facts.job_id);
}

void mm_explain_smaps(const struct mm_smaps_result *smaps, struct mm_finding *finding)
{
	const struct mm_mappings *mappings = &smaps->mappings;
	uint64_t fixed_bytes = mm_max(mappings->locked_bytes, smaps->largest.pinned_bytes);
	struct mm_phrase groups = { "" };

	for (size_t i = 0; i < MM_MAPPED_GROUPS; i++)
		if (i == MM_MAPPED_HEAP || mappings->resident_bytes[i] >= MM_MIB)
			MM_APPEND(groups.text, "%s%s %s", *groups.text ? ", " : "",
				  mm_mapping_group_names[i],
				  mm_size_human(mappings->resident_bytes[i]).text);
	if (fixed_bytes >= MM_MIB)
		MM_APPEND(groups.text, "; of these, %s locked or pinned",
			  mm_size_human(fixed_bytes).text);
	mm_finding_add(finding, "largest process, %s (pid %" PRIu64 "): %s%s",
		       mm_phrase_process(smaps->largest.comm).text, smaps->largest.pid, groups.text,
		       smaps->cut_short ? " (its first mappings only)" : "");
	if (mappings->uses_mpi)
		mm_finding_add(finding,
			       "the heap includes MPI's copies of messages not yet received");
}
