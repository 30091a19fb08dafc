#include "monitor/save/summary.h"

#include "base/text.h"
#include "monitor/state/snapshot.h"
#include "report/charts.h"
#include "report/details.h"
#include "report/profiles.h"
#include "report/summary.h"

#include <stdlib.h>

#define MAX_COMMAND_LINES 10
#define MAX_PROFILES 4

enum mm_report_level mm_summary_level(const struct mm_step *step)
{
	bool may_end_job = step->role == MM_ROLE_FINAL || step->role == MM_ROLE_OPEN_ENDED;

	return may_end_job && (step->node_index == 0 || mm_step_peers(step) > 0) ?
		       step->report_level :
		       MM_REPORT_NONE;
}

void mm_summary_print(const struct mm_job_record *job, enum mm_report_level level,
		      bool has_step_line, FILE *out)
{
	if (level == MM_REPORT_SUMMARY)
		mm_report_short_job(job, has_step_line, out);
	if (level == MM_REPORT_FULL) {
		mm_report_job(job, MM_FOR_FULL_OUTPUT, out);
		mm_report_charts(job, out);
		mm_report_commands(job, MAX_COMMAND_LINES, out);
		mm_report_profiles(job, NULL, MAX_PROFILES, out);
		mm_report_details(job, MM_MAX_DETAIL_LINES, out);
	}
}

void mm_summary_send_without_store(struct mm_job *job, const struct mm_step *step,
				   enum mm_save_result result)
{
	struct mm_node_record record;
	char *lines = NULL;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (out && step->node_index == 0 && mm_snapshot(job->state, &record) == 0) {
		struct mm_job_record alone = mm_job_record_of(&record);

		mm_summary_print(&alone, mm_summary_level(step),
				 job->state->print_queue.has_step_line, out);
		if (result == MM_SAVE_FAILED)
			mm_line(out, "the record could not be saved in %s", job->site.store.path);
		else if (mm_summary_level(step) != MM_REPORT_NONE &&
			 !job->state->launch.is_standalone)
			mm_line(out, "  details, once saved in %s: mem-model report %s",
				job->site.store.path, mm_job_name_of(&record.job).text);
		mm_node_record_release(&record);
	}
	if (out)
		fclose(out);
	if (lines && *lines)
		mm_step_send(step, MM_MESSAGE_PRINT, lines);
	free(lines);
}
