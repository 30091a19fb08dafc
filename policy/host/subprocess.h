/* Work or another program that may block, run in a child with a time limit. */
#ifndef MM_HOST_SUBPROCESS_H
#define MM_HOST_SUBPROCESS_H

#include "base/log.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define MM_GROUPS_SIZE 8192

/* Zero-initialize. */
struct mm_subprocess {
	pid_t pid; /* 0 while idle */
	int exit_fd; /* readable once the child has ended */
	FILE *output; /* all that it has written to stdout */
	uint64_t deadline_ms;
	bool killed;
};

/* `work` returns the child's exit status. All descriptors above stderr are closed in the child. */
int mm_subprocess_start(struct mm_subprocess *subprocess, uint64_t limit_ms,
			int (*work)(const void *), const void *argument);

/* The same, with that descriptor as the child's stdin. */
int mm_subprocess_start_with_input(struct mm_subprocess *subprocess, uint64_t limit_ms,
				   int input_fd, int (*work)(const void *), const void *argument);

/* A child with that stdin and stdout, and no time limit. Returns its pid for the caller to reap. */
pid_t mm_subprocess_fork(int input_fd, int output_fd, int (*work)(const void *),
			 const void *argument);

/* Call in the child, to have it killed when its parent dies. */
void mm_subprocess_die_with_parent(void);

/* Call after any change of uid or gid, which clears the parent-death signal. */
void mm_subprocess_rearm_pdeathsig(void);

/* Kills an overdue child. Once this is true, read the output and call mm_subprocess_clear. */
bool mm_subprocess_has_ended(struct mm_subprocess *subprocess, bool *succeeded);

/* Wait for its end or its time limit, and say whether it succeeded. */
bool mm_subprocess_wait(struct mm_subprocess *subprocess);

/* Run `work` and wait for it, ignoring its output. */
void mm_subprocess_run(uint64_t limit_ms, int (*work)(const void *), const void *argument);

/* Send a struct to the parent. `work` should return this call's result. */
int mm_subprocess_reply(const void *reply, size_t size);
bool mm_subprocess_read_reply(const struct mm_subprocess *subprocess, void *reply, size_t size);

/* Run `work`, and wait for the struct that it sends. */
int mm_subprocess_call(uint64_t limit_ms, int (*work)(const void *), const void *argument,
		       void *reply, size_t size);

/* Copy the output so far, as a string. */
void mm_subprocess_peek(const struct mm_subprocess *subprocess, char *text, size_t size);

void mm_subprocess_clear(struct mm_subprocess *subprocess);

/* False once killed: a child stuck on a dead file system may never exit, so do not wait. */
bool mm_subprocess_is_alive(const struct mm_subprocess *subprocess);

/* Drop root permanently. `groups` is a comma-separated list of gids. Only for a child process. */
int mm_drop_privileges(uint64_t uid, uint64_t gid, const char *groups);

struct mm_call {
	const char *program;
	const char *const *argv;
	const char *variable; /* NAME=VALUE to add to its environment, or NULL */
	uint64_t limit_ms;
};

/* Run it, and capture the start of its stdout and stderr. A failure gives their last line. */
int mm_program_run(const struct mm_call *call, char *output, size_t size, struct mm_error *error);

/* The same, with that text as its stdin. */
int mm_program_run_with_input(const struct mm_call *call, const char *input, char *output,
			      size_t size, struct mm_error *error);

#endif
