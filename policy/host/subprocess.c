#include "host/subprocess.h"

#include "core/units.h"
#include "host/clock.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t parent_pid; /* 0 outside an errand */
static bool dies_with_parent;

void mm_errand_note_new_identity(void)
{
	if (!dies_with_parent)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent_pid)
		_exit(EXIT_FAILURE);
}

void mm_errand_die_with_parent(void)
{
	dies_with_parent = parent_pid != 0;
	mm_errand_note_new_identity();
}

static _Noreturn void run_child(pid_t parent, int output_fd, int (*work)(const void *),
				const void *argument)
{
	bool is_nested = parent_pid != 0;
	int status;

	parent_pid = parent;
	/* When an errand is killed, so are those that it started. */
	if (is_nested)
		mm_errand_die_with_parent();
	__fpurge(stdout);
	dup2(output_fd, STDOUT_FILENO);
	syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0);
	status = work(argument);
	fflush(stdout);
	_exit(status);
}

int mm_errand_start(struct mm_errand *errand, uint64_t limit_ms, int (*work)(const void *),
		    const void *argument)
{
	int output_fd = memfd_create("errand", MFD_CLOEXEC);
	FILE *output = output_fd < 0 ? NULL : fdopen(output_fd, "r");
	pid_t parent = getpid();
	pid_t pid;

	/* While it is ignored, the kernel discards exit statuses. */
	signal(SIGCHLD, SIG_DFL);
	pid = output ? fork() : -1;
	if (pid == 0)
		run_child(parent, output_fd, work, argument);
	if (pid < 0) {
		if (output)
			fclose(output);
		else if (output_fd >= 0)
			close(output_fd);
		return -1;
	}
	/* Without exit_fd, the end is noticed at the next tick. */
	*errand = (struct mm_errand){ .pid = pid,
				      .exit_fd = (int)syscall(SYS_pidfd_open, pid, 0),
				      .output = output,
				      .deadline_ms = mm_now_ms() + limit_ms };
	return 0;
}

bool mm_errand_has_ended(struct mm_errand *errand, bool *succeeded)
{
	int status = 0;
	pid_t ended;

	if (errand->pid == 0)
		return false;
	if (!errand->killed && mm_now_ms() > errand->deadline_ms)
		errand->killed = kill(errand->pid, SIGKILL) == 0;
	ended = waitpid(errand->pid, &status, WNOHANG);
	if (ended == 0)
		return false;
	*succeeded = ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0;
	rewind(errand->output);
	return true;
}

bool mm_errand_wait(struct mm_errand *errand)
{
	bool succeeded = false;

	while (!mm_errand_has_ended(errand, &succeeded) && !errand->killed) {
		uint64_t left_ms = mm_less(errand->deadline_ms, mm_now_ms()) + 1;

		poll(&(struct pollfd){ .fd = errand->exit_fd, .events = POLLIN }, 1,
		     (int)(errand->exit_fd < 0 ? mm_min(left_ms, 10) : left_ms));
	}
	return succeeded;
}

void mm_errand_run(uint64_t limit_ms, int (*work)(const void *), const void *argument)
{
	struct mm_errand errand;

	if (mm_errand_start(&errand, limit_ms, work, argument) == 0) {
		mm_errand_wait(&errand);
		mm_errand_clear(&errand);
	}
}

int mm_errand_reply(const void *reply, size_t size)
{
	return write(STDOUT_FILENO, reply, size) == (ssize_t)size ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool mm_errand_read_reply(const struct mm_errand *errand, void *reply, size_t size)
{
	return pread(fileno(errand->output), reply, size, 0) == (ssize_t)size;
}

int mm_errand_ask(uint64_t limit_ms, int (*work)(const void *), const void *argument, void *reply,
		  size_t size)
{
	struct mm_errand errand;
	bool answered;

	if (mm_errand_start(&errand, limit_ms, work, argument) < 0)
		return -1;
	answered = mm_errand_wait(&errand) && mm_errand_read_reply(&errand, reply, size);
	mm_errand_clear(&errand);
	return answered ? 0 : -1;
}

void mm_errand_peek(const struct mm_errand *errand, char *text, size_t size)
{
	ssize_t length = pread(fileno(errand->output), text, size - 1, 0);

	text[length > 0 ? length : 0] = '\0';
}

void mm_errand_clear(struct mm_errand *errand)
{
	fclose(errand->output);
	if (errand->exit_fd >= 0)
		close(errand->exit_fd);
	*errand = (struct mm_errand){ 0 };
}

bool mm_errand_is_alive(const struct mm_errand *errand)
{
	return errand->pid != 0 && !errand->killed;
}
