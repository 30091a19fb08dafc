#include "report/retry.h"

#include "core/text.h"

#include <inttypes.h>

static const char *const cause_words[] = {
	[MM_CAUSE_NONE] = "ended",
	[MM_CAUSE_MEMORY] = "ran out of memory",
	[MM_CAUSE_FAILURE] = "failed",
	[MM_CAUSE_TIMEOUT] = "reached its time limit",
};

static void add_size(struct mm_phrase *line, const struct mm_note *note, uint64_t bytes,
		     enum mm_form form)
{
	const struct mm_option_text option = mm_advice_option(form, bytes);

	/* The user has set the size since, or another component ran out. */
	if (note->previous_bytes == 0)
		MM_APPEND(line->text, "; this one has %s", option.text);
	else if (bytes != note->previous_bytes)
		MM_APPEND(line->text, " with %s, so this one has %s%s",
			  mm_size_option(note->previous_bytes).text, option.text,
			  bytes == note->typed_bytes ? ", as typed" : "");
	else if (*note->refusal)
		MM_APPEND(line->text,
			  ", but this last one has %s again, since Slurm did not take %s (%s)",
			  option.text, mm_size_option(note->size_bytes).text, note->refusal);
	else
		MM_APPEND(line->text,
			  ", but this one has %s again, since it restarted before it was resized",
			  option.text);
}

struct mm_phrase mm_phrase_rerun(const struct mm_note *note, uint64_t attempt, uint64_t bytes,
				 enum mm_form form)
{
	struct mm_phrase line = { "" };

	if (note->retried_attempt > 0 && note->retried_attempt + 1 == attempt) {
		MM_FORMAT(line.text, "retry %" PRIu64 ": attempt %" PRIu64 " %s", note->retries,
			  note->retried_attempt, cause_words[note->cause]);
		add_size(&line, note, bytes, form);
	} else if (*note->refusal && note->retries == 0) {
		MM_FORMAT(line.text,
			  "auto left this member at %s, since Slurm did not take %s (%s)",
			  mm_advice_option(form, bytes).text, mm_size_option(note->size_bytes).text,
			  note->refusal);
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

bool mm_report_retry(const struct mm_job_record *job, FILE *out)
{
	const struct mm_retry_facts *retry = job->submission ? &job->submission->retry : NULL;
	bool is_lowered = retry && mm_job_typed_bytes(job, job->nodes) > job->request_bytes;

	if (!retry)
		return false;
	if (mm_job_is_retried(job)) {
		mm_line(out,
			"  requeued for retry %" PRIu64
			", with %s%s; a retry starts again from the top",
			retry->retries + 1,
			mm_advice_option(job->advice.form, retry->next_bytes).text,
			is_lowered && !job->ran_out ? ", since it had less than you typed" : "");
		return true;
	}
	if (*retry->refusal && (job->outgrew || is_lowered))
		mm_line(out, "%s", mm_phrase_not_retried(retry->refusal).text);
	return false;
}

void mm_report_saving(struct mm_memory_time time, FILE *out)
{
	double change = time.reserved_byte_seconds / time.typed_byte_seconds - 1;

	if (time.typed_byte_seconds == 0 || time.reserved_byte_seconds == time.typed_byte_seconds)
		return;
	mm_line(out,
		"  reserved %s-hours, with %" PRIu64
		" %s: %.0f%% %s than one run%s with the typed request",
		mm_size_human((uint64_t)(time.reserved_byte_seconds / 3600)).text, time.retries,
		time.retries == 1 ? "retry" : "retries", 100 * (change < 0 ? -change : change),
		change < 0 ? "less" : "more", time.jobs == 1 ? "" : " of each");
}
