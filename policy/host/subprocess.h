/* Work that may block, done in a child with a time limit. */
#ifndef MM_HOST_SUBPROCESS_H
#define MM_HOST_SUBPROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* Start from zeros. */
struct mm_subprocess {
	pid_t pid; /* 0 while idle */
	int exit_fd; /* readable once the child has ended */
	FILE *output; /* all that it has written to stdout */
	uint64_t deadline_ms;
	bool killed;
};

/* The work returns the child's exit status. It inherits no descriptor but stdout. */
int mm_subprocess_start(struct mm_subprocess *subprocess, uint64_t limit_ms,
			int (*work)(const void *), const void *argument);

/* For work that must not outlive whoever started it. */
void mm_subprocess_die_with_parent(void);

/* Call this after any change of user or group, which makes the kernel forget the above. */
void mm_subprocess_rearm_pdeathsig(void);

/* Kills an overdue child. Once this is true, read the output and call mm_subprocess_clear. */
bool mm_subprocess_has_ended(struct mm_subprocess *subprocess, bool *succeeded);

/* Wait for its end or its time limit, and say whether it succeeded. */
bool mm_subprocess_wait(struct mm_subprocess *subprocess);

/* Start one that has nothing to tell, and wait for it. */
void mm_subprocess_run(uint64_t limit_ms, int (*work)(const void *), const void *argument);

/* For work that answers with a struct: its last statement returns this. */
int mm_subprocess_reply(const void *reply, size_t size);
bool mm_subprocess_read_reply(const struct mm_subprocess *subprocess, void *reply, size_t size);

/* Start such work and wait for its reply. */
int mm_subprocess_ask(uint64_t limit_ms, int (*work)(const void *), const void *argument,
		      void *reply, size_t size);

/* Copy the output so far, as a string. */
void mm_subprocess_peek(const struct mm_subprocess *subprocess, char *text, size_t size);

void mm_subprocess_clear(struct mm_subprocess *subprocess);

/* Whether it is worth waiting for: a child stuck on a dead file system outlasts SIGKILL. */
bool mm_subprocess_is_alive(const struct mm_subprocess *subprocess);

#endif
