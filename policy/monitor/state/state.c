#include "monitor/state/state.h"

#include "base/text.h"
#include "ipc/address.h"
#include "measure/size-clues.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* With memory per CPU or GPU, a step gets its CPUs' or GPUs' share, unless srun asks otherwise. */
static bool has_less_than_share(const struct mm_node_record *record, const struct mm_message *start)
{
	uint64_t bytes = start->step_request_bytes;
	bool by_cpu = start->request_per_cpu_bytes == record->request_per_cpu_bytes &&
		      bytes % record->request_per_cpu_bytes == 0;
	bool by_gpu = start->request_per_gpu_bytes == record->request_per_gpu_bytes &&
		      bytes % record->request_per_gpu_bytes == 0;

	return bytes < mm_known_or(record->request_bytes, 0) && !by_cpu && !by_gpu;
}

bool mm_state_has_own_request(const struct mm_state *state, const struct mm_message *start)
{
	const struct mm_node_record *record = &state->record;

	if (start->has_own_memory == MM_STEP_MEMORY_FOLLOWS || record->request_bytes == MM_UNKNOWN)
		return false;
	return start->has_own_memory || has_less_than_share(record, start);
}

/* With less than their sum, steps that ran side by side would wait for each other, or fail. */
static void add_running_steps(struct mm_node_record *record, const struct mm_job_sample *job)
{
	uint64_t own_bytes = 0;
	uint64_t tasks = 0;

	for (const struct mm_step_sample *step = job->steps; step; step = step->next) {
		own_bytes += step->record.own_request ? step->record.request_bytes : 0;
		tasks += mm_sample_is_script(step) ? 0 : step->record.task_count;
	}
	mm_node_record_raise_floor(record, own_bytes, MM_FLOOR_STEPS);
	record->concurrent_tasks = mm_higher_known(record->concurrent_tasks, mm_max(tasks, 1));
}

void mm_state_raise_floor(struct mm_state *state, struct mm_step_sample *step,
			  const struct mm_message *start)
{
	struct mm_node_record *record = &state->record;
	struct mm_address_space *space = &state->address_space;
	const struct mm_job_sample *job = &state->sample;
	/* How many times the job's request is the step's. */
	double times = (double)record->request_bytes / (double)mm_max(start->step_request_bytes, 1);

	step->record.own_request = mm_state_has_own_request(state, start);
	add_running_steps(record, job);
	/* The script computes this step's part, and what it would make of less is not known. */
	if (!step->record.own_request && has_less_than_share(record, start))
		mm_node_record_raise_floor(record, record->request_bytes, MM_FLOOR_STEPS);
	mm_node_record_raise_floor(record, mm_limits_fixed_bytes(&job->limits.spec), MM_FLOOR_KEYS);
	record->concurrent_tasks = mm_max(record->concurrent_tasks, start->planned_tasks);
	if (record->request_per_cpu_bytes != MM_UNKNOWN)
		record->cpus = record->request_bytes / record->request_per_cpu_bytes;
	else if (start->cpus > 0)
		record->cpus = mm_higher_known(record->cpus, start->cpus);
	if (start->address_limit_bytes > 0)
		record->ending.address_limit_bytes =
			mm_min(record->ending.address_limit_bytes, start->address_limit_bytes);
	if (step->record.own_request || record->request_bytes == MM_UNKNOWN)
		return;
	mm_node_record_raise_floor(
		record, (uint64_t)fmin((double)mm_limits_fixed_bytes(&step->spec) * times, 0x1p60),
		MM_FLOOR_KEYS);
	if (start->vsize_factor > 0)
		space->request_ratio =
			fmax(space->request_ratio, times * 100 / (double)start->vsize_factor);
}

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
		state->profiles.are_wanted = state->profiles.have_gap = false;
		state->profiles.count = state->profiles.current.count = 0;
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
	return state->retry.current.size_bytes < state->retry.current.typed_bytes;
}
