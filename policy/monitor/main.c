/* mem-model-monitor FOLDER [BASE [KEY=VALUE...]]: started once per job and node. */
#include "ipc/address.h"
#include "monitor/act/profiler.h"
#include "monitor/act/workers.h"
#include "monitor/after/after.h"
#include "monitor/after/sweep.h"
#include "monitor/limits/own-tree.h"
#include "monitor/loop.h"
#include "monitor/retry/retry.h"
#include "monitor/tick.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_listening(int fd)
{
	int listening = 0;
	socklen_t size = sizeof(listening);

	return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening;
}

/* Undo what we inherited from slurmstepd. */
static int reset_process(void)
{
	struct rlimit files;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	umask(022);
	/* Each task's reader holds five descriptors. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	return chdir("/") < 0 ? -1 : fcntl(MM_LISTENER_FD, F_SETFL, O_NONBLOCK);
}

int main(int argc, char **argv)
{
	struct mm_workers workers = { 0 };
	struct mm_job job = { .workers = &workers };
	struct mm_save_queue saves = { 0 };
	struct mm_arguments settings = { 0 };
	struct mm_error error;

	if (argc < 2 || !is_listening(MM_LISTENER_FD)) {
		fputs("mem-model-monitor is started by mem_model.so, not by hand\n", stderr);
		return 2;
	}
	if (reset_process() < 0)
		return EXIT_FAILURE;
	mm_watchdog_reset();
	job.name = saves.live.name = basename(argv[1]);
	if (argc > 2) {
		job.base = *argv[2] ? argv[2] : NULL;
		settings = (struct mm_arguments){ argc - 3, argv + 3 };
	}
	mm_site_read(MM_SITE_PATH, settings, &job.site, &job.site_error);
	mm_log_set_level(job.site.log_level);
	if (job.site.is_broken)
		mm_log(MM_LOG_ERROR, "%s", job.site_error.text);
	if (!job.base || mm_own_tree_enter(job.base, &job.error) == 0)
		job.state = mm_state_open(argv[1], &job.error);
	if (mm_job_has_started(&job)) {
		mm_log_set_job(job.state->record.job.job_id, job.state->record.job.array_job_id);
		job.needs_save = true;
		if (mm_tick_first(&job, &error) < 0) {
			mm_log(MM_LOG_WARNING, "the job is not measured any further: %s",
			       error.text);
			mm_job_mark_ended(&job);
			job.over = true;
		}
	}
	mm_loop_run(&job, &saves, MM_LISTENER_FD);
	mm_profiler_stop(&job.profiler);
	/* While the socket is there, no new monitor can start to use the tree. */
	if (job.base && job.state)
		mm_own_tree_remove(job.base, job.state->launch.origin);
	mm_rundir_remove(argv[1]);
	close(MM_LISTENER_FD);
	if (!job.base && mm_job_has_started(&job))
		mm_sweep_run_folders(job.state->sample.limits.path);
	mm_after_job(&job, &saves.publisher);
	mm_retry_finish(&job);
	return EXIT_SUCCESS;
}
