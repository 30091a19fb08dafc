#include "monitor/errand.h"

#include "monitor/clock.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_child(int output_fd, int (*work)(const void *), const void *argument)
{
	int status;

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
	pid_t pid = output ? fork() : -1;

	if (pid == 0)
		run_child(output_fd, work, argument);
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

	if (errand->pid == 0)
		return false;
	if (!errand->killed && mm_now_ms() > errand->deadline_ms)
		errand->killed = kill(errand->pid, SIGKILL) == 0;
	if (waitpid(errand->pid, &status, WNOHANG) == 0)
		return false;
	*succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
	rewind(errand->output);
	return true;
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
