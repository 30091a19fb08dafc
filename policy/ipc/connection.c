#include "ipc/connection.h"

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "clock.h"
#include "host/children.h"
#include "ipc/connect.h"
#include "ipc/spawn.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a row: a monitor that has lasted for a minute is not one that keeps failing. */
#define MAX_RECONNECTS 5
#define HEALTHY_MS 60000
#define REQUEST_INTERVAL_MS 1000
#define PRIVILEGE_INTERVAL_MS 2

struct task {
	uint64_t rank;
	pid_t pid;
	char cgroup[MM_CGROUP_PATH_SIZE];
};

/* What has been sent to the current monitor. */
struct progress {
	bool prepare;
	bool start;
	size_t tasks;
	bool end;
};

struct mm_connection {
	const struct mm_address *address;
	struct mm_message *start;
	struct mm_connection_events events;
	pthread_t thread;
	int socket_fd;
	int status_fd;
	int to_thread_fd;
	int to_hooks_fd;
	/* Set by the hooks. */
	atomic_bool wants_prepare;
	atomic_bool wants_start;
	atomic_size_t task_count;
	atomic_int wants_end; /* a message type */
	atomic_bool stopping;
	uint64_t (*_Atomic read_request_bytes)(void);
	int wait_status;
	/* Set by the thread. */
	atomic_int prepared;
	atomic_uint kept_streams;
	atomic_int verdict; /* a message type */
	atomic_bool holds_tasks;
	atomic_int tasks_ready;
	atomic_int ended;
	atomic_bool broken;
	atomic_bool is_start_postponed;
	bool has_process_settings;
	struct mm_error reason;
	struct mm_start_reply reply;
	char directory[PATH_MAX];
	struct task tasks[];
};

/* Done in the thread: under contain_spank, a hook's clone may have lost the working directory. */
static void read_process_settings(struct mm_connection *connection)
{
	struct rlimit limit;
	mode_t mask;

	if (connection->has_process_settings)
		return;
	connection->has_process_settings = true;
	mask = umask(077);
	umask(mask);
	if (connection->start->address_limit_bytes == 0 && getrlimit(RLIMIT_AS, &limit) == 0 &&
	    limit.rlim_cur != RLIM_INFINITY)
		connection->start->address_limit_bytes = limit.rlim_cur;
	connection->start->umask = mask;
	connection->start->directory = getcwd(connection->directory, sizeof(connection->directory));
}

static int send_new_request(struct mm_connection *connection)
{
	uint64_t (*read_bytes)(void) = connection->read_request_bytes;
	struct mm_message resize = { .type = MM_MESSAGE_RESIZE,
				     .job_request_bytes = read_bytes ? read_bytes() : MM_UNKNOWN };

	if (resize.job_request_bytes >= connection->start->job_request_bytes)
		return 0;
	connection->start->job_request_bytes = resize.job_request_bytes;
	connection->start->step_request_bytes =
		mm_min(connection->start->step_request_bytes, resize.job_request_bytes);
	return mm_message_send(connection->socket_fd, &resize);
}

static int send_pending(struct mm_connection *connection, struct progress *sent)
{
	struct mm_message message = { .type = (uint64_t)connection->wants_end };
	size_t task_count = connection->task_count;

	if (connection->wants_prepare && !connection->prepared && !sent->prepare) {
		const struct mm_message prepare = { .type = MM_MESSAGE_PREPARE,
						    .job_id = connection->start->job_id,
						    .uid = connection->start->uid,
						    .is_launch = strcmp(connection->start->step,
									"batch") != 0 };

		sent->prepare = true;
		if (mm_message_send(connection->socket_fd, &prepare) < 0)
			return -1;
	}
	if (connection->wants_start && !sent->start) {
		connection->start->is_resumed = connection->verdict == MM_MESSAGE_STARTED;
		read_process_settings(connection);
		sent->start = true;
		if (mm_message_send(connection->socket_fd, connection->start) < 0)
			return -1;
	}
	if (sent->start && send_new_request(connection) < 0)
		return -1;
	for (; sent->tasks < task_count; sent->tasks++) {
		const struct task *task = &connection->tasks[sent->tasks];
		bool has_pid =
			!connection->tasks_ready && !connection->address->is_in_pid_namespace;
		const struct mm_message task_message = { .type = MM_MESSAGE_TASK,
							 .rank = task->rank,
							 .pid = has_pid ? (uint64_t)task->pid : 0,
							 .cgroup = task->cgroup };

		if (mm_message_send(connection->socket_fd, &task_message) < 0)
			return -1;
	}
	if (message.type == 0 || sent->end)
		return 0;
	message.failed = connection->wait_status != 0;
	message.wait_status = (uint64_t)connection->wait_status;
	message.totals = mm_children_totals();
	sent->end = true;
	return mm_message_send(connection->socket_fd, &message);
}

static int handle(struct mm_connection *connection, const struct mm_message *message)
{
	switch (message->type) {
	case MM_MESSAGE_PRINT:
		connection->events.print(message->text);
		return 0;
	case MM_MESSAGE_PREPARED:
		connection->kept_streams = (unsigned)message->kept_streams;
		connection->prepared = 1;
		break;
	case MM_MESSAGE_STARTED:
	case MM_MESSAGE_REFUSED:
	case MM_MESSAGE_UNABLE:
		if (connection->verdict)
			return message->type == MM_MESSAGE_STARTED ? 0 : -1;
		MM_COPY(connection->reason.text, message->text);
		MM_COPY(connection->reply.line, message->text);
		MM_COPY(connection->reply.retry_state, message->note);
		connection->reply.saved_attempt = message->saved_attempt;
		connection->reply.may_borrow = message->may_borrow;
		connection->holds_tasks = message->holds_tasks;
		connection->verdict = (int)message->type;
		break;
	case MM_MESSAGE_TASKS_READY:
		if (message->failed)
			MM_COPY(connection->reason.text, message->text);
		connection->tasks_ready = message->failed ? -1 : 1;
		break;
	case MM_MESSAGE_ENDED:
		connection->ended = 1;
		break;
	case MM_MESSAGE_BUSY:
		/* Waking the hook keeps it from counting the monitor as idle. */
		break;
	default:
		return 0;
	}
	return eventfd_write(connection->to_hooks_fd, 1);
}

static bool has_work(const struct mm_connection *connection)
{
	return !connection->stopping && !connection->ended &&
	       (connection->verdict == 0 || connection->verdict == MM_MESSAGE_STARTED);
}

/* Returns -1 if the monitor was lost. */
static int exchange_messages(struct mm_connection *connection)
{
	struct progress sent = { 0 };
	char packet[MM_PACKET_SIZE];
	struct mm_message message;

	while (has_work(connection)) {
		struct pollfd slots[] = { { .fd = connection->socket_fd, .events = POLLIN },
					  { .fd = connection->to_thread_fd, .events = POLLIN } };
		eventfd_t count;
		int received;

		if (send_pending(connection, &sent) < 0)
			return -1;
		poll(slots, MM_COUNT(slots),
		     connection->read_request_bytes ? REQUEST_INTERVAL_MS : -1);
		eventfd_read(connection->to_thread_fd, &count);
		received = mm_message_receive(connection->socket_fd, packet, &message);
		if (received < 0 || (received > 0 && handle(connection, &message) < 0))
			return -1;
	}
	return 0;
}

static void give_up(struct mm_connection *connection, const char *cause)
{
	struct mm_error line;

	connection->broken = true;
	eventfd_write(connection->to_hooks_fd, 1);
	if (connection->verdict == MM_MESSAGE_STARTED && !connection->wants_end) {
		mm_fail(&line, "lost the monitor on %s: %s; the job continues, unmeasured",
			connection->start->node, cause);
		mm_log(MM_LOG_WARNING, "%s", line.text);
		connection->events.print(line.text);
	}
}

/* Under the same number, since a hook may be reading it. */
static void reopen_status(const struct mm_connection *connection)
{
	int fd = mm_timeout_open_status(connection->address);

	if (fd < 0)
		return;
	dup3(fd, connection->status_fd, O_CLOEXEC);
	close(fd);
}

/* slurmstepd has the user's euid until its tasks are forked, so the start must not hold it up. */
static void await_privilege(struct mm_connection *connection)
{
	while (mm_connect_lacks_privilege(connection->address) && !connection->stopping) {
		if (connection->wants_start && !connection->verdict &&
		    !connection->is_start_postponed) {
			read_process_settings(connection);
			/*
			 * The tasks are forked with no socket to send the facts on, and no reply.
			 */
			connection->start->describes_job = false;
			connection->start->can_borrow = connection->start->expects_loan;
			connection->is_start_postponed = true;
			eventfd_write(connection->to_hooks_fd, 1);
		}
		poll(NULL, 0, PRIVILEGE_INTERVAL_MS);
	}
}

static int reconnect(struct mm_connection *connection, bool may_connect, struct mm_error *error)
{
	int lost_fd = connection->socket_fd;

	/* A task that is forked now must not send on a number that has been reused. */
	connection->socket_fd = -1;
	close(lost_fd);
	do {
		await_privilege(connection);
		connection->events.monitor_lost();
		if (!may_connect)
			return -1;
		connection->socket_fd = mm_connect(connection->address, error);
	} while (connection->socket_fd < 0 && mm_connect_lacks_privilege(connection->address) &&
		 !connection->stopping);
	return connection->socket_fd < 0 ? -1 : 0;
}

static void *run_thread(void *argument)
{
	struct mm_connection *connection = argument;
	struct mm_error error = { "it keeps failing" };
	uint64_t connected_ms = mm_now_ms();

	for (int reconnects = 0; exchange_messages(connection) < 0 && has_work(connection);
	     reconnects++) {
		mm_log(MM_LOG_DEBUG, "lost the connection to the monitor");
		if (mm_now_ms() > connected_ms + HEALTHY_MS)
			reconnects = 0;
		connected_ms = mm_now_ms();
		if (reconnect(connection, reconnects < MAX_RECONNECTS, &error) < 0) {
			give_up(connection, error.text);
			break;
		}
		reopen_status(connection);
	}
	/* A monitor with nothing to do exits only once its steps have gone. */
	if (connection->socket_fd >= 0 && connection->verdict != MM_MESSAGE_STARTED &&
	    !connection->wants_end)
		shutdown(connection->socket_fd, SHUT_RDWR);
	return NULL;
}

static void free_connection(struct mm_connection *connection)
{
	const int fds[] = { connection->socket_fd, connection->status_fd, connection->to_thread_fd,
			    connection->to_hooks_fd };

	for (size_t i = 0; i < MM_COUNT(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(connection);
}

struct mm_connection *mm_connection_create(const struct mm_address *address,
					   struct mm_message *start,
					   struct mm_connection_events events,
					   struct mm_error *error)
{
	struct mm_connection *connection =
		calloc(1, sizeof(*connection) + start->task_count * sizeof(struct task));

	if (!connection) {
		mm_fail(error, "%m");
		return NULL;
	}
	connection->address = address;
	connection->start = start;
	connection->events = events;
	connection->socket_fd = mm_connect(address, error);
	connection->status_fd = mm_timeout_open_status(address);
	connection->to_thread_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	connection->to_hooks_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (connection->socket_fd >= 0) {
		if (connection->to_thread_fd >= 0 && connection->to_hooks_fd >= 0 &&
		    mm_thread_start(&connection->thread, run_thread, connection) == 0)
			return connection;
		mm_fail(error, "cannot start a thread: %m");
	}
	free_connection(connection);
	return NULL;
}

static void wake_thread(const struct mm_connection *connection)
{
	eventfd_write(connection->to_thread_fd, 1);
}

void mm_connection_destroy(struct mm_connection *connection)
{
	if (!connection)
		return;
	connection->stopping = true;
	wake_thread(connection);
	pthread_join(connection->thread, NULL);
	free_connection(connection);
}

static bool is_postponed(const struct mm_connection *connection, const atomic_int *answer)
{
	return answer == &connection->verdict && connection->is_start_postponed &&
	       mm_connect_lacks_privilege(connection->address);
}

static int await(struct mm_connection *connection, const atomic_int *answer, struct mm_error *error)
{
	struct mm_timeout timeout = mm_timeout_begin(connection->address, connection->status_fd);

	wake_thread(connection);
	while (!*answer && !is_postponed(connection, answer)) {
		eventfd_t count;

		if (connection->broken || !mm_timeout_wait(&timeout, connection->to_hooks_fd)) {
			connection->stopping = true;
			wake_thread(connection);
			return mm_fail(error, connection->broken ? "the monitor has failed" :
								   "the monitor does not answer");
		}
		eventfd_read(connection->to_hooks_fd, &count);
	}
	return 0;
}

bool mm_connection_is_open(const struct mm_connection *connection)
{
	return has_work(connection) && !connection->broken;
}

void mm_connection_watch_request(struct mm_connection *connection, uint64_t (*read_bytes)(void))
{
	connection->read_request_bytes = read_bytes;
}

void mm_connection_send_from_task(const struct mm_connection *connection,
				  const struct mm_message *message)
{
	if (mm_message_send(connection->socket_fd, message) < 0)
		mm_log(MM_LOG_DEBUG, "cannot send the job's facts to the monitor: %m");
}

unsigned mm_connection_prepare(struct mm_connection *connection)
{
	connection->wants_prepare = true;
	await(connection, &connection->prepared, MM_LOG_ONLY);
	return connection->kept_streams;
}

enum mm_message_type mm_connection_start(struct mm_connection *connection, struct mm_error *error)
{
	connection->wants_start = true;
	if (await(connection, &connection->verdict, error) < 0)
		return MM_MESSAGE_UNABLE;
	*error = connection->reason;
	return connection->verdict ? (enum mm_message_type)connection->verdict : MM_MESSAGE_START;
}

const struct mm_start_reply *mm_connection_start_reply(const struct mm_connection *connection)
{
	return &connection->reply;
}

int mm_connection_add_task(struct mm_connection *connection, uint64_t rank, pid_t pid,
			   struct mm_error *error)
{
	size_t count = connection->task_count;

	if (count == connection->start->task_count)
		return 0;
	connection->tasks[count].rank = rank;
	connection->tasks[count].pid = pid;
	mm_cgroup_of_process(pid, connection->tasks[count].cgroup, error);
	connection->task_count = count + 1;
	if (!connection->holds_tasks || count + 1 < connection->start->task_count) {
		wake_thread(connection);
		return 0;
	}
	if (await(connection, &connection->tasks_ready, error) < 0)
		return -1;
	return connection->tasks_ready < 0 ? mm_fail(error, "%s", connection->reason.text) : 0;
}

int mm_connection_end(struct mm_connection *connection, enum mm_message_type type, int wait_status,
		      struct mm_error *error)
{
	connection->wait_status = wait_status;
	connection->wants_end = (int)type;
	return await(connection, &connection->ended, error);
}
