#include "report/next-time.h"

#include "base/text.h"
#include "measure/size-clues.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

/* A shell exits with this plus the signal that killed its last command. */
#define SHELL_SIGNAL_BASE 128

static struct mm_phrase signal_name(uint64_t number)
{
	const char *name = number < NSIG ? sigabbrev_np((int)number) : NULL;
	struct mm_phrase phrase;

	if (name)
		MM_FORMAT(phrase.text, "SIG%s", name);
	else
		MM_FORMAT(phrase.text, "signal %" PRIu64, number);
	return phrase;
}

struct mm_phrase mm_phrase_ending(const struct mm_ending *ending)
{
	static const char *const stops[][2] = {
		{ MM_TIMEOUT, "it hit its time limit" },
		{ MM_CANCELLED, "it was cancelled" },
		{ MM_REQUEUED, "it was requeued" },
		{ MM_PREEMPTED, "it was pre-empted" },
		{ MM_NODE_FAILED, "one of its nodes failed" },
	};
	uint64_t status = ending->exit_status;
	struct mm_phrase phrase = { "it" };

	for (size_t i = 0; i < MM_COUNT(stops); i++) {
		if (strcmp(ending->stopped_by, stops[i][0]) == 0) {
			MM_COPY(phrase.text, stops[i][1]);
			return phrase;
		}
	}
	if (*ending->step)
		phrase = mm_phrase_who(ending->step, MM_UNKNOWN);
	if (ending->signal != MM_UNKNOWN)
		MM_APPEND(phrase.text, " was killed by %s", signal_name(ending->signal).text);
	else if (status != MM_UNKNOWN)
		MM_APPEND(phrase.text, " failed with exit status %" PRIu64, status);
	else
		MM_APPEND(phrase.text, " ended with an error or a signal");
	if (status > SHELL_SIGNAL_BASE && status <= SHELL_SIGNAL_BASE + SIGSYS)
		MM_APPEND(phrase.text, ", which usually means %s",
			  signal_name(status - SHELL_SIGNAL_BASE).text);
	if (ending->address_limit_bytes != MM_UNLIMITED)
		MM_APPEND(phrase.text, ", under an address-space limit (ulimit -v) of %s",
			  mm_size_human(ending->address_limit_bytes).text);
	return phrase;
}

struct mm_phrase mm_phrase_room_for_files(uint64_t file_bytes)
{
	struct mm_phrase phrase = { "" };

	if (file_bytes > 0)
		MM_FORMAT(phrase.text, " (with room for %s of files that it reuses or writes)",
			  mm_size_human(file_bytes).text);
	return phrase;
}

/* More --mem does not raise a lower limit, unless that limit is a percentage of the request. */
static void name_tighter_limit(const struct mm_node_record *node, struct mm_phrase *remark)
{
	uint64_t request_bytes = mm_known_or(mm_node_allowed_bytes(node), 0);
	bool is_lowered = node->limits.max_bytes < request_bytes;
	const char *key = node->kills_at_high ? "high" : "max";
	bool filled_share = request_bytes > 0 &&
			    mm_known_or(node->least_request_bytes, 0) > request_bytes / 10 * 9;

	if ((filled_share && !is_lowered) || node->outgrew_share)
		return;
	if (mm_node_record_outgrew(node) && is_lowered && !filled_share &&
	    strcmp(node->job.model, mm_models.words[MM_MODEL_OBSERVE]) != 0)
		MM_FORMAT(remark->text, ", and raise %s, or whatever else held it to %s", key,
			  mm_size_human(node->limits.max_bytes).text);
	for (size_t i = 0; i < node->step_count; i++) {
		const struct mm_step_record *step = &node->steps[i];

		if (step->oom_kills > 0 &&
		    step->limit_max_bytes < mm_min(request_bytes, node->limits.max_bytes) &&
		    step->limit_max_bytes <=
			    step->peak_bytes + mm_peak_tolerance_bytes(step->peak_bytes))
			MM_FORMAT(remark->text,
				  ", and raise the --mem or %s of step %s, which held it to %s",
				  key, step->step, mm_size_human(step->limit_max_bytes).text);
	}
	for (size_t i = 0; i < node->finding_count; i++)
		if (mm_finding_is(&node->findings[i], MM_OOM) &&
		    strcmp(node->findings[i].limit, "task") == 0)
			MM_FORMAT(remark->text, ", and raise task-max, which held a task to %s",
				  mm_size_human(node->findings[i].limit_bytes).text);
}

struct mm_phrase mm_phrase_fixed_limit(const struct mm_job_record *job)
{
	struct mm_phrase remark = { "" };

	for (size_t i = 0; job->outgrew && i < job->node_count; i++)
		name_tighter_limit(&job->nodes[i], &remark);
	return remark;
}

static const char *floor_words(const char *cause)
{
	if (strcmp(cause, MM_FLOOR_STEPS) == 0)
		return "its steps ask for that much with srun's own options";
	if (strcmp(cause, MM_FLOOR_KEYS) == 0)
		return "the sizes in its --mem-model need that much";
	return "with room for its virtual size, which this site limits by VSizeFactor";
}

static uint64_t most_of(const struct mm_job_record *job, size_t offset)
{
	uint64_t most = 0;

	for (size_t i = 0; i < job->node_count; i++)
		most = mm_max(
			most,
			mm_known_or(*(const uint64_t *)((const char *)&job->nodes[i] + offset), 0));
	return most;
}

uint64_t mm_unexplained_read_bytes(const struct mm_job_record *job)
{
	uint64_t bytes = most_of(job, offsetof(struct mm_node_record, unexplained_read_bytes));

	return bytes > job->advice.bytes ? bytes : 0;
}

struct mm_phrase mm_phrase_held(const struct mm_job_advice *advice)
{
	const struct mm_sizer *sizer = &advice->sizer;
	const struct mm_option_text pinned =
		mm_advice_option(advice->form, advice->pinned_unit_bytes);
	bool is_java = strcmp(sizer->source, MM_SIZED_BY_JAVA) == 0;
	struct mm_phrase who = { "a program" };
	struct mm_phrase reason;

	if (advice->basis == MM_BY_SETBACK) {
		MM_FORMAT(reason.text, "the last request that worked; it has failed with %s",
			  mm_advice_option(advice->form, advice->failed_unit_bytes).text);
		return reason;
	}
	if (*sizer->command)
		who = mm_phrase_process(sizer->command);
	if (is_java)
		MM_COPY(reason.text, "Java's heap follows the request");
	else
		MM_FORMAT(reason.text, "%s %s", who.text,
			  strcmp(sizer->source, MM_SIZED_BY_REQUEST) == 0 ?
				  "reads its request" :
				  "reads its memory limit");
	if (advice->pinned_unit_bytes > 0 && is_java)
		MM_APPEND(reason.text, "; or use %s with java -Xmx%" PRIu64 "m", pinned.text,
			  advice->heap_bytes / MM_MIB);
	else if (advice->pinned_unit_bytes > 0)
		MM_APPEND(reason.text, "; %s fits if you pin its size", pinned.text);
	return reason;
}

static bool ran_java(const struct mm_job_record *job)
{
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++)
		for (size_t i = 0; i < node->command_count; i++)
			if (mm_command_is_java(node->commands[i].name))
				return true;
	return strcmp(mm_job_sizer(job).source, MM_SIZED_BY_JAVA) == 0;
}

/* A program that has a limit of its own exits with an error there, and is not killed. */
static void add_own_limit_hint(const struct mm_job_record *job, struct mm_phrase *remark)
{
	const struct mm_sizer sizer = mm_job_sizer(job);
	uint64_t request_bytes = mm_node_allowed_bytes(job->nodes);

	if (*job->ending.stopped_by || request_bytes == MM_UNKNOWN ||
	    job->least_request_bytes > request_bytes / 10 * 9)
		return;
	if (ran_java(job))
		MM_APPEND(remark->text, "; --mem was not reached, but Java has its own limit: "
					"after an OutOfMemoryError, set a higher -Xmx");
	else if (*sizer.source)
		MM_APPEND(remark->text,
			  "; --mem was not reached, but %s may take its own limit from it",
			  mm_phrase_process(sizer.command).text);
}

/* For a job that finished, and was measured from start to end. */
static struct mm_phrase remark_on_basis(const struct mm_job_record *job)
{
	const struct mm_job_advice *advice = &job->advice;
	uint64_t unexplained_bytes = mm_unexplained_read_bytes(job);
	struct mm_phrase remark = mm_phrase_room_for_files(advice->file_bytes);

	if (advice->basis == MM_BY_FILES && unexplained_bytes == 0)
		return remark;
	if (mm_advice_is_held(advice))
		MM_FORMAT(remark.text, " (%s)", mm_phrase_held(advice).text);
	else if (advice->basis == MM_BY_FLOOR)
		MM_FORMAT(remark.text, " (%s)", floor_words(advice->floor_cause));
	else if (advice->basis == MM_BY_EARLIER_ATTEMPT)
		MM_COPY(remark.text, " (an earlier attempt needed more than this one)");
	else if (job->least_request_bytes > job->peak.likely_bytes[1] / 10 * 11)
		MM_COPY(remark.text,
			strcmp(job->facts.model, mm_models.words[MM_MODEL_PER_TASK]) == 0 ?
				" (enough for every task to match the largest; shared needs less)" :
				" (one of its limits is only a share of the request)");
	else if (unexplained_bytes > 0)
		MM_APPEND(remark.text, " (it read %s of cached files; " MM_ADD_FILES_NOTE ")",
			  mm_size_human(unexplained_bytes).text);
	return remark;
}

static bool was_growing(const struct mm_job_record *job)
{
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++)
		for (size_t i = 0; i < node->finding_count; i++)
			if (mm_finding_is(&node->findings[i], MM_GROWTH) &&
			    mm_node_record_lists_kill(node, node->findings[i].step))
				return true;
	return false;
}

struct mm_phrase mm_phrase_after_kill(const struct mm_job_record *job,
				      const struct mm_remedies *remedies, bool outgrew)
{
	uint64_t killed_bytes = mm_job_submission(job)->past.killed_bytes;
	struct mm_phrase remark = remedies->limits;

	if (!outgrew && *remedies->other.text) {
		MM_APPEND(remark.text, " (" MM_MEM_WILL_NOT_HELP "%s)", remedies->other.text);
		return remark;
	}
	if (*remedies->other.text)
		MM_APPEND(remark.text, ", and %s", remedies->other.text);
	if (!outgrew)
		MM_APPEND(remark.text, " (not lowered, since the node ran out of memory)");
	else if (*remark.text)
		MM_APPEND(remark.text, " (a guess: it ran out of memory)");
	else if (killed_bytes > 0)
		MM_FORMAT(remark.text, " (a guess: killed at %s too; " MM_OWN_OPTION_NOTE ")",
			  mm_size_option(killed_bytes).text);
	else if (was_growing(job))
		MM_COPY(remark.text, " (a guess: it was still growing when it ran out of memory)");
	else
		MM_COPY(remark.text,
			" (a guess: it ran out of memory, so its real need is unknown)");
	return remark;
}

static struct mm_phrase remark_on(const struct mm_job_record *job)
{
	bool has_failure = job->failed || *job->ending.step;
	bool is_stored = job->nodes[0].source;
	struct mm_remedies remedies = mm_remedies_of(job, NULL);
	struct mm_phrase remark = remedies.limits;

	if (job->taken_back && !job->ran_out && job->advice.basis != MM_BY_SETBACK)
		return (struct mm_phrase){ " (not lowered, since it was stopped early)" };
	/* For the records of older releases, and for kills that were only counted. */
	if (!*remedies.limits.text)
		remedies.limits = mm_phrase_fixed_limit(job);
	/* A kill explains a failure or a cancel, but not a time limit. */
	if (job->ran_out)
		has_failure = strcmp(job->ending.stopped_by, MM_TIMEOUT) == 0;
	if (job->advice.basis == MM_BY_SETBACK)
		MM_FORMAT(remark.text, "%s (%s)", remedies.limits.text,
			  mm_phrase_held(&job->advice).text);
	else if (job->ran_out)
		remark = mm_phrase_after_kill(job, &remedies, job->outgrew);
	else if (job->starved)
		MM_APPEND(remark.text, " (with room for the %s of files that it keeps re-reading)",
			  mm_size_human(most_of(job, offsetof(struct mm_node_record, files_bytes)))
				  .text);
	else if (job->skipping == MM_SKIPPED_WORK)
		MM_COPY(remark.text, " (not lowered, since it probably skipped work)");
	else if (job->signalled)
		MM_COPY(remark.text, " (or more, if the signal stopped it early)");
	else if (has_failure)
		MM_FORMAT(remark.text, " (%s%s)",
			  job->advice.bytes == MM_UNKNOWN ? "" : "not lowered, since ",
			  mm_phrase_ending(&job->ending).text);
	else if (job->rereads)
		MM_COPY(remark.text,
			" (not lowered, since it waited for files; " MM_ADD_FILES_NOTE ")");
	else if (!job->from_start)
		MM_COPY(remark.text, " (only part of the job was measured)");
	else if (job->partial && !is_stored)
		MM_COPY(remark.text, " (not every node has reported)");
	else if (job->partial)
		MM_FORMAT(remark.text,
			  " (not every node has reported; try mem-model report %" PRIu64 " later)",
			  job->facts.job_id);
	else
		remark = remark_on_basis(job);
	if (has_failure && (job->ran_out || job->starved || job->signalled))
		MM_APPEND(remark.text, "; %s", mm_phrase_ending(&job->ending).text);
	/* The failure may be a kill on a node whose record is late. */
	else if (has_failure && is_stored &&
		 job->reported_nodes < mm_known_or(job->facts.node_count, 0))
		MM_APPEND(remark.text, "; if another node ran out, see mem-model report %" PRIu64,
			  job->facts.job_id);
	if (has_failure && !job->ran_out)
		add_own_limit_hint(job, &remark);
	return remark;
}

void mm_report_next_time(const struct mm_job_record *job, FILE *out)
{
	const struct mm_option_text option =
		mm_advice_option(job->advice.form, job->advice.unit_bytes);

	mm_line(out, "  next time: %s%s%s", job->partial && *option.text ? "at least " : "",
		*option.text ? option.text : "no advice", remark_on(job).text);
}
