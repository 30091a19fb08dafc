#include "cli/watched-queue.h"

#include "cli/complain.h"
#include "clock.h"
#include "core/job-ref.h"
#include "core/text.h"
#include "slurm/command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SLURM_LIMIT_MS 20000
/* For a longer range, the whole array is asked about. */
#define MAX_LISTED_TASKS 1000
#define QUIET_SECONDS UINT64_C(60)

/* Begins with a newline, so that each line has one before it. */
static char answer[1 << 20];

static bool run_squeue(const struct mm_selection *selection, const char *format, const char *filter,
		       const char *states)
{
	static const char *const user_filters[] = { "SQUEUE_ACCOUNT", "SQUEUE_LICENSES",
						    "SQUEUE_NAMES",   "SQUEUE_PARTITION",
						    "SQUEUE_QOS",     "SQUEUE_USERS" };
	const char *argv[] = { "squeue", "--noheader", "--all", "--states",
			       states,	 format,       filter,	NULL };

	for (size_t i = 0; i < MM_COUNT(user_filters); i++)
		unsetenv(user_filters[i]);
	answer[0] = '\n';
	mm_slurm_install_export(&selection->slurm);
	return mm_slurm_run(selection->slurm.squeue, argv, SLURM_LIMIT_MS, answer + 1,
			    sizeof(answer) - 1, MM_LOG_ONLY) == 0 &&
	       strlen(answer) < sizeof(answer) - 1;
}

/* Not every version of squeue takes brackets. */
static void add_id(char *ids, size_t size, const char *id)
{
	struct mm_job_ref ref;
	uint64_t task = 0;
	size_t count = 0;

	mm_job_ref_parse(id, &ref);
	while (*ref.tasks && count <= MAX_LISTED_TASKS &&
	       (task = mm_job_ref_next_task(&ref, task)) != MM_UNKNOWN) {
		mm_append(ids, size, "%" PRIu64 "_%" PRIu64 ",", ref.id, task++);
		count++;
	}
	if (count == 0 || count > MAX_LISTED_TASKS)
		mm_append(ids, size, "%.*s,", (int)strcspn(id, ref.part == MM_UNKNOWN ? "_." : "."),
			  id);
}

bool mm_queue_has_named_job(const struct mm_selection *selection, const char *states)
{
	char ids[32768] = "--jobs=";

	for (size_t i = 0; i < selection->id_count; i++)
		add_id(ids, sizeof(ids), selection->ids[i]);
	ids[strlen(ids) - 1] = '\0';
	return run_squeue(selection, "--format=%U", ids, states) && answer[1] &&
	       mm_selection_has_user(selection, strtoull(answer, NULL, 10));
}

static bool is_quiet(const struct mm_job_record *job)
{
	return job && job->end_time == MM_UNKNOWN &&
	       job->saved_time + QUIET_SECONDS < (uint64_t)time(NULL);
}

static void mark_if_missing(struct mm_watched_jobs *jobs, struct mm_watched_job *watched)
{
	const struct mm_job_record *job = mm_watched_attempt(watched);
	char line[32];

	MM_FORMAT(line, "\n%" PRIu64 "\n", watched->job_id);
	if (!is_quiet(job) || strstr(answer, line))
		return;
	/* The end of a job that has just left may take a minute to show on a file server. */
	if (watched->missing_saved_time != job->saved_time &&
	    (watched->was_running || job->saved_time + MM_RECENT_SECONDS > (uint64_t)time(NULL))) {
		watched->missing_saved_time = job->saved_time;
		return;
	}
	watched->lost_saved_time = job->saved_time;
	jobs->has_lost_job |= watched->is_named;
	if (watched->is_named || watched->was_running)
		mm_complain(0,
			    "job %s no longer runs, but saved no end; its node may have failed. "
			    "mem-model report has its last figures",
			    mm_job_name_of(&job->facts).text);
}

void mm_queue_mark_lost_jobs(struct mm_watched_jobs *jobs)
{
	const struct mm_selection *selection = jobs->selection;
	bool has_quiet_job = false;
	char user[32];

	for (size_t i = 0; i < jobs->count; i++)
		has_quiet_job |= is_quiet(mm_watched_attempt(&jobs->list[i]));
	/* Slurm knows nothing of an archive, or of the store's other clusters. */
	if (!has_quiet_job || selection->is_archive ||
	    (!selection->clusters.list && selection->clusters.stored.cluster_count > 1) ||
	    mm_now_ms() < jobs->next_check_ms)
		return;
	jobs->next_check_ms = mm_now_ms() + QUIET_SECONDS * 1000;
	MM_FORMAT(user, "--user=%" PRIu64, selection->uid);
	if (!run_squeue(selection, "--format=%A", selection->uid == MM_UNKNOWN ? NULL : user,
			"R,S,ST,CG,CF,SI,SO"))
		return;
	for (size_t i = 0; i < jobs->count; i++)
		mark_if_missing(jobs, &jobs->list[i]);
}
