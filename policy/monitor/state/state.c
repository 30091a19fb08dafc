#include "monitor/state/state.h"

#include "core/text.h"
#include "ipc/rundir.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct mm_state *mapped;
static int read_only_fd = -1;

/* Subprocesses may become the job's owner, so they can read the state but never change it. */
static void make_read_only(void)
{
	if (read_only_fd >= 0 && mmap(mapped, sizeof(*mapped), PROT_READ, MAP_SHARED | MAP_FIXED,
				      read_only_fd, 0) == MAP_FAILED)
		_exit(EXIT_FAILURE);
	read_only_fd = -1;
}

static struct mm_state *map_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	void *mapping = MAP_FAILED;

	if (fd < 0)
		return NULL;
	/* Reserved now, since a store into a hole of a full /run would be a SIGBUS. */
	errno = posix_fallocate(fd, 0, sizeof(struct mm_state));
	if (errno == 0)
		mapping = mmap(NULL, sizeof(struct mm_state), PROT_READ | PROT_WRITE, MAP_SHARED,
			       fd, 0);
	close(fd);
	if (mapping == MAP_FAILED)
		return NULL;
	mapped = mapping;
	read_only_fd = open(path, O_RDONLY | O_CLOEXEC);
	return read_only_fd >= 0 && pthread_atfork(NULL, NULL, make_read_only) == 0 ? mapped : NULL;
}

/* The last monitor's pointers are invalid, and its subprocesses will not report to us. */
static void forget_last_process(struct mm_state *state)
{
	state->sample.meter.reader = NULL;
	state->sample.steps = NULL;
	state->detectors.starvation.next_scan_bytes = 0;
	for (size_t i = 0; i < MM_TOPICS; i++)
		if (state->print_queue.permits[i] == MM_PERMIT_ASKING)
			state->print_queue.permits[i] = MM_PERMIT_UNASKED;
}

struct mm_state *mm_state_open(const char *folder, struct mm_error *error)
{
	struct mm_state *state;
	char path[PATH_MAX];
	char layout[sizeof(state->layout)] = "";
	bool same_layout;

	MM_FORMAT(path, "%s/" MM_STATE_NAME, folder);
	state = map_file(path);
	if (!state) {
		mm_fail(error, "cannot create %s: %m", path);
		return NULL;
	}
	MM_FORMAT(layout, "%s %zu", PACKAGE_VERSION, sizeof(*state));
	same_layout = memcmp(state->layout, layout, sizeof(layout)) == 0;
	if (!same_layout || !state->started) {
		bool history_lost = *state->layout && !same_layout;

		memset(state, 0, offsetof(struct mm_state, steps));
		memcpy(state->layout, layout, sizeof(layout));
		state->history_lost = history_lost;
		state->record = mm_node_record_blank();
		*state->node_list = *state->submit_directory = *state->arguments = '\0';
		*state->submission.script = *state->submission.directory = '\0';
		*state->submission.partition = *state->submission.label = '\0';
		state->submission.tasks = state->submission.tasks_per_node = 0;
		state->submission.cpus_per_task = state->submission.least_cpus_per_node = 0;
		state->submission.retry = (struct mm_retry_facts)MM_NO_RETRY_FACTS;
		state->record.trace_count = 1;
		state->traces[0].rank = MM_UNKNOWN;
	}
	forget_last_process(state);
	state->record.traces = state->traces;
	state->record.steps = state->steps;
	state->record.tasks = state->tasks;
	state->record.findings = state->findings;
	return state;
}

bool mm_state_is_lowered(const struct mm_state *state)
{
	return state->retry.note.size_bytes < state->retry.note.typed_bytes;
}
