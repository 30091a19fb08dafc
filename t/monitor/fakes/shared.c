#include "shared.h"

#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct shared *shared;

void shared_open(const char *path)
{
	/* In the monitor, open() and fopen() are replaced, and need `shared` already. */
	FILE *file = fopen64(path, "a+e");

	if (!file || ftruncate(fileno(file), sizeof(*shared)) < 0)
		err(EXIT_FAILURE, "%s", path);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
	if (shared == MAP_FAILED)
		err(EXIT_FAILURE, "%s", path);
	fclose(file);
}

void shared_close(void)
{
	munmap(shared, sizeof(*shared));
	shared = NULL;
}

struct process *shared_add_process(size_t node)
{
	for (size_t i = 0; i < MAX_PROCESSES; i++) {
		struct process *process = &shared->processes[i];

		if (process->pid != 0)
			continue;
		*process = (struct process){ .node = node };
		sem_init(&process->turn, true, 0);
		return process;
	}
	errx(EXIT_FAILURE, "more than %d processes", MAX_PROCESSES);
}

void shared_log(size_t node, const char *format, ...)
{
	struct call *call;
	va_list arguments;

	if (shared->call_count == MAX_CALLS)
		errx(EXIT_FAILURE, "more than %d calls", MAX_CALLS);
	call = &shared->calls[shared->call_count++];
	call->time_ms = shared->now_ms;
	call->node = node;
	va_start(arguments, format);
	vsnprintf(call->text, sizeof(call->text), format, arguments);
	va_end(arguments);
}
