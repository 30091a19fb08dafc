#include "slurm/comment.h"

#include "core/text.h"
#include "slurm/command.h"

#include <string.h>

#define LIMIT_MS 20000
#define OUTPUT_SIZE 65536
/* How long after its start we may first see a job. Used if scheduled_time is unknown. */
#define MAX_PROLOG_SECONDS 3600
#define CLOCK_SKEW_SECONDS 60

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
static uint64_t distance(const struct mm_job_record *job, const char *const columns[COLUMNS],
			 uint64_t *start)
{
	uint64_t uid;

	if (!mm_parse_number(columns[UID], &uid) || uid != job->facts.uid ||
	    !mm_parse_number(columns[START], start))
		return MM_UNKNOWN;
	if (*start == job->facts.scheduled_time)
		return 0;
	/* Slurm moves a job's start when its nodes had to boot, but never back. */
	if (*start > job->start_time + CLOCK_SKEW_SECONDS ||
	    *start < mm_known_or(job->facts.scheduled_time,
				 mm_sub_sat(job->start_time, MAX_PROLOG_SECONDS)))
		return MM_UNKNOWN;
	return 1 + mm_sub_sat(*start, job->start_time) + mm_sub_sat(job->start_time, *start);
}

static bool is_final(const char *state)
{
	static const char *const others[] = { "PENDING", "RUNNING", "SUSPENDED" };

	for (size_t i = 0; i < MM_COUNT(others); i++)
		if (strcmp(state, others[i]) == 0)
			return false;
	return true;
}

bool mm_comment_find_row(char *lines, const char *marker, const struct mm_job_record *job,
			 struct mm_slurm_row *row)
{
	uint64_t least = MM_UNKNOWN;

	while (lines) {
		const char *columns[COLUMNS] = { [COMMENT] = "?" };
		uint64_t raw_id;
		uint64_t start = 0;
		uint64_t seconds;

		if (split(strsep(&lines, "\n"), marker, columns) < COMMENT ||
		    !mm_parse_number(columns[RAW_ID], &raw_id) || raw_id != job->facts.job_id)
			continue;
		/* sacct lists attempts in their order. */
		row->is_superseded = true;
		seconds = distance(job, columns, &start);
		if (seconds >= least)
			continue;
		least = seconds;
		*row = (struct mm_slurm_row){ .start_time = start,
					      .has_ended = is_final(columns[STATE]),
					      .is_superseded =
						      strcmp(columns[STATE], "REQUEUED") == 0 };
		MM_COPY(row->id.text, columns[ID]);
		MM_COPY(row->comment,
			strcmp(columns[COMMENT], "(null)") == 0 ? "" : columns[COMMENT]);
	}
	return least != MM_UNKNOWN;
}

enum mm_lookup mm_comment_of_running(const char *squeue, const struct mm_job_record *job,
				     struct mm_slurm_row *row, struct mm_error *error)
{
	const struct mm_job_name id = mm_job_name_of(&job->facts);
	const struct mm_marker marker = mm_slurm_marker();
	const char *const names[COLUMNS] = { "JobID",	  "JobID", "UserId",
					     "StartTime", "State", "admin_comment" };
	char format[512] = "";
	const char *const argv[] = { "squeue",	"--noheader",	    "--all",
				     "--local", "--states=running", "--jobs",
				     id.text,	"--Format",	    format,
				     NULL };
	char output[OUTPUT_SIZE];

	for (size_t i = 0; i < COLUMNS; i++)
		MM_APPEND(format, "%s%s:%s", i ? "," : "", names[i], marker.text);
	if (mm_slurm_run(squeue, argv, LIMIT_MS, output, sizeof(output), error) < 0)
		return MM_LOOKUP_FAILED;
	if (!mm_comment_find_row(output, marker.text, job, row) ||
	    row->start_time != job->facts.scheduled_time)
		return MM_LOOKUP_NO_ROW;
	row->id = id;
	return MM_LOOKUP_FOUND;
}

int mm_comment_set_running(const char *squeue, const struct mm_slurm_row *row, const char *text,
			   struct mm_error *error)
{
	char target[96];
	char setting[MM_COMMENT_SIZE];
	char output[1024];

	MM_FORMAT(target, "JobId=%s", row->id.text);
	MM_FORMAT(setting, "AdminComment=%s", text);
	return mm_slurm_run(squeue, (const char *[]){ "scontrol", "update", target, setting, NULL },
			    LIMIT_MS, output, sizeof(output), error);
}

enum mm_lookup mm_comment_of_stored(const char *squeue, const struct mm_job_record *job,
				    enum mm_comment_field field, struct mm_slurm_row *row,
				    struct mm_error *error)
{
	const struct mm_job_name id = mm_job_name_of(&job->facts);
	const struct mm_marker marker = mm_slurm_marker();
	char format[96];
	const char *const argv[] = {
		"sacct",      "--noheader",  "--allocations", "--allusers", "--duplicates",
		"--parsable", "--delimiter", marker.text,     "--clusters", job->facts.cluster,
		"--jobs",     id.text,	     "--format",      format,	    NULL
	};
	char output[OUTPUT_SIZE];

	MM_FORMAT(format, "JobIDRaw,JobID,UID,Start,State,%s", mm_comment_fields.words[field]);
	if (mm_slurm_run(squeue, argv, LIMIT_MS, output, sizeof(output), error) < 0)
		return strstr(output, "accounting storage is disabled") ? MM_LOOKUP_NO_DATABASE :
									  MM_LOOKUP_FAILED;
	return mm_comment_find_row(output, marker.text, job, row) ? MM_LOOKUP_FOUND :
								    MM_LOOKUP_NO_ROW;
}

int mm_comment_set_stored(const char *squeue, const char *cluster, const struct mm_slurm_row *row,
			  enum mm_comment_field field, const char *text, struct mm_error *error)
{
	char words[3][MM_COMMENT_SIZE];
	const char *argv[] = { "sacctmgr", "--immediate", "modify", "job",    "set",
			       words[0],   "where",	  words[1], words[2], NULL };
	char output[1024];

	MM_FORMAT(words[0], "%s=%s", mm_comment_fields.words[field], text);
	MM_FORMAT(words[1], "Cluster=%s", cluster);
	MM_FORMAT(words[2], "JobID=%s", row->id.text);
	return mm_slurm_run(squeue, argv, LIMIT_MS, output, sizeof(output), error);
}
