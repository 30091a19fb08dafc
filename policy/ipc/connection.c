#include "ipc/connection.h"

#include "core/text.h"
#include "core/units.h"
#include "host/children.h"
#include "host/clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANSWER_LIMIT_MS 10000
#define MOST_REVIVALS 5

struct task {
	uint64_t rank;
	pid_t pid;
	char cgroup[MM_CGROUP_PATH_SIZE];
};

/* What one monitor has been told. */
struct progress {
	bool start;
	size_t tasks;
	bool end;
};

struct mm_link {
	const struct mm_address *address;
	struct mm_message *start;
	struct mm_link_events events;
	pthread_t thread;
	int socket_fd;
	int to_thread_fd;
	int to_hooks_fd;
	/* Set by the hooks. */
	atomic_bool wants_start;
	atomic_size_t task_count;
	atomic_int wants_end; /* a message type */
	atomic_bool stopping;
	int wait_status;
	/* Set by the thread. */
	atomic_int verdict; /* a message type */
	atomic_bool holds_tasks;
	atomic_int tasks_ready;
	atomic_int ended;
	atomic_bool broken;
	struct mm_error reason;
	char directory[PATH_MAX];
	struct task tasks[];
};

/* Here, since under contain_spank a hook runs in a clone that may have lost the directory. */
static void read_surroundings(struct mm_link *link)
{
	mode_t mask = umask(077);
	struct rlimit limit;

	umask(mask);
	if (link->start->address_limit_bytes == 0 && getrlimit(RLIMIT_AS, &limit) == 0 &&
	    limit.rlim_cur != RLIM_INFINITY)
		link->start->address_limit_bytes = limit.rlim_cur;
	link->start->umask = mask;
	link->start->directory = getcwd(link->directory, sizeof(link->directory));
}

static int send_news(struct mm_link *link, struct progress *told)
{
	struct mm_message message = { .type = (uint64_t)link->wants_end };
	size_t task_count = link->task_count;

	if (link->wants_start && !told->start) {
		link->start->is_resumed = link->verdict == MM_MESSAGE_STARTED;
		if (!link->start->is_resumed)
			read_surroundings(link);
		told->start = true;
		if (mm_message_send(link->socket_fd, link->start) < 0)
			return -1;
	}
	for (; told->tasks < task_count; told->tasks++) {
		const struct task *task = &link->tasks[told->tasks];
		const struct mm_message news = { .type = MM_MESSAGE_TASK,
						 .rank = task->rank,
						 .pid = link->tasks_ready ? 0 : (uint64_t)task->pid,
						 .cgroup = task->cgroup };

		if (mm_message_send(link->socket_fd, &news) < 0)
			return -1;
	}
	if (message.type == 0 || told->end)
		return 0;
	message.failed = link->wait_status != 0;
	message.wait_status = (uint64_t)link->wait_status;
	message.totals = mm_children_totals();
	told->end = true;
	return mm_message_send(link->socket_fd, &message);
}

static int handle(struct mm_link *link, const struct mm_message *message)
{
	switch (message->type) {
	case MM_MESSAGE_SAY:
		link->events.say(message->text);
		return 0;
	case MM_MESSAGE_STARTED:
	case MM_MESSAGE_REFUSED:
	case MM_MESSAGE_UNABLE:
		if (link->verdict)
			return message->type == MM_MESSAGE_STARTED ? 0 : -1;
		MM_COPY(link->reason.text, message->text);
		link->holds_tasks = message->holds_tasks;
		link->verdict = (int)message->type;
		break;
	case MM_MESSAGE_TASKS_READY:
		if (message->failed)
			MM_COPY(link->reason.text, message->text);
		link->tasks_ready = message->failed ? -1 : 1;
		break;
	case MM_MESSAGE_ENDED:
		link->ended = 1;
		break;
	default:
		return 0;
	}
	return eventfd_write(link->to_hooks_fd, 1);
}

static bool has_work(const struct mm_link *link)
{
	return !link->stopping && !link->ended &&
	       (link->verdict == 0 || link->verdict == MM_MESSAGE_STARTED);
}

/* Returns -1 if the monitor was lost. */
static int converse(struct mm_link *link)
{
	struct progress told = { 0 };
	char packet[MM_PACKET_SIZE];
	struct mm_message message;

	while (has_work(link)) {
		struct pollfd slots[] = { { .fd = link->socket_fd, .events = POLLIN },
					  { .fd = link->to_thread_fd, .events = POLLIN } };
		eventfd_t ignored;
		int received;

		if (send_news(link, &told) < 0)
			return -1;
		poll(slots, MM_COUNT(slots), -1);
		eventfd_read(link->to_thread_fd, &ignored);
		received = mm_message_receive(link->socket_fd, packet, &message);
		if (received < 0 || (received > 0 && handle(link, &message) < 0))
			return -1;
	}
	return 0;
}

static void give_up(struct mm_link *link, const char *cause)
{
	struct mm_error line;

	link->broken = true;
	eventfd_write(link->to_hooks_fd, 1);
	if (link->verdict == MM_MESSAGE_STARTED && !link->wants_end) {
		mm_fail(&line, "lost the monitor on %s: %s; the job runs on, unmeasured",
			link->start->node, cause);
		link->events.say(line.text);
	}
}

static void *run_thread(void *argument)
{
	struct mm_link *link = argument;
	struct mm_error error = { "it keeps failing" };

	for (int revivals = 0; converse(link) < 0 && has_work(link); revivals++) {
		close(link->socket_fd);
		link->events.unguarded();
		link->socket_fd =
			revivals < MOST_REVIVALS ? mm_client_connect(link->address, &error) : -1;
		if (link->socket_fd < 0) {
			give_up(link, error.text);
			break;
		}
	}
	return NULL;
}

static void free_link(struct mm_link *link)
{
	const int fds[] = { link->socket_fd, link->to_thread_fd, link->to_hooks_fd };

	for (size_t i = 0; i < MM_COUNT(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(link);
}

/* With all signals blocked: they are slurmstepd's business. */
static int start_thread(struct mm_link *link)
{
	sigset_t all;
	sigset_t before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(&link->thread, NULL, run_thread, link);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = code;
	return code ? -1 : 0;
}

struct mm_link *mm_link_create(const struct mm_address *address, struct mm_message *start,
			       struct mm_link_events events, struct mm_error *error)
{
	struct mm_link *link = calloc(1, sizeof(*link) + start->task_count * sizeof(struct task));

	if (!link) {
		mm_fail(error, "%m");
		return NULL;
	}
	link->address = address;
	link->start = start;
	link->events = events;
	link->socket_fd = mm_client_connect(address, error);
	link->to_thread_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	link->to_hooks_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (link->socket_fd >= 0) {
		if (link->to_thread_fd >= 0 && link->to_hooks_fd >= 0 && start_thread(link) == 0)
			return link;
		mm_fail(error, "cannot start a thread: %m");
	}
	free_link(link);
	return NULL;
}

static void wake_thread(const struct mm_link *link)
{
	eventfd_write(link->to_thread_fd, 1);
}

void mm_link_destroy(struct mm_link *link)
{
	if (!link)
		return;
	link->stopping = true;
	wake_thread(link);
	pthread_join(link->thread, NULL);
	free_link(link);
}

static int await(struct mm_link *link, const atomic_int *answer, struct mm_error *error)
{
	uint64_t deadline_ms = mm_now_ms() + ANSWER_LIMIT_MS;

	wake_thread(link);
	while (!*answer) {
		uint64_t left_ms = mm_less(deadline_ms, mm_now_ms());
		eventfd_t ignored;

		if (link->broken || left_ms == 0) {
			link->stopping = true;
			wake_thread(link);
			return mm_fail(error, link->broken ? "the monitor has failed" :
							     "the monitor does not answer");
		}
		poll(&(struct pollfd){ .fd = link->to_hooks_fd, .events = POLLIN }, 1,
		     (int)left_ms);
		eventfd_read(link->to_hooks_fd, &ignored);
	}
	return 0;
}

enum mm_message_type mm_link_start(struct mm_link *link, struct mm_error *error)
{
	link->wants_start = true;
	if (await(link, &link->verdict, error) < 0)
		return MM_MESSAGE_UNABLE;
	*error = link->reason;
	return (enum mm_message_type)link->verdict;
}

int mm_link_add_task(struct mm_link *link, uint64_t rank, pid_t pid, struct mm_error *error)
{
	size_t count = link->task_count;

	if (count == link->start->task_count)
		return 0;
	link->tasks[count].rank = rank;
	link->tasks[count].pid = pid;
	mm_cgroup_of_process(pid, link->tasks[count].cgroup, error);
	link->task_count = count + 1;
	if (!link->holds_tasks || count + 1 < link->start->task_count) {
		wake_thread(link);
		return 0;
	}
	if (await(link, &link->tasks_ready, error) < 0)
		return -1;
	return link->tasks_ready < 0 ? mm_fail(error, "%s", link->reason.text) : 0;
}

int mm_link_end(struct mm_link *link, enum mm_message_type type, int wait_status,
		struct mm_error *error)
{
	link->wait_status = wait_status;
	link->wants_end = (int)type;
	return await(link, &link->ended, error);
}
