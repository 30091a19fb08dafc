#include "results.h"

#include "../../unit/unit.h"
#include "../fakes/shared.h"

#include "base/text.h"
#include "report/findings.h"
#include "store/pending.h"
#include "store/records.h"

#include <fnmatch.h>
#include <unistd.h>

static struct mm_attempts attempts;

static struct mm_store store(void)
{
	struct mm_store store = { 0 };

	MM_COPY(store.path, test_path("store").text);
	return store;
}

static struct mm_job_key job_key(void)
{
	return (struct mm_job_key){ "demo", getuid(), JOB_ID };
}

void results_forget(void)
{
	mm_attempts_release(&attempts);
	attempts = (struct mm_attempts){ 0 };
}

const struct mm_job_record *stored_job_or_null(void)
{
	const struct mm_store place = store();
	struct mm_error error;

	results_forget();
	if (mm_store_load(&place, job_key(), MM_TIMELINES, &attempts, stderr, &error) > 0)
		fail_msg("the store has a damaged record");
	assert_in_range(attempts.count, 0, 1);
	return attempts.count > 0 ? attempts.attempts : NULL;
}

const struct mm_job_record *stored_job(void)
{
	const struct mm_job_record *job = stored_job_or_null();

	assert_non_null(job);
	return job;
}

const struct mm_job_record *finish_job(void)
{
	end_job();
	wait_for_monitors();
	return stored_job();
}

bool is_pending(void)
{
	const struct mm_store place = store();

	return mm_is_pending(&place, job_key());
}

const char *finding_kinds(const struct mm_job_record *job)
{
	static char kinds[1024];

	*kinds = '\0';
	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);)
		MM_APPEND(kinds, "%s%s", *kinds ? " " : "", at.finding->kind);
	return kinds;
}

const struct mm_finding *finding_of(const struct mm_job_record *job, const char *kind, size_t index)
{
	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);)
		if (mm_finding_is(at.finding, kind) && index-- == 0)
			return at.finding;
	fail_msg("too few findings of kind %s in '%s'", kind, finding_kinds(job));
	abort();
}

size_t count_findings(const struct mm_job_record *job, const char *kind)
{
	size_t count = 0;

	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);)
		count += mm_finding_is(at.finding, kind);
	return count;
}

const struct mm_step_record *step_of(const struct mm_job_record *job, const char *name)
{
	for (size_t i = 0; i < job->nodes->step_count; i++)
		if (strcmp(job->nodes->steps[i].step, name) == 0)
			return &job->nodes->steps[i];
	fail_msg("the record has no step %s", name);
	abort();
}

size_t times_printed(const struct step *step, const struct mm_finding *finding)
{
	char line[2 * sizeof(finding->text)] = "";
	FILE *out = fmemopen(line, sizeof(line), "w");
	size_t count = 0;

	mm_report_finding_text(finding, attempts.attempts->submission, out);
	fclose(out);
	assert_true(*finding->text);
	for (const char *at = step->printed; (at = strstr(at, line)); at++)
		count++;
	return count;
}

size_t count_calls(const char *pattern)
{
	size_t count = 0;

	for (size_t i = 0; i < shared->call_count; i++)
		count += fnmatch(pattern, shared->calls[i].text, 0) == 0;
	return count;
}

size_t call_position(const char *pattern, size_t index)
{
	for (size_t i = 0; i < shared->call_count; i++)
		if (fnmatch(pattern, shared->calls[i].text, 0) == 0 && index-- == 0)
			return i;
	fail_msg("too few calls match '%s'", pattern);
	abort();
}

uint64_t call_time_ms(const char *pattern, size_t index)
{
	return shared->calls[call_position(pattern, index)].time_ms - FIRST_MS;
}

void forget_calls(void)
{
	shared->call_count = 0;
}
