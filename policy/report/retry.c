#include "report/retry.h"

#include "base/text.h"
#include "report/findings.h"

#include <inttypes.h>
#include <signal.h>

static const char *const cause_words[] = {
	[MM_CAUSE_NONE] = "ended",
	[MM_CAUSE_MEMORY] = "ran out of memory",
	[MM_CAUSE_FAILURE] = "failed",
	[MM_CAUSE_TIMEOUT] = "reached its time limit",
	[MM_CAUSE_TAKEN_BACK] = "was stopped",
};

/* ", since the node ran short of memory"; empty for a later release's reason. */
static struct mm_phrase since(uint64_t take_back)
{
	struct mm_phrase phrase = { "" };

	if (*mm_take_back_text(take_back))
		MM_FORMAT(phrase.text, ", since %s", mm_take_back_text(take_back));
	return phrase;
}

/* An attempt with a loan ran out at that size, and not at its request. */
static struct mm_phrase say_previous(const struct mm_retry_state *state)
{
	struct mm_phrase phrase = { ";" };

	if (state->cause != MM_CAUSE_TAKEN_BACK)
		MM_FORMAT(phrase.text, " with %s, so",
			  mm_size_option(mm_max(state->previous_bytes, state->outgrown_loan_bytes))
				  .text);
	return phrase;
}

static void add_size(struct mm_phrase *line, const struct mm_retry_state *state, uint64_t bytes,
		     enum mm_form form)
{
	const struct mm_option_text option = mm_advice_option(form, bytes);

	if (state->previous_bytes == 0 && state->runs_on)
		MM_APPEND(line->text,
			  ", and can get no more; this one has %s again, and is not stopped at a "
			  "kill",
			  option.text);
	/* The user has set the size since, or another component ran out. */
	else if (state->previous_bytes == 0)
		MM_APPEND(line->text, "; this one has %s", option.text);
	else if (bytes != state->previous_bytes)
		MM_APPEND(line->text, "%s this one has %s%s", say_previous(state).text, option.text,
			  bytes == state->typed_bytes ? ", as typed" : "");
	else if (*state->refusal)
		MM_APPEND(line->text,
			  ", but this %sone has %s again, since Slurm did not take %s (%s)",
			  state->retries > 0 ? "last " : "", option.text,
			  mm_size_option(state->size_bytes).text, state->refusal);
	else
		MM_APPEND(line->text,
			  ", but this one has %s again, since it restarted before it was resized",
			  option.text);
}

struct mm_phrase mm_phrase_rerun(const struct mm_retry_state *state, uint64_t attempt,
				 uint64_t bytes, enum mm_form form)
{
	bool is_rerun = state->retried_attempt > 0 && state->retried_attempt + 1 == attempt;
	struct mm_phrase line = { "" };

	if (is_rerun && state->cause == MM_CAUSE_TAKEN_BACK) {
		MM_FORMAT(line.text, "rerun: attempt %" PRIu64 " %s%s", state->retried_attempt,
			  cause_words[state->cause], since(state->taken_back).text);
		add_size(&line, state, bytes, form);
	} else if (is_rerun) {
		MM_FORMAT(line.text, "retry %" PRIu64 ": attempt %" PRIu64 " %s", state->retries,
			  state->retried_attempt,
			  state->cause == MM_CAUSE_FAILURE && state->previous_bytes == 0 ?
				  "was stopped at a kill" :
				  cause_words[state->cause]);
		add_size(&line, state, bytes, form);
	} else if (*state->refusal && state->retries == 0 && !state->taken_back) {
		MM_FORMAT(line.text,
			  "auto left this member at %s, since Slurm did not take %s (%s)",
			  mm_advice_option(form, bytes).text,
			  mm_size_option(state->size_bytes).text, state->refusal);
	}
	return line;
}

struct mm_phrase mm_phrase_typed(const struct mm_job_record *job)
{
	uint64_t typed_bytes = mm_job_typed_bytes(job, job->nodes);
	struct mm_phrase phrase = { "" };

	if (typed_bytes != job->request_bytes)
		MM_FORMAT(phrase.text, " (resized from %s)", mm_size_human(typed_bytes).text);
	return phrase;
}

struct mm_phrase mm_phrase_not_retried(const char *reason)
{
	struct mm_phrase line;

	MM_FORMAT(line.text, "  not retried: %s", reason);
	return line;
}

struct mm_phrase mm_phrase_take_back(const struct mm_job_record *job)
{
	struct mm_phrase phrase;

	MM_FORMAT(phrase.text, "stopped%s", since(job->taken_back).text);
	if (job->borrowed_bytes > 0)
		MM_APPEND(phrase.text, "; the %s that it had borrowed was taken back",
			  mm_size_human(job->borrowed_bytes).text);
	return phrase;
}

bool mm_report_retry(const struct mm_job_record *job, FILE *out)
{
	const struct mm_retry_facts *retry = &mm_job_submission(job)->retry;
	bool is_lowered = mm_job_typed_bytes(job, job->nodes) > job->request_bytes;
	bool was_stopped = job->ending.signal == SIGKILL && !*job->ending.step;

	if (job->taken_back)
		mm_line(out, "  %s", mm_phrase_take_back(job).text);
	if (job->taken_back && mm_job_is_retried(job)) {
		mm_line(out,
			"  requeued with %s%s; it starts again from the top, and uses no retry",
			mm_advice_option(job->advice.form, retry->next_bytes).text,
			retry->next_bytes == retry->typed_bytes ? ", as typed" : "");
		return true;
	}
	if (mm_job_is_retried(job)) {
		mm_line(out, "  requeued for retry %" PRIu64 ", with %s%s; %s again from the top",
			retry->retries + 1,
			mm_advice_option(job->advice.form, retry->next_bytes).text,
			is_lowered && !job->ran_out ? ", since it had less than you typed" : "",
			was_stopped ? "the script was stopped here, and starts" : "a retry starts");
		return true;
	}
	if (*retry->refusal && (job->outgrew || is_lowered || was_stopped))
		mm_line(out, "%s", mm_phrase_not_retried(retry->refusal).text);
	return false;
}

void mm_report_skipping(const struct mm_job_record *job, FILE *out)
{
	bool is_sure = job->skipping == MM_SKIPPED_WORK;

	if (job->skipping == MM_SKIPPED_NOTHING)
		return;
	mm_line(out,
		"  check its results: the rerun %s work that was left half done; it had reached "
		"%s, and now needed only %s%s",
		is_sure ? "probably skipped" : "may have skipped",
		mm_size_human(job->submission->retry.killed_bytes).text,
		mm_size_human(job->peak.bytes).text,
		is_sure || !job->partial ? "" : " on the nodes that reported");
}

void mm_report_restarts(const struct mm_job_record *job, FILE *out)
{
	const struct mm_retry_facts *retry = &mm_job_submission(job)->retry;
	/* The earlier attempts' records may be in another store. */
	uint64_t restarts =
		retry->retries + mm_max(job->memory_time.take_backs, *retry->taken_back != '\0');
	struct mm_phrase times = { "once" };

	if (restarts == 0 || mm_job_is_retried(job))
		return;
	if (restarts > 1)
		MM_FORMAT(times.text, "%" PRIu64 " times", restarts);
	mm_line(out,
		"  restarted %s: the script ran again from the top, over the files that it had "
		"left",
		times.text);
	mm_report_skipping(job, out);
	if (job->earlier_leftovers)
		mm_report_leftovers(job->earlier_leftovers, "an earlier attempt ", out);
}

void mm_report_saving(struct mm_memory_time time, FILE *out)
{
	double change = time.reserved_byte_seconds / time.typed_byte_seconds - 1;
	struct mm_phrase restarts;

	if (time.typed_byte_seconds == 0 || time.reserved_byte_seconds == time.typed_byte_seconds)
		return;
	MM_FORMAT(restarts.text, "%" PRIu64 " %s", time.retries,
		  time.retries == 1 ? "retry" : "retries");
	if (time.take_backs > 0)
		MM_FORMAT(restarts.text, "%" PRIu64 " restart%s", time.retries + time.take_backs,
			  time.retries + time.take_backs == 1 ? "" : "s");
	mm_line(out,
		"  reserved%s %s-hours, with %s: %.0f%% %s than one run%s with the typed request",
		time.has_borrowed ? " or borrowed" : "",
		mm_size_human((uint64_t)(time.reserved_byte_seconds / 3600)).text, restarts.text,
		100 * (change < 0 ? -change : change), change < 0 ? "less" : "more",
		time.jobs == 1 ? "" : " of each");
}
