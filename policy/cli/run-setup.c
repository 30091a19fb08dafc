#include "cli/run-setup.h"

#include "base/text.h"
#include "base/units.h"
#include "cgroup/subtree.h"
#include "cli/complain.h"
#include "clock.h"
#include "host/scope.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MONITOR_END_MS 3000

/* These concern our own faults or terminal use. All other signals are forwarded. */
static const int not_forwarded[] = { SIGSEGV, SIGBUS, SIGFPE,  SIGILL,
				     SIGTRAP, SIGSYS, SIGTTIN, SIGTTOU };

/* Returns only on failure, with the exit status. */
static int execute(char **command)
{
	execvp(command[0], command);
	return mm_complain(errno == ENOENT ? 127 : 126, "cannot run '%.200s': %m", command[0]);
}

_Noreturn void mm_child_execute(char **command)
{
	_exit(execute(command));
}

static _Noreturn void wait_then_execute(int gate_fd, const sigset_t *mask, char **command)
{
	char go;
	int status;

	/* Killing us must not leave it running with no limit. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (read(gate_fd, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, mask, NULL);
	status = execute(command);
	/* The status cannot tell our parent this, since a command may exit with 127 too. */
	send(gate_fd, "", 1, MSG_NOSIGNAL);
	_exit(status);
}

int mm_child_fork(struct mm_child *child, char **command)
{
	sigset_t before;
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0)
		return -1;
	sigfillset(&child->signals);
	for (size_t i = 0; i < MM_COUNT(not_forwarded); i++)
		sigdelset(&child->signals, not_forwarded[i]);
	sigprocmask(SIG_BLOCK, &child->signals, &before);
	child->exec_failed = false;
	child->pid = fork();
	if (child->pid == 0) {
		close(gate[1]);
		wait_then_execute(gate[0], &before, command);
	}
	close(gate[0]);
	child->gate_fd = gate[1];
	return child->pid < 0 ? -1 : 0;
}

/* A terminal signals the whole process group, which the command is in. */
static bool child_got_signal(const struct mm_child *child, const siginfo_t *info)
{
	if (info->si_code == SI_KERNEL)
		return info->si_signo != SIGHUP && info->si_signo != SIGALRM;
	return info->si_pid == child->pid || info->si_pid == getpid();
}

/* Stop this process too, so that the user's shell shows its prompt again. */
static void stop_self(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	raise(SIGTSTP);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}

int mm_child_run(struct mm_child *child)
{
	siginfo_t info;
	char failure;

	child->wait_status = 0;
	send(child->gate_fd, "", 1, MSG_NOSIGNAL);
	while (waitpid(child->pid, &child->wait_status, WNOHANG) == 0) {
		if (sigwaitinfo(&child->signals, &info) < 0 || info.si_signo == SIGCHLD)
			continue;
		if (!child_got_signal(child, &info))
			kill(child->pid, info.si_signo);
		if (info.si_signo == SIGTSTP)
			stop_self();
	}
	child->exec_failed = recv(child->gate_fd, &failure, 1, MSG_DONTWAIT) == 1;
	close(child->gate_fd);
	return WIFSIGNALED(child->wait_status) ? 128 + WTERMSIG(child->wait_status) :
						 WEXITSTATUS(child->wait_status);
}

void mm_child_discard(struct mm_child *child)
{
	close(child->gate_fd);
	waitpid(child->pid, NULL, 0);
}

static int find_base(char base[MM_CGROUP_PATH_SIZE], struct mm_error *error)
{
	char own[MM_CGROUP_PATH_SIZE];
	struct mm_ancestor_limits escaped;

	if (mm_cgroup_of_process(getpid(), own, error) < 0)
		return -1;
	/* Slurm would lose track of processes moved to a new cgroup, even one in its tree. */
	if (mm_cgroup_is_task(own))
		return mm_fail(error, "this is inside a Slurm job or another mem-model run; give "
				      "the options to sbatch, srun or that run");
	mm_format(base, MM_CGROUP_PATH_SIZE, "%s", own);
	if (mm_subtree_is_possible(own))
		return 0;
	mm_scope_find_slice(own, base);
	escaped = mm_ancestor_limits_of(own, base);
	if (*escaped.limit)
		return mm_fail(error,
			       "a new cgroup would escape the %s; to stay under it, be the only "
			       "process there (use exec), and have it delegated to you",
			       escaped.limit);
	mm_append(base, MM_CGROUP_PATH_SIZE, "/mem-model-run-%d-%" PRIu64 ".scope", (int)getpid(),
		  mm_now_ms());
	return mm_scope_enter(base, escaped.max_tasks, error);
}

static int make_folder(struct mm_address *address, struct mm_error *error)
{
	MM_FORMAT(address->folder, "/run/user/%u", geteuid());
	if (geteuid() == 0) {
		MM_COPY(address->folder, MM_RUN_DIR);
		mkdir(address->folder, 0700);
	} else if (access(address->folder, W_OK) < 0) {
		MM_COPY(address->folder, "/tmp");
	}
	MM_APPEND(address->folder, "/mem-model-run.XXXXXX");
	return mkdtemp(address->folder) ? 0 :
					  mm_fail(error, "cannot create %s: %m", address->folder);
}

int mm_run_cgroup_enter(const char *step, struct mm_address *address, struct mm_error *error)
{
	if (find_base(address->base, error) < 0 || make_folder(address, error) < 0)
		return -1;
	mm_cgroup_paths_under(address->base, step, &address->cgroup_paths);
	if (mm_subtree_enter(address->base, error) == 0)
		return 0;
	rmdir(address->folder);
	mm_subtree_leave(address->base);
	return -1;
}

void mm_run_cgroup_leave(const struct mm_address *address)
{
	uint64_t deadline_ms = mm_now_ms() + MONITOR_END_MS;

	while (mm_address_is_monitored(address) && mm_now_ms() < deadline_ms)
		poll(NULL, 0, 5);
	mm_rundir_remove(address->folder);
	mm_subtree_leave(address->base);
}
