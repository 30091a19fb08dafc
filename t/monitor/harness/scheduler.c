#include "scheduler.h"

#include "../../unit/unit.h"
#include "../fakes/shared.h"
#include "folder.h"

#include "base/text.h"
#include "ipc/protocol.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Real time, and only so that a process which blocks outside poll() fails the test. */
#define LONGEST_TURN_MS 120000

static struct {
	void (*before_turn)(void);
	void (*after_turn)(void);
	int turn_end_fd;
	uint64_t changes; /* how often something has happened that a process may be waiting for */
	struct slot {
		bool is_used;
		int exit_fd;
		uint64_t seen_changes;
	} slots[MAX_PROCESSES];
	pid_t monitors[MAX_NODES];
} scheduler;

uint64_t now_ms(void)
{
	return shared->now_ms - FIRST_MS;
}

void scheduler_start(void (*before_turn)(void), void (*after_turn)(void))
{
	sigset_t turn_end;

	sigemptyset(&turn_end);
	sigaddset(&turn_end, SIGUSR1);
	sigprocmask(SIG_BLOCK, &turn_end, NULL);
	/* The children of a killed monitor become ours to reap. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	memset(&scheduler, 0, sizeof(scheduler));
	scheduler.before_turn = before_turn;
	scheduler.after_turn = after_turn;
	scheduler.turn_end_fd = signalfd(-1, &turn_end, SFD_CLOEXEC | SFD_NONBLOCK);
	shared->test_pid = getpid();
	shared->now_ms = FIRST_MS;
}

static void watch_new_processes(void)
{
	for (size_t i = 0; i < MAX_PROCESSES; i++) {
		pid_t pid = shared->processes[i].pid;

		if (pid != 0 && !scheduler.slots[i].is_used)
			scheduler.slots[i] =
				(struct slot){ true, (int)syscall(SYS_pidfd_open, pid, 0), 0 };
	}
}

static bool take_turn_end(void)
{
	struct signalfd_siginfo signal;

	return read(scheduler.turn_end_fd, &signal, sizeof(signal)) > 0;
}

void scheduler_stop(void)
{
	watch_new_processes();
	for (size_t i = 0; i < MAX_PROCESSES; i++) {
		if (!scheduler.slots[i].is_used)
			continue;
		syscall(SYS_pidfd_send_signal, scheduler.slots[i].exit_fd, SIGKILL, NULL, 0);
		close(scheduler.slots[i].exit_fd);
	}
	while (wait(NULL) > 0)
		continue;
	take_turn_end();
	close(scheduler.turn_end_fd);
}

static void note_exit(size_t index)
{
	struct process *process = &shared->processes[index];
	bool is_monitor = process->pid == scheduler.monitors[process->node];
	int status = 0;

	if (is_monitor) {
		waitpid(process->pid, &status, 0);
		scheduler.monitors[process->node] = 0;
	}
	close(scheduler.slots[index].exit_fd);
	scheduler.slots[index].is_used = false;
	process->pid = 0;
	if (status != 0)
		fail_msg("the monitor ended with wait status %d", status);
}

static void give_turn(size_t index)
{
	struct process *process = &shared->processes[index];
	struct slot *slot = &scheduler.slots[index];
	struct pollfd ends[] = { { .fd = scheduler.turn_end_fd, .events = POLLIN },
				 { .fd = slot->exit_fd, .events = POLLIN } };

	scheduler.before_turn();
	process->has_worked = false;
	sem_post(&process->turn);
	if (slot->exit_fd >= 0 && poll(ends, MM_COUNT(ends), LONGEST_TURN_MS) <= 0)
		fail_msg("process %d neither waits nor ends", (int)process->pid);
	watch_new_processes();
	if (!take_turn_end())
		note_exit(index);
	scheduler.changes += process->has_worked || !slot->is_used;
	slot->seen_changes = scheduler.changes;
	scheduler.after_turn();
}

static void run_until_all_wait(void)
{
	uint64_t changes_before;

	do {
		changes_before = scheduler.changes;
		for (size_t i = 0; i < MAX_PROCESSES; i++)
			if (scheduler.slots[i].is_used &&
			    (scheduler.slots[i].seen_changes != scheduler.changes ||
			     shared->processes[i].wake_ms <= shared->now_ms))
				give_turn(i);
	} while (scheduler.changes != changes_before);
}

void settle(void)
{
	scheduler.changes++;
	run_until_all_wait();
}

void advance(uint64_t ms)
{
	uint64_t end_ms = shared->now_ms + ms;

	while (shared->now_ms < end_ms) {
		uint64_t next_ms = end_ms;

		for (size_t i = 0; i < MAX_PROCESSES; i++)
			if (scheduler.slots[i].is_used)
				next_ms = mm_min(next_ms, shared->processes[i].wake_ms);
		shared->now_ms = mm_max(next_ms, shared->now_ms);
		run_until_all_wait();
	}
}

size_t process_count(void)
{
	size_t count = 0;

	for (size_t i = 0; i < MAX_PROCESSES; i++)
		count += scheduler.slots[i].is_used;
	return count;
}

static _Noreturn void become_monitor(size_t slot, int listener, const char *run_folder)
{
	char self[PATH_MAX] = "";
	char program[PATH_MAX];
	char store[PATH_MAX];
	char variables[3][PATH_MAX];

	dup2(listener, MM_LISTENER_FD);
	fcntl(MM_LISTENER_FD, F_SETFD, 0);
	dup2(open(test_path("stderr").text, O_WRONLY | O_CREAT | O_APPEND, 0644), STDERR_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	syscall(SYS_close_range, MM_LISTENER_FD + 1, UINT_MAX, 0);
	(void)!readlink("/proc/self/exe", self, sizeof(self) - 1);
	MM_FORMAT(program, "%s/monitor", dirname(self));
	MM_FORMAT(store, "store=%s", test_path("store").text);
	MM_FORMAT(variables[0], SHARED_VARIABLE "=%s", test_path("shared").text);
	MM_FORMAT(variables[1], SLOT_VARIABLE "=%zu", slot);
	MM_FORMAT(variables[2], "SLURM_CONF=%s", test_path("slurm.conf").text);
	execle(program, program, run_folder, "", store, NULL,
	       (char *[]){ variables[0], variables[1], variables[2], NULL });
	perror(program);
	_exit(EXIT_FAILURE);
}

void monitor_start(size_t node, int listener, const char *run_folder)
{
	struct process *process = shared_add_process(node);
	pid_t pid = fork();

	if (pid == 0)
		become_monitor((size_t)(process - shared->processes), listener, run_folder);
	assert_true(pid > 0);
	scheduler.monitors[node] = process->pid = pid;
	watch_new_processes();
}

void monitor_kill(size_t node)
{
	pid_t pid = scheduler.monitors[node];

	assert_true(pid > 0);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	scheduler.monitors[node] = 0;
	settle();
}

bool monitor_runs(size_t node)
{
	return scheduler.monitors[node] != 0;
}
