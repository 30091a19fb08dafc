#include "publish/slurmdbd.h"

#include "base/text.h"
#include "publish/queue.h"
#include "slurm/command.h"
#include "store/pending.h"

#include <stdlib.h>
#include <string.h>

#define LIMIT_MS 20000
#define LIMIT_PER_JOB_MS 1000
/* A scrontab job has a row for each of its runs. */
#define OUTPUT_SIZE (8 * MM_MIB)
/* How long after its start we may first see a job. Used unless slurmctld told us its start. */
#define MAX_PROLOG_SECONDS 3600
#define PUT_OFF "is put off until its node's next try, the next pruning or mem-model collect"

enum lookup { LOOKUP_FAILED, LOOKUP_DONE, LOOKUP_NO_DATABASE };
enum column { RAW_ID, ID, UID, START, STATE, COMMENT, COLUMNS };

/* Returns how many columns were followed by the marker. */
static size_t split(char *line, const char *marker, const char *columns[COLUMNS])
{
	size_t count = 0;

	for (char *end; count < COLUMNS && (end = strstr(line, marker));
	     line = end + strlen(marker)) {
		*end = '\0';
		columns[count++] = line;
	}
	return count;
}

/* How far apart the row's and the attempt's starts are, in seconds; MM_UNKNOWN for no match. */
static uint64_t distance(const struct mm_commented_job *job, const char *const columns[COLUMNS])
{
	const struct mm_job_facts *facts = &job->facts;
	uint64_t earliest = mm_sub_sat(job->start_time, MAX_PROLOG_SECONDS);
	uint64_t start;
	uint64_t uid;

	if (!mm_parse_number(columns[UID], &uid) || uid != facts->uid ||
	    !mm_parse_number(columns[START], &start))
		return MM_UNKNOWN;
	if (start == facts->scheduled_time)
		return 0;
	/* Slurm moves a job's start when its nodes had to boot, but never back. */
	earliest = mm_known_or(
		facts->is_provisional ? facts->slurm_start_time : facts->scheduled_time, earliest);
	if (start > job->start_time + MM_CLOCK_SKEW_SECONDS || start < earliest)
		return MM_UNKNOWN;
	return 1 + mm_sub_sat(start, job->start_time) + mm_sub_sat(job->start_time, start);
}

static bool is_final(const char *state)
{
	static const char *const others[] = { "PENDING", "RUNNING", "SUSPENDED", "RESIZING" };

	for (size_t i = 0; i < MM_COUNT(others); i++)
		if (strcmp(state, others[i]) == 0)
			return false;
	return true;
}

/* sacct lists a job's rows in their order. */
static void consider_row(struct mm_commented_job *job, const char *const columns[COLUMNS])
{
	struct mm_slurm_row *row = &job->row;
	uint64_t seconds = distance(job, columns);

	if (row->is_resized) {
		seconds = mm_min(seconds, row->distance);
	} else if (seconds >= row->distance) {
		row->is_superseded = true;
		return;
	}
	*row = (struct mm_slurm_row){ .distance = seconds,
				      .has_ended = is_final(columns[STATE]),
				      .is_resized = strcmp(columns[STATE], "RESIZING") == 0,
				      .is_superseded = strcmp(columns[STATE], "REQUEUED") == 0 };
	MM_COPY(row->id.text, columns[ID]);
	MM_COPY(row->comment, columns[COMMENT]);
}

void mm_comments_match(const struct mm_comment_batch *batch, char *lines, const char *marker)
{
	for (size_t i = 0; i < batch->count; i++)
		batch->jobs[i]->row = (struct mm_slurm_row){ .distance = MM_UNKNOWN };
	while (lines) {
		const char *columns[COLUMNS] = { [COMMENT] = "?" };
		uint64_t raw_id;

		if (split(strsep(&lines, "\n"), marker, columns) < COMMENT ||
		    !mm_parse_number(columns[RAW_ID], &raw_id))
			continue;
		for (size_t i = 0; i < batch->count; i++)
			if (batch->jobs[i]->facts.job_id == raw_id)
				consider_row(batch->jobs[i], columns);
	}
}

static uint64_t limit_ms(const struct mm_comment_batch *batch)
{
	return LIMIT_MS + (batch->count - 1) * LIMIT_PER_JOB_MS;
}

/* Fill in each job's row, with one sacct. */
static enum lookup read_comments(const struct mm_comment_batch *batch, struct mm_error *error)
{
	const struct mm_marker marker = mm_slurm_marker();
	const char *cluster = batch->jobs[0]->facts.cluster;
	char ids[MM_PUBLISH_BATCH * sizeof(struct mm_job_name)] = "";
	char format[96];
	const char *const argv[] = { "sacct",	    "--noheader",   "--allocations",
				     "--allusers",  "--duplicates", "--parsable",
				     "--delimiter", marker.text,    "--clusters",
				     cluster,	    "--jobs",	    ids,
				     "--format",    format,	    NULL };
	char *output = calloc(1, OUTPUT_SIZE);
	enum lookup lookup = LOOKUP_DONE;

	if (!output) {
		mm_fail(error, "out of memory");
		return LOOKUP_FAILED;
	}
	for (size_t i = 0; i < batch->count; i++)
		MM_APPEND(ids, "%s%s", i ? "," : "", mm_job_name_of(&batch->jobs[i]->facts).text);
	MM_FORMAT(format, "JobIDRaw,JobID,UID,Start,State,%s",
		  mm_comment_fields.words[batch->field]);
	if (mm_slurm_run(batch->squeue, argv, limit_ms(batch), output, OUTPUT_SIZE, error) < 0)
		lookup = strstr(output, "accounting storage is disabled") ? LOOKUP_NO_DATABASE :
									    LOOKUP_FAILED;
	else
		mm_comments_match(batch, output, marker.text);
	free(output);
	return lookup;
}

/* sacctmgr splits its input into commands and words, so a name must not be able to add any. */
static bool is_one_word(const char *text)
{
	return *text && !strpbrk(text, " \t\r\n'\"");
}

/* Write each job's new comment to its row, with one sacctmgr. Some may succeed though it fails. */
static int write_comments(const struct mm_comment_batch *batch, struct mm_error *error)
{
	char output[65536];
	char *commands = NULL;
	size_t length;
	FILE *out = open_memstream(&commands, &length);
	int result;

	if (!out)
		return mm_fail(error, "out of memory");
	for (size_t i = 0; i < batch->count; i++) {
		const struct mm_commented_job *job = batch->jobs[i];

		if (is_one_word(job->facts.cluster) && is_one_word(job->row.id.text))
			fprintf(out, "modify job set %s=%s where Cluster=%s JobID=%s\n",
				mm_comment_fields.words[batch->field], job->new_comment,
				job->facts.cluster, job->row.id.text);
	}
	fputs("quit\n", out);
	result = fclose(out) != 0 ?
			 mm_fail(error, "out of memory") :
			 mm_slurm_run_with_input(
				 batch->squeue, (const char *[]){ "sacctmgr", "--immediate", NULL },
				 commands, limit_ms(batch), output, sizeof(output), error);
	free(commands);
	return result;
}

bool mm_publish_is_wanted(const struct mm_site *site, const struct mm_job_record *job)
{
	return !mm_token_why_none(site, job);
}

struct mm_publication mm_publication_of(const struct mm_job_record *job)
{
	struct mm_publication publication = { .job = { .facts = job->facts,
						       .start_time = job->start_time },
					      .saved_time = job->saved_time,
					      .lacks_end = job->end_time == MM_UNKNOWN,
					      .reported_nodes = job->reported_nodes };

	MM_COPY(publication.job.new_comment, mm_token_of(job).text);
	return publication;
}

static void decide(struct mm_publication *item, enum mm_outcome outcome, const char *reason)
{
	item->outcome = outcome;
	item->reason = reason;
}

/* MM_PUBLISHED if it may be written. Before the job's end, slurmctld would overwrite the token. */
static void decide_by_row(struct mm_publication *item, enum lookup lookup)
{
	const struct mm_slurm_row *row = &item->job.row;

	if (lookup == LOOKUP_FAILED)
		decide(item, MM_SLURM_FAILED, "sacct failed");
	else if (lookup == LOOKUP_NO_DATABASE)
		decide(item, MM_NOTHING_PENDING, "Slurm has no slurmdbd");
	else if (!row->has_ended)
		decide(item, MM_NOT_YET, "slurmdbd does not have the job's end");
	else if (row->is_superseded)
		decide(item, MM_NOTHING_PENDING, "the job was requeued after this attempt");
	else if (strcmp(row->comment, item->job.new_comment) == 0)
		decide(item, MM_NOTHING_PENDING, "slurmdbd has it already");
	else if (!mm_comment_is_ours(row->comment))
		decide(item, MM_FIELD_TAKEN, MM_OTHER_TEXT);
	else
		decide(item, MM_PUBLISHED, "slurmdbd has it");
}

/* Read the tokens back, since sacctmgr gives one exit status for all of them. */
static int write_and_verify(const struct mm_comment_batch *batch, struct mm_publication *list,
			    size_t count, struct mm_error *error)
{
	bool wrote_all = write_comments(batch, error) == 0;
	bool has_read = read_comments(batch, error) == LOOKUP_DONE;
	int result = 0;

	for (struct mm_publication *item = list; item < list + count; item++) {
		if (item->outcome != MM_PUBLISHED ||
		    (has_read && strcmp(item->job.row.comment, item->job.new_comment) == 0))
			continue;
		if (wrote_all && has_read) {
			decide(item, MM_NOT_YET, "sacct does not show what sacctmgr wrote");
		} else {
			decide(item, MM_SLURM_FAILED,
			       wrote_all ? "sacct failed" : "sacctmgr failed");
			result = -1;
		}
	}
	return result;
}

int mm_publish_ended(const struct mm_site *site, const char *squeue, struct mm_publication *list,
		     size_t count, struct mm_error *error)
{
	struct mm_commented_job *jobs[MM_PUBLISH_BATCH];
	struct mm_comment_batch batch = { squeue, site->comment_field, jobs, count };
	enum lookup lookup;

	if (count == 0)
		return 0;
	for (size_t i = 0; i < count; i++)
		jobs[i] = &list[i].job;
	lookup = read_comments(&batch, error);
	batch.count = 0;
	for (struct mm_publication *item = list; item < list + count; item++) {
		decide_by_row(item, lookup);
		if (item->outcome != MM_PUBLISHED)
			continue;
		jobs[batch.count++] = &item->job;
		if (*item->job.row.comment)
			mm_queue_add_check(&site->store, mm_job_key_of(&item->job.facts));
	}
	if (batch.count > 0)
		return write_and_verify(&batch, list, count, error);
	return lookup == LOOKUP_FAILED ? -1 : 0;
}

void mm_publish_conclude(const struct mm_site *site, const struct mm_publication *item)
{
	static const char *const verdicts[MM_OUTCOMES] = {
		[MM_NOTHING_PENDING] = "is skipped",   [MM_PUBLISHED] = "is published",
		[MM_FIELD_TAKEN] = "is not published", [MM_NOT_YET] = PUT_OFF,
		[MM_SLURM_FAILED] = PUT_OFF,
	};
	const struct mm_job_key key = mm_job_key_of(&item->job.facts);

	mm_token_log(item->outcome == MM_FIELD_TAKEN ? MM_LOG_INFO : MM_LOG_DEBUG, key, "%s: %s",
		     verdicts[item->outcome], item->reason);
	if (item->outcome >= MM_NOT_YET)
		return;
	/* A late node may change the token, or show that a short job ran out of memory. */
	if (item->outcome != MM_FIELD_TAKEN && site->comment_field != MM_NO_COMMENT &&
	    item->reported_nodes < item->job.facts.node_count)
		mm_queue_add_partial(&site->store, key, item->reported_nodes);
	mm_pending_remove(&site->store, key);
}
