#include "slurm/comment.h"

#include "core/text.h"
#include "record/attempts.h"
#include "slurm/command.h"

#include <stdlib.h>
#include <string.h>

#define LIMIT_MS 20000
#define LIMIT_PER_JOB_MS 1000
/* A scrontab job has a row for each of its runs. */
#define OUTPUT_SIZE (8 * MM_MIB)
/* How long after its start we may first see a job. Used unless slurmctld told us its start. */
#define MAX_PROLOG_SECONDS 3600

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

static enum mm_lookup run_sacct(const struct mm_comment_batch *batch, const char *ids, char *output,
				struct mm_error *error)
{
	const struct mm_marker marker = mm_slurm_marker();
	const char *cluster = batch->jobs[0]->facts.cluster;
	char format[96];
	const char *const argv[] = { "sacct",	    "--noheader",   "--allocations",
				     "--allusers",  "--duplicates", "--parsable",
				     "--delimiter", marker.text,    "--clusters",
				     cluster,	    "--jobs",	    ids,
				     "--format",    format,	    NULL };

	MM_FORMAT(format, "JobIDRaw,JobID,UID,Start,State,%s",
		  mm_comment_fields.words[batch->field]);
	if (mm_slurm_run(batch->squeue, argv, limit_ms(batch), output, OUTPUT_SIZE, error) < 0)
		return strstr(output, "accounting storage is disabled") ? MM_LOOKUP_NO_DATABASE :
									  MM_LOOKUP_FAILED;
	mm_comments_match(batch, output, marker.text);
	return MM_LOOKUP_DONE;
}

enum mm_lookup mm_comments_read(const struct mm_comment_batch *batch, struct mm_error *error)
{
	size_t ids_size = batch->count * sizeof(struct mm_job_name);
	char *ids = calloc(1, ids_size);
	char *output = calloc(1, OUTPUT_SIZE);
	enum mm_lookup lookup = MM_LOOKUP_FAILED;

	if (ids && output) {
		for (size_t i = 0; i < batch->count; i++)
			mm_append(ids, ids_size, "%s%s", i ? "," : "",
				  mm_job_name_of(&batch->jobs[i]->facts).text);
		lookup = run_sacct(batch, ids, output, error);
	} else {
		mm_fail(error, "out of memory");
	}
	free(ids);
	free(output);
	return lookup;
}

/* sacctmgr splits its input into commands and words, so a name must not be able to add any. */
static bool is_one_word(const char *text)
{
	return *text && !strpbrk(text, " \t\r\n'\"");
}

int mm_comments_write(const struct mm_comment_batch *batch, struct mm_error *error)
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
