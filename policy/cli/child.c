#include "cli/child.h"

#include "cli/complain.h"
#include "core/units.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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
