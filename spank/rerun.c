#include "rerun.h"

#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "identity.h"
#include "limits/retry-state.h"
#include "limits/spec.h"
#include "options.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 20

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
void mm_rerun_prepare_streams(spank_t spank, const struct mm_message *start,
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

void mm_rerun_truncate_streams(uint64_t restart_count)
{
	if (!kept_streams)
		return;
	truncate_unless_kept(STDOUT_FILENO, MM_STDOUT, restart_count);
	truncate_unless_kept(STDERR_FILENO, MM_STDERR, restart_count);
}

void mm_rerun_read_streams(spank_t spank, struct mm_message *facts)
{
	static char paths[2][PATH_MAX];
	bool is_kept = appends(spank);

	facts->names_streams = true;
	facts->can_append = !has_open_mode(spank);
	facts->stdout_path = is_kept ? "" : path_of(STDOUT_FILENO, paths[0]);
	facts->stderr_path = is_kept ? "" : path_of(STDERR_FILENO, paths[1]);
}

void mm_rerun_print_start(const struct mm_start_reply *reply, const struct mm_message *facts)
{
	char line[sizeof(reply->line) + 2 * PATH_MAX];
	char saved[PATH_MAX];
	bool has_stdout = find_saved(facts->stdout_path, reply->saved_attempt, saved);

	if (!*reply->line)
		return;
	MM_COPY(line, reply->line);
	if (has_stdout)
		MM_APPEND(line, "; the earlier output is in %s", saved);
	if (strcmp(facts->stdout_path, facts->stderr_path) != 0 &&
	    find_saved(facts->stderr_path, reply->saved_attempt, saved))
		MM_APPEND(line, "%s %s", has_stdout ? " and" : "; the earlier output is in", saved);
	mm_scrub(line);
	dprintf(STDERR_FILENO, "mem-model: %s\n", line);
}

/* A member's retry state is in its comment, so a script must ask. A step has the script's. */
static bool may_be_lowered(const struct mm_message *start, const struct mm_site *site)
{
	struct mm_retry_state retry_state;
	struct mm_spec spec;

	if (mm_retry_state_parse(start->note, &retry_state) &&
	    retry_state.size_bytes < retry_state.typed_bytes)
		return true;
	if (strcmp(start->step, "batch") != 0 || !start->job_spec ||
	    mm_spec_parse(start->job_spec, &spec, MM_LOG_ONLY) < 0)
		return false;
	spec.by_default = start->by_default;
	mm_site_complete_spec(site, &spec);
	return spec.may_lower;
}

/* In the child of a multithreaded process. So far only its effective ids are the user's. */
static _Noreturn void exec_helper(const struct mm_message *start, char *const argv[],
				  char *const environment[])
{
	gid_t gid = (gid_t)start->gid;
	uid_t uid = (uid_t)start->uid;

	syscall(SYS_close_range, STDIN_FILENO, UINT_MAX, 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		(void)!open("/dev/null", O_RDWR);
	if (setresgid(gid, gid, gid) == 0 && setresuid(uid, uid, uid) == 0)
		execve(MM_HELPER_PATH, argv, environment);
	_exit(EXIT_FAILURE);
}

/* It is the user's process, so they could stop it. slurmstepd reaps one that we kill. */
static bool succeeds(pid_t helper, int limit_ms)
{
	int status;

	for (int waited_ms = 0; waited_ms < limit_ms; waited_ms += POLL_MS) {
		pid_t ended = waitpid(helper, &status, WNOHANG);

		if (ended != 0)
			return ended == helper && status == 0;
		poll(NULL, 0, POLL_MS);
	}
	kill(helper, SIGKILL);
	return false;
}

bool mm_rerun_restore_request(const struct mm_message *start, const struct mm_site *site,
			      int limit_ms)
{
	const char *slurm_conf = getenv("SLURM_CONF"); /* slurmd's, not the job's */
	char setting[PATH_MAX];
	char id[24];
	char *const argv[] = { MM_HELPER_PATH,
			       "restore",
			       id,
			       start->request_per_cpu_bytes > 0 ? "cpu" : "node",
			       (char *)start->note,
			       (char *)start->step,
			       NULL };
	char *const environment[] = { slurm_conf ? setting : NULL, NULL };
	pid_t helper;

	if (!may_be_lowered(start, site))
		return false;
	MM_FORMAT(id, "%" PRIu64, start->job_id);
	MM_FORMAT(setting, "SLURM_CONF=%s", slurm_conf ? slurm_conf : "");
	helper = fork();
	if (helper == 0)
		exec_helper(start, argv, environment);
	if (helper > 0 && succeeds(helper, limit_ms))
		return true;
	mm_log(MM_LOG_INFO, "not requeued with its typed request: it has that already, or "
			    "slurmctld refused or did not answer");
	return false;
}
