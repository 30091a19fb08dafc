#include "slurmstepd.h"

#include "../../unit/unit.h"
#include "../fakes/shared.h"
#include "kernel.h"
#include "scheduler.h"

#include "base/text.h"
#include "ipc/address.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MAX_STEPS 64
/* How long the plugin waits for an answer. */
#define TIMEOUT_MS 10000
#define LONGEST_AFTERMATH_MS 600000

static struct {
	struct job_options options;
	bool has_ended;
	struct cgroup *cgroups[MAX_NODES];
	size_t step_count;
	struct step steps[MAX_STEPS];
} job;

void allocate_job_with(struct job_options options)
{
	options.nodes = mm_max(options.nodes, 1);
	options.allowed_percent = options.allowed_percent ? options.allowed_percent : 100;
	job.options = options;
	shared->slurm.node_count = options.nodes;
	shared->slurm.end_stored_ms = NEVER;
	shared->slurm.memory_mib = options.request_bytes / MM_MIB;
	shared->slurm.is_per_cpu = options.is_per_cpu;
	shared->slurm.largest_node_mib = shared->slurm.startable_mib = 100000;
	shared->slurm.time_limit_seconds =
		options.time_limit_seconds ? options.time_limit_seconds : 1000000;
	MM_COPY(shared->slurm.job_state, "RUNNING");
}

static void prepare_node(size_t node)
{
	char name[64];

	assert_true(node < MAX_NODES);
	if (job.cgroups[node])
		return;
	MM_FORMAT(name, "test.slice/slurmstepd.scope/job_%d", JOB_ID);
	job.cgroups[node] = create_cgroup(node, NULL, name);
	create_cgroup(node, job.cgroups[node], "step_extern/user");
	kernel_log(node, 6, "Linux version 6.1.0");
	if (job.options.site)
		write_file(node_path(node, MM_SITE_PATH), "%s\n", job.options.site);
}

static void write_slurms_limits(const struct cgroup *cgroup, uint64_t request_bytes)
{
	if (!job.options.unconstrained)
		write_limits(cgroup, (struct mm_limits){
					     request_bytes,
					     request_bytes * job.options.allowed_percent / 100 });
}

static struct step *add_step(struct step_options options)
{
	struct step *step = &job.steps[job.step_count];

	assert_true(++job.step_count < MAX_STEPS);
	*step = (struct step){ .options = options, .job = job.cgroups[options.node], .fd = -1 };
	return step;
}

struct step *next_step(const struct step *step)
{
	size_t index = step ? (size_t)(step - job.steps) + 1 : 0;

	return index < job.step_count ? &job.steps[index] : NULL;
}

void steps_receive(void)
{
	static char packet[MM_PACKET_SIZE];
	struct mm_message message;

	for (struct step *step = next_step(NULL); step; step = next_step(step)) {
		while (step->fd >= 0 && mm_message_receive(step->fd, packet, &message) > 0) {
			if (message.type != MM_MESSAGE_PRINT) {
				step->last_answer = message.type;
				step->answered_ms = now_ms();
				step->is_first_victim |= message.may_borrow != 0;
				if (*message.note)
					MM_COPY(step->retry_state, message.note);
				MM_APPEND(step->refusal, "%s", message.text);
			} else if (*message.text) {
				MM_APPEND(step->printed, "%s%s", message.text,
					  message.text[strlen(message.text) - 1] == '\n' ? "" :
											   "\n");
				shared_log(step->options.node, "print %s", step->options.name);
			}
		}
	}
}

static void disconnect(struct step *step)
{
	if (step->fd >= 0)
		close(step->fd);
	step->fd = -1;
}

void steps_forget(void)
{
	for (struct step *step = next_step(NULL); step; step = next_step(step))
		disconnect(step);
	memset(&job, 0, offsetof(__typeof__(job), steps));
}

static void connect_to_monitor(struct step *step)
{
	size_t node = step->options.node;
	struct path folder = node_path(node, "/run/mem-model/%d", JOB_ID);
	struct path socket_path = node_path(node, "/run/mem-model/%d/" MM_SOCKET_NAME, JOB_ID);
	struct sockaddr_un name = { .sun_family = AF_UNIX };

	MM_COPY(name.sun_path, socket_path.text);
	if (!monitor_runs(node)) {
		int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

		make_folders_for(socket_path);
		unlink(socket_path.text);
		assert_int_equal(bind(listener, (struct sockaddr *)&name, sizeof(name)), 0);
		assert_int_equal(listen(listener, SOMAXCONN), 0);
		monitor_start(node, listener, folder.text);
		close(listener);
	}
	step->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	assert_int_equal(connect(step->fd, (struct sockaddr *)&name, sizeof(name)), 0);
	settle();
	assert_int_equal(step->last_answer, MM_MESSAGE_HELLO);
}

static void send_message(const struct step *step, struct mm_message message)
{
	assert_int_equal(mm_message_send(step->fd, &message), 0);
}

static void send_start(const struct step *step, bool is_resumed)
{
	const struct step_options *options = &step->options;
	bool is_lead = options->node == 0 && options->role != MM_ROLE_INNER;
	char node[16];

	MM_FORMAT(node, "n%zu", options->node + 1);
	send_message(step, (struct mm_message){
				   .type = MM_MESSAGE_START,
				   .job_id = JOB_ID,
				   .uid = getuid(),
				   .gid = getgid(),
				   .umask = 022,
				   .role = options->role,
				   .report_level = job.options.report,
				   .job_prints_summary = job.options.report != MM_REPORT_NONE,
				   .reports_step = options->spec != NULL,
				   .is_lead = is_lead,
				   .describes_job = options->role == MM_ROLE_FINAL,
				   .can_borrow = !options->cannot_borrow,
				   .is_resumed = is_resumed,
				   .node_index = options->node,
				   .node_count = options->nodes,
				   .task_count = options->tasks,
				   .job_request_bytes = job.options.request_bytes,
				   .step_request_bytes = options->request_bytes,
				   .request_per_cpu_bytes =
					   job.options.is_per_cpu ? job.options.request_bytes : 0,
				   .has_own_memory = options->memory,
				   .cpus = options->tasks,
				   .by_default = job.options.by_default,
				   .note = job.options.retry_state,
				   .cluster = "demo",
				   .node = node,
				   .step = options->name,
				   .job_cgroup = step->job->path,
				   .cgroup = step->cgroup->path,
				   .job_spec = job.options.spec,
				   .step_spec = options->spec,
				   .job_output = is_lead ? job.options.output : NULL,
				   .step_output = options->output,
				   .directory = shared->folder,
				   .submit_directory = "/home/alice",
				   .script = "analysis.sh",
				   .squeue = "/usr/bin/squeue" });
}

static void send_facts(const struct step *step)
{
	const struct path output = test_path("out");
	const struct path errors =
		test_path(job.options.error_file ? job.options.error_file : "out");
	char node_list[32];

	MM_FORMAT(node_list, "n[1-%zu]", job.options.nodes);
	send_message(step,
		     (struct mm_message){ .type = MM_MESSAGE_FACTS,
					  .job_name = "analysis",
					  .node_list = node_list,
					  .start_time = FIRST_TIME,
					  .has_gpus = job.options.has_gpus,
					  .names_streams = strcmp(step->options.name, "batch") == 0,
					  .stdout_path = output.text,
					  .stderr_path = errors.text,
					  .can_append = true,
					  .restart_count = shared->slurm.restart_count });
}

static void introduce(struct step *step, bool is_resumed)
{
	const struct step_options *options = &step->options;

	if (step->fd < 0)
		connect_to_monitor(step);
	send_start(step, is_resumed);
	settle();
	if (step->last_answer != options->answer)
		fail_msg("step %s got answer %d: %s", options->name, (int)step->last_answer,
			 step->refusal);
	if (options->answer != MM_MESSAGE_STARTED)
		return;
	for (size_t i = 0; i < options->tasks; i++)
		send_message(step, (struct mm_message){ .type = MM_MESSAGE_TASK,
							.rank = options->node * options->tasks + i,
							.pid = is_resumed ? 0 : step->tasks[i]->pid,
							.cgroup = step->tasks[i]->path });
	if (!is_resumed)
		send_facts(step);
	settle();
}

static struct step_options with_defaults(struct step_options options)
{
	options.name = options.name ? options.name : "0";
	if (strcmp(options.name, "batch") == 0) {
		options.role = MM_ROLE_FINAL;
		options.nodes = 1;
	}
	options.nodes = options.nodes ? options.nodes : job.options.nodes;
	options.tasks = mm_max(options.tasks, 1);
	options.answer = options.answer ? options.answer : MM_MESSAGE_STARTED;
	if (options.request_bytes == 0)
		options.request_bytes = job.options.request_bytes;
	return options;
}

void finish_launch(struct step *step)
{
	const struct step_options *options = &step->options;
	char name[64];

	MM_FORMAT(name, "step_%s/user", options->folder ? options->folder : options->name);
	step->cgroup = create_cgroup(options->node, step->job, name);
	for (size_t i = 0; i < options->tasks; i++)
		step->tasks[i] = create_task(step->cgroup, i);
	write_slurms_limits(step->job, job.options.request_bytes);
	write_slurms_limits(step->cgroup, options->request_bytes);
	step->is_running = true;
	if (!options->unwatched)
		introduce(step, false);
}

struct step *start_step_with(struct step_options options)
{
	struct step *step;

	assert_true(options.tasks <= MAX_TASKS);
	prepare_node(options.node);
	step = add_step(with_defaults(options));
	finish_launch(step);
	return step;
}

struct step *announce_launch(void)
{
	struct step *step = add_step(with_defaults((struct step_options){ 0 }));

	connect_to_monitor(step);
	send_message(step, (struct mm_message){ .type = MM_MESSAGE_PREPARE, .is_launch = true });
	settle();
	return step;
}

void watch_from_extern_step(size_t node)
{
	struct step *step;

	prepare_node(node);
	step = add_step(with_defaults((struct step_options){ .name = "extern", .node = node }));
	step->cgroup = step->job;
	write_slurms_limits(step->job, job.options.request_bytes);
	connect_to_monitor(step);
	send_start(step, false);
	settle();
	assert_int_equal(step->last_answer, MM_MESSAGE_STARTED);
	disconnect(step);
}

void give_job_option(const char *spec)
{
	job.options.spec = spec;
	job.options.by_default = false;
}

void give_retry_state(const char *text)
{
	job.options.retry_state = text;
}

void resize_job(const struct step *step, uint64_t request_bytes)
{
	job.options.request_bytes = request_bytes;
	write_slurms_limits(step->job, request_bytes);
	write_slurms_limits(step->cgroup, request_bytes);
	send_message(step, (struct mm_message){ .type = MM_MESSAGE_RESIZE,
						.job_request_bytes = request_bytes });
	settle();
}

static uint64_t wait_until_ended(struct step *step, struct mm_message end)
{
	uint64_t began_ms = now_ms();

	send_message(step, end);
	step->answered_ms = began_ms;
	settle();
	while (step->last_answer != MM_MESSAGE_ENDED && now_ms() < step->answered_ms + TIMEOUT_MS)
		advance(1);
	assert_int_equal(step->last_answer, MM_MESSAGE_ENDED);
	return now_ms() - began_ms;
}

void kill_slurmstepd(struct step *step)
{
	step->is_running = false;
	disconnect(step);
	settle();
}

static struct mm_message end_message(int wait_status)
{
	return (struct mm_message){ .type = MM_MESSAGE_END,
				    .failed = wait_status != 0,
				    .wait_status = (uint64_t)wait_status };
}

void begin_to_end_step(const struct step *step, int wait_status)
{
	send_message(step, end_message(wait_status));
	settle();
}

uint64_t end_step(struct step *step, int wait_status)
{
	uint64_t waited_ms = 0;

	for (size_t i = 0; i < step->options.tasks; i++)
		set_need(step->tasks[i], 0);
	if (step->fd >= 0)
		waited_ms = wait_until_ended(step, end_message(wait_status));
	remove_cgroup(step->cgroup);
	kill_slurmstepd(step);
	return waited_ms;
}

static void end_extern_step(size_t node)
{
	struct step *step = add_step((struct step_options){ .name = "extern", .node = node });

	connect_to_monitor(step);
	wait_until_ended(step, (struct mm_message){ .type = MM_MESSAGE_JOB_END });
	kill_slurmstepd(step);
}

void end_job(void)
{
	struct slurm *slurm = &shared->slurm;

	if (job.has_ended)
		return;
	job.has_ended = true;
	for (size_t i = job.step_count; i-- > 0;)
		if (job.steps[i].is_running)
			end_step(&job.steps[i], 0);
	if (strcmp(slurm->job_state, "RUNNING") == 0)
		MM_COPY(slurm->job_state, "COMPLETED");
	if (slurm->end_stored_ms == NEVER)
		slurm->end_stored_ms = shared->now_ms;
	if (*slurm->comment)
		MM_COPY(slurm->stored_comment, slurm->comment);
	for (size_t node = 0; node < MAX_NODES; node++)
		if (access(node_path(node, "/run/mem-model/%d", JOB_ID).text, F_OK) == 0)
			end_extern_step(node);
	if (slurm->completing_until_ms == NEVER)
		slurm->completing_until_ms = shared->now_ms + SECONDS(3);
}

void wait_for_monitors(void)
{
	uint64_t began_ms = now_ms();

	while (process_count() > 0 && now_ms() < began_ms + LONGEST_AFTERMATH_MS)
		advance(100);
	assert_int_equal(process_count(), 0);
}

void restart_monitor(size_t node)
{
	for (struct step *step = next_step(NULL); step; step = next_step(step)) {
		if (step->options.node == node && step->fd >= 0) {
			disconnect(step);
			introduce(step, true);
		}
	}
}
