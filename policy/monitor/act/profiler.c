#include "monitor/act/profiler.h"

#include "base/text.h"
#include "clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* It may be reading a large program from a slow file system. */
#define REPLY_LIMIT_MS 120000
#define EXIT_LIMIT_MS 1000

static int execute(const void *unused)
{
	(void)unused;
	execvp(MM_PROFILER_PATH, (char *[]){ MM_PROFILER_PATH, NULL });
	return EXIT_FAILURE;
}

static void send_setup(const struct mm_job *job)
{
	const struct mm_state *state = job->state;
	struct mm_profiler_setup setup = { PACKAGE_VERSION, .uid = state->record.job.uid,
					   .gid = state->launch.gid };

	MM_COPY(setup.groups, job->groups);
	MM_COPY(setup.cgroup, state->sample.limits.path);
	MM_COPY(setup.script, state->submission.script);
	send(job->profiler.fd, &setup, sizeof(setup), MSG_DONTWAIT | MSG_NOSIGNAL);
}

int mm_profiler_start(struct mm_job *job, struct mm_error *error)
{
	int listener;
	int pair[2];
	pid_t pid;

	if (job->profiler.pid)
		return 0;
	listener = mm_profiler_listen(job->name);
	if (listener < 0)
		return mm_fail(error, "cannot create the profiler's socket: %m");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) {
		close(listener);
		return mm_fail(error, "cannot connect to the profiler: %m");
	}
	pid = mm_subprocess_fork(pair[1], listener, execute, NULL);
	if (pid < 0) {
		mm_fail(error, "cannot start the profiler: %m");
		close(pair[0]);
	} else {
		job->profiler = (struct mm_profiler){ .pid = pid, .fd = pair[0] };
		send_setup(job);
	}
	close(pair[1]);
	close(listener);
	return pid < 0 ? -1 : 0;
}

void mm_profiler_ask(struct mm_profiler *profiler, const struct mm_profiler_request *request)
{
	if (!profiler->pid)
		return;
	/* After any other error it has ended, which the wait for its reply will show. */
	if (send(profiler->fd, request, sizeof(*request), MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
	    errno == EAGAIN)
		return;
	if (profiler->unanswered++ == 0)
		profiler->deadline_ms = mm_now_ms() + REPLY_LIMIT_MS;
}

static void end(struct mm_profiler *profiler, int wait_ms)
{
	int exit_fd = (int)syscall(SYS_pidfd_open, profiler->pid, 0);

	kill(profiler->pid, SIGKILL);
	if (exit_fd >= 0) {
		poll(&(struct pollfd){ .fd = exit_fd, .events = POLLIN }, 1, wait_ms);
		close(exit_fd);
	}
	waitpid(profiler->pid, NULL, WNOHANG);
	close(profiler->fd);
	*profiler = (struct mm_profiler){ 0 };
}

const struct mm_profiler_reply *mm_profiler_receive(struct mm_profiler *profiler, size_t *count)
{
	static struct mm_profiler_reply reply;
	const size_t head = offsetof(struct mm_profiler_reply, profiles);
	ssize_t length;

	if (!profiler->pid || profiler->unanswered == 0)
		return NULL;
	length = recv(profiler->fd, &reply, sizeof(reply), MSG_DONTWAIT);
	if (length < 0 && errno == EAGAIN && mm_now_ms() < profiler->deadline_ms)
		return NULL;
	if (length < (ssize_t)head) {
		mm_log(MM_LOG_WARNING, "the profiler %s, so the job's heap profile ends here",
		       length < 0 && errno == EAGAIN ? "does not answer" : "has ended");
		end(profiler, 0);
		return NULL;
	}
	profiler->unanswered--;
	profiler->deadline_ms = mm_now_ms() + REPLY_LIMIT_MS;
	*count = ((size_t)length - head) / sizeof(*reply.profiles);
	for (size_t i = 0; i < *count; i++)
		mm_profile_scrub(&reply.profiles[i]);
	return &reply;
}

void mm_profiler_stop(struct mm_profiler *profiler)
{
	if (profiler->pid)
		end(profiler, EXIT_LIMIT_MS);
}
