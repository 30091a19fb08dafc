#include "streams.h"

#include "identity.h"
#include "options.h"

#include "core/filename.h"
#include "core/log.h"
#include "core/spec.h"
#include "core/text.h"

#include <limits.h>
#include <slurm/slurm.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not 0 if we have told Slurm to append. */
static unsigned kept_streams;

/* In doubt it does not, since a spare copy does no harm. */
static bool appends(spank_t spank)
{
	char mode[8] = "";

	if (spank_getenv(spank, MM_OLD_MODE_VARIABLE, mode, sizeof(mode)) == ESPANK_SUCCESS)
		return false;
	if (spank_getenv(spank, "SLURM_OPEN_MODE", mode, sizeof(mode)) == ESPANK_SUCCESS)
		return *mode == 'a';
	return kept_streams == 0 && mm_identity_appends_by_default();
}

static bool has_open_mode(spank_t spank)
{
	char mode[8];

	return spank_getenv(spank, "SLURM_OPEN_MODE", mode, sizeof(mode)) != ESPANK_ENV_NOEXIST;
}

/* Slurm gives the restart count only later, so the monitor asks slurmctld. */
void mm_streams_prepare(spank_t spank, const struct mm_message *start,
			struct mm_connection *connection)
{
	uint32_t array_task_id = NO_VAL;
	struct mm_spec spec;

	spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &array_task_id);
	if (array_task_id == NO_VAL || has_open_mode(spank) || appends(spank) || !start->job_spec ||
	    mm_spec_parse(start->job_spec, &spec, MM_LOG_ONLY) < 0 || spec.retries == 0)
		return;
	kept_streams = mm_connection_prepare(connection);
	if (kept_streams)
		mm_identity_set_append();
}

static const char *path_of(int fd, char path[PATH_MAX])
{
	struct stat status;
	char link[32];

	MM_FORMAT(link, "/proc/self/fd/%d", fd);
	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0 &&
			       readlink(link, path, PATH_MAX - 1) > 0 ?
		       path :
		       "";
}

static bool find_saved(const char *path, uint64_t attempt, char saved[PATH_MAX])
{
	return *path && attempt > 0 && mm_filename_of_attempt(path, attempt, saved, PATH_MAX) &&
	       access(saved, F_OK) == 0;
}

/* A file that its array shares is never saved, which settles a doubt. */
static void truncate_unless_kept(int fd, unsigned stream, uint64_t restart_count)
{
	char path[PATH_MAX] = "";
	char saved[PATH_MAX];
	bool is_kept =
		kept_streams == MM_STREAMS_IN_DOUBT ?
			restart_count > 0 && !find_saved(path_of(fd, path), restart_count, saved) :
			kept_streams & stream;

	if (!is_kept && ftruncate(fd, 0) < 0)
		mm_log(MM_LOG_DEBUG, "cannot truncate the job's output: %m");
}

void mm_streams_truncate(uint64_t restart_count)
{
	if (!kept_streams)
		return;
	truncate_unless_kept(STDOUT_FILENO, MM_STDOUT, restart_count);
	truncate_unless_kept(STDERR_FILENO, MM_STDERR, restart_count);
}

void mm_streams_read(spank_t spank, struct mm_message *facts)
{
	static char paths[2][PATH_MAX];
	bool is_kept = appends(spank);

	facts->names_streams = true;
	facts->can_append = !has_open_mode(spank);
	facts->stdout_path = is_kept ? "" : path_of(STDOUT_FILENO, paths[0]);
	facts->stderr_path = is_kept ? "" : path_of(STDERR_FILENO, paths[1]);
}

void mm_streams_print_opening(const struct mm_opening *opening, const struct mm_message *facts)
{
	char line[sizeof(opening->line) + 2 * PATH_MAX];
	char saved[PATH_MAX];
	bool has_stdout = find_saved(facts->stdout_path, opening->saved_attempt, saved);

	if (!*opening->line)
		return;
	MM_COPY(line, opening->line);
	if (has_stdout)
		MM_APPEND(line, "; the earlier output is in %s", saved);
	if (strcmp(facts->stdout_path, facts->stderr_path) != 0 &&
	    find_saved(facts->stderr_path, opening->saved_attempt, saved))
		MM_APPEND(line, "%s %s", has_stdout ? " and" : "; the earlier output is in", saved);
	mm_scrub(line);
	dprintf(STDERR_FILENO, "mem-model: %s\n", line);
}
