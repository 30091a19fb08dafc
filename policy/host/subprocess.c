#include "host/subprocess.h"

#include "base/text.h"
#include "base/units.h"
#include "clock.h"

#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t parent_pid; /* 0 unless this process is a subprocess */
static bool dies_with_parent;

void mm_subprocess_rearm_pdeathsig(void)
{
	if (!dies_with_parent)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent_pid)
		_exit(EXIT_FAILURE);
}

void mm_subprocess_die_with_parent(void)
{
	dies_with_parent = parent_pid != 0;
	mm_subprocess_rearm_pdeathsig();
}

static _Noreturn void run_child(pid_t parent, int input_fd, int output_fd,
				int (*work)(const void *), const void *argument)
{
	bool is_nested = parent_pid != 0;
	int status;

	parent_pid = parent;
	/* When a subprocess is killed, its own subprocesses must die too. */
	if (is_nested)
		mm_subprocess_die_with_parent();
	__fpurge(stdout);
	dup2(input_fd, STDIN_FILENO);
	dup2(output_fd, STDOUT_FILENO);
	syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0);
	status = work(argument);
	fflush(stdout);
	_exit(status);
}

pid_t mm_subprocess_fork(int input_fd, int output_fd, int (*work)(const void *),
			 const void *argument)
{
	pid_t parent = getpid();
	pid_t pid;

	/* While SIGCHLD is ignored, the kernel discards exit statuses. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid == 0)
		run_child(parent, input_fd, output_fd, work, argument);
	return pid;
}

int mm_subprocess_start(struct mm_subprocess *subprocess, uint64_t limit_ms,
			int (*work)(const void *), const void *argument)
{
	return mm_subprocess_start_with_input(subprocess, limit_ms, STDIN_FILENO, work, argument);
}

int mm_subprocess_start_with_input(struct mm_subprocess *subprocess, uint64_t limit_ms,
				   int input_fd, int (*work)(const void *), const void *argument)
{
	int output_fd = memfd_create("subprocess", MFD_CLOEXEC);
	FILE *output = output_fd < 0 ? NULL : fdopen(output_fd, "r");
	pid_t pid = output ? mm_subprocess_fork(input_fd, output_fd, work, argument) : -1;

	if (pid < 0) {
		mm_log(MM_LOG_WARNING, "cannot start a subprocess: %m");
		if (output)
			fclose(output);
		else if (output_fd >= 0)
			close(output_fd);
		return -1;
	}
	/* Without exit_fd, the end is noticed at the next tick. */
	*subprocess = (struct mm_subprocess){ .pid = pid,
					      .exit_fd = (int)syscall(SYS_pidfd_open, pid, 0),
					      .output = output,
					      .deadline_ms = mm_now_ms() + limit_ms };
	return 0;
}

bool mm_subprocess_has_ended(struct mm_subprocess *subprocess, bool *succeeded)
{
	int status = 0;
	pid_t ended;

	if (subprocess->pid == 0)
		return false;
	if (!subprocess->killed && mm_now_ms() > subprocess->deadline_ms) {
		mm_log(MM_LOG_DEBUG, "subprocess %d is killed at its time limit", subprocess->pid);
		subprocess->killed = kill(subprocess->pid, SIGKILL) == 0;
	}
	ended = waitpid(subprocess->pid, &status, WNOHANG);
	if (ended == 0)
		return false;
	if (WIFSIGNALED(status) && !subprocess->killed)
		mm_log(MM_LOG_WARNING, "subprocess %d died of signal %d", ended, WTERMSIG(status));
	*succeeded = ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0;
	rewind(subprocess->output);
	return true;
}

bool mm_subprocess_wait(struct mm_subprocess *subprocess)
{
	bool succeeded = false;

	while (!mm_subprocess_has_ended(subprocess, &succeeded) && !subprocess->killed) {
		uint64_t left_ms = mm_sub_sat(subprocess->deadline_ms, mm_now_ms()) + 1;

		poll(&(struct pollfd){ .fd = subprocess->exit_fd, .events = POLLIN }, 1,
		     (int)(subprocess->exit_fd < 0 ? mm_min(left_ms, 10) : left_ms));
	}
	return succeeded;
}

void mm_subprocess_run(uint64_t limit_ms, int (*work)(const void *), const void *argument)
{
	struct mm_subprocess subprocess;

	if (mm_subprocess_start(&subprocess, limit_ms, work, argument) == 0) {
		mm_subprocess_wait(&subprocess);
		mm_subprocess_clear(&subprocess);
	}
}

int mm_subprocess_reply(const void *reply, size_t size)
{
	return write(STDOUT_FILENO, reply, size) == (ssize_t)size ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool mm_subprocess_read_reply(const struct mm_subprocess *subprocess, void *reply, size_t size)
{
	return pread(fileno(subprocess->output), reply, size, 0) == (ssize_t)size;
}

int mm_subprocess_call(uint64_t limit_ms, int (*work)(const void *), const void *argument,
		       void *reply, size_t size)
{
	struct mm_subprocess subprocess;
	bool answered;

	if (mm_subprocess_start(&subprocess, limit_ms, work, argument) < 0)
		return -1;
	answered = mm_subprocess_wait(&subprocess) &&
		   mm_subprocess_read_reply(&subprocess, reply, size);
	mm_subprocess_clear(&subprocess);
	return answered ? 0 : -1;
}

void mm_subprocess_peek(const struct mm_subprocess *subprocess, char *text, size_t size)
{
	ssize_t length = pread(fileno(subprocess->output), text, size - 1, 0);

	text[length > 0 ? length : 0] = '\0';
}

void mm_subprocess_clear(struct mm_subprocess *subprocess)
{
	fclose(subprocess->output);
	if (subprocess->exit_fd >= 0)
		close(subprocess->exit_fd);
	*subprocess = (struct mm_subprocess){ 0 };
}

bool mm_subprocess_is_alive(const struct mm_subprocess *subprocess)
{
	return subprocess->pid != 0 && !subprocess->killed;
}

int mm_drop_privileges(uint64_t uid, uint64_t gid, const char *groups)
{
	char list[MM_GROUPS_SIZE];
	char *rest = list;
	gid_t ids[MM_GROUPS_SIZE / 2];
	size_t count = 0;
	uint64_t group;

	/* Already that user, as under an unprivileged `mem-model run`. */
	if (uid != 0 && geteuid() == uid)
		return 0;
	MM_COPY(list, groups);
	while (rest)
		if (mm_parse_number(strsep(&rest, ","), &group))
			ids[count++] = (gid_t)group;
	if (setgroups(count, ids) < 0 || setresgid((gid_t)gid, (gid_t)gid, (gid_t)gid) < 0 ||
	    setresuid((uid_t)uid, (uid_t)uid, (uid_t)uid) < 0)
		return -1;
	mm_subprocess_rearm_pdeathsig();
	return prctl(PR_SET_DUMPABLE, 0);
}

static int execute(const void *argument)
{
	const struct mm_call *call = argument;

	dup2(STDOUT_FILENO, STDERR_FILENO);
	if (call->variable)
		putenv((char *)call->variable);
	execvp(call->program, (char *const *)call->argv);
	printf("cannot run %s: %m\n", call->program);
	return EXIT_FAILURE;
}

static int run(const struct mm_call *call, int input_fd, char *output, size_t size,
	       struct mm_error *error)
{
	struct mm_subprocess subprocess;
	const char *last_line;
	bool succeeded;

	*output = '\0';
	if (mm_subprocess_start_with_input(&subprocess, call->limit_ms, input_fd, execute, call) <
	    0)
		return mm_fail(error, "cannot run %s: %m", call->argv[0]);
	succeeded = mm_subprocess_wait(&subprocess);
	mm_subprocess_peek(&subprocess, output, size);
	if (subprocess.killed) {
		mm_fail(error, "%s got no answer in %" PRIu64 " s", call->argv[0],
			call->limit_ms / 1000);
	} else if (!succeeded) {
		last_line = strrchr(mm_trim(output), '\n');
		mm_fail(error, "%s", last_line ? last_line + 1 : output);
	}
	mm_subprocess_clear(&subprocess);
	return succeeded ? 0 : -1;
}

int mm_program_run(const struct mm_call *call, char *output, size_t size, struct mm_error *error)
{
	return run(call, STDIN_FILENO, output, size, error);
}

int mm_program_run_with_input(const struct mm_call *call, const char *input, char *output,
			      size_t size, struct mm_error *error)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	size_t length = strlen(input);
	int result = fd >= 0 && pwrite(fd, input, length, 0) == (ssize_t)length ?
			     run(call, fd, output, size, error) :
			     mm_fail(error, "cannot run %s: %m", call->argv[0]);

	if (fd >= 0)
		close(fd);
	return result;
}
