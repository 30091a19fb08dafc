#include "monitor/loop.h"

#include "base/log.h"
#include "cgroup/subtree.h"
#include "clock.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "monitor/check/profile.h"
#include "monitor/check/take-back.h"
#include "monitor/retry/retry.h"
#include "monitor/retry/start.h"
#include "monitor/state/facts.h"
#include "monitor/step-end.h"
#include "monitor/step-start.h"
#include "monitor/tick.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 2

/* The kernel does not repeat a timer whose signal is ignored. */
static void wake(int number)
{
	(void)number;
}

void mm_watchdog_reset(void)
{
	static const struct itimerspec period = { { TIMEOUT_SECONDS, 0 }, { TIMEOUT_SECONDS, 0 } };
	static uint64_t next_ms;
	static bool has_timer;
	static timer_t timer;
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };

	if (mm_now_ms() < next_ms)
		return;
	next_ms = mm_now_ms() + TIMEOUT_SECONDS * 1000 / 2;
	if (!has_timer) {
		sigaction(SIGCONT,
			  &(struct sigaction){ .sa_handler = wake, .sa_flags = SA_RESTART }, NULL);
		has_timer = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
		if (!has_timer)
			mm_log(MM_LOG_DEBUG, "cannot create the watchdog's timer: %m");
	}
	if (has_timer)
		timer_settime(timer, 0, &period, NULL);
}

enum slot {
	LISTENER,
	EVENTS,
	QUERY,
	WRITER,
	PROFILER,
	FIRST_WORKER,
	FIRST_STEP = FIRST_WORKER + MM_WORKERS
};

struct loop {
	struct mm_job *job;
	struct mm_save_queue *saves;
	int listener;
	struct pollfd *slots;
	size_t step_count;
};

static void accept_steps(struct loop *loop)
{
	struct mm_step **end = &loop->job->steps;
	int fd;

	while ((fd = accept4(loop->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0) {
		void *slots = reallocarray(loop->slots, FIRST_STEP + loop->step_count + 1,
					   sizeof(*loop->slots));

		while (*end)
			end = &(*end)->next;
		if (slots) {
			loop->slots = slots;
			*end = mm_step_create(fd);
		}
		if (!*end) {
			mm_log(MM_LOG_WARNING, "turned a step away: the monitor is out of memory");
			close(fd);
			continue;
		}
		loop->step_count++;
		mm_step_send(*end, MM_MESSAGE_HELLO, NULL);
	}
}

static void take_facts(struct mm_job *job, const struct mm_step *step,
		       const struct mm_message *facts)
{
	mm_facts_from_task(job, step, facts);
	job->quick_end.is_ruled_out |= facts->has_gpus != 0;
	mm_retry_take_streams(job, facts);
}

static void prepare(struct mm_job *job, struct mm_step *step, const struct mm_message *message)
{
	if (!message->is_launch) {
		mm_retry_prepare(job, message);
		return;
	}
	mm_loan_hold_launch(job, step);
	mm_tick(job, MM_TICK_URGENT);
}

static void handle(struct mm_job *job, struct mm_step *step, const struct mm_message *message)
{
	if (message->type == MM_MESSAGE_START && step->phase == MM_STEP_NEW)
		mm_start_step(job, step, message);
	else if (message->type == MM_MESSAGE_PREPARE && step->phase == MM_STEP_NEW)
		prepare(job, step, message);
	else if (message->type == MM_MESSAGE_TASK && step->phase == MM_STEP_RUNNING)
		mm_start_task(job, step, message);
	else if (message->type == MM_MESSAGE_FACTS && step->phase == MM_STEP_RUNNING)
		take_facts(job, step, message);
	else if (message->type == MM_MESSAGE_RESIZE && mm_job_is_open(job))
		mm_resize_job(job, message->job_request_bytes);
	else if (message->type == MM_MESSAGE_END)
		mm_end_step(job, step, message);
	else if (message->type == MM_MESSAGE_JOB_END)
		mm_end_job(job, step);
}

static void receive_from(struct mm_job *job, struct mm_step *step)
{
	char packet[MM_PACKET_SIZE];
	struct mm_message message;
	int received;

	while ((received = mm_message_receive(step->fd, packet, &message)) > 0)
		handle(job, step, &message);
	if (received == 0)
		return;
	close(step->fd);
	step->fd = -1;
	if (step->phase != MM_STEP_RUNNING)
		return;
	mm_log(MM_LOG_INFO, "lost the connection to step %s, which now counts as failed",
	       step->sample.record.step);
	/* `run` was killed. Its command must not run on without its limits. */
	if (job->state->launch.is_standalone)
		mm_subtree_signal(job->state->sample.limits.path, SIGKILL);
	mm_end_step(job, step, &(struct mm_message){ .failed = true });
}

static void drop_gone_steps(struct loop *loop)
{
	for (struct mm_step **link = &loop->job->steps; *link;) {
		struct mm_step *step = *link;

		if (!mm_step_can_be_dropped(step, loop->saves->writer.killed)) {
			link = &step->next;
			continue;
		}
		*link = step->next;
		mm_step_destroy(step);
		loop->step_count--;
	}
}

static struct pollfd subprocess_slot(const struct mm_subprocess *subprocess)
{
	return (struct pollfd){ .fd = subprocess->pid ? subprocess->exit_fd : -1,
				.events = POLLIN };
}

static void wait_for_events(struct loop *loop)
{
	const struct mm_job *job = loop->job;
	int events_fd =
		mm_job_is_open(job) ? mm_reader_events_fd(job->state->sample.meter.reader) : -1;
	size_t count = FIRST_STEP;

	loop->slots[LISTENER] = (struct pollfd){ .fd = loop->listener, .events = POLLIN };
	loop->slots[EVENTS] = (struct pollfd){ .fd = events_fd, .events = POLLPRI };
	loop->slots[QUERY] = (struct pollfd){ .fd = mm_query_fd(&loop->saves->publisher.query),
					      .events = POLLIN };
	loop->slots[WRITER] = subprocess_slot(&loop->saves->writer);
	loop->slots[PROFILER] =
		(struct pollfd){ .fd = job->profiler.unanswered ? job->profiler.fd : -1,
				 .events = POLLIN };
	for (size_t i = 0; i < MM_WORKERS; i++)
		loop->slots[FIRST_WORKER + i] = subprocess_slot(&job->workers->list[i].subprocess);
	for (const struct mm_step *step = job->steps; step; step = step->next)
		loop->slots[count++] = (struct pollfd){ .fd = step->fd, .events = POLLIN };
	poll(loop->slots, count, (int)mm_sub_sat(job->next_tick_ms, mm_now_ms()));
}

static bool is_finished(const struct loop *loop)
{
	const struct mm_job *job = loop->job;

	if (job->steps || mm_save_queue_is_busy(loop->saves) ||
	    mm_workers_are_busy(job->workers, NULL))
		return false;
	return job->over || !mm_job_has_started(job);
}

void mm_loop_run(struct mm_job *job, struct mm_save_queue *saves, int listener)
{
	struct loop loop = { .job = job,
			     .saves = saves,
			     .listener = listener,
			     .slots = calloc(FIRST_STEP, sizeof(*loop.slots)) };

	if (!loop.slots)
		return;
	if (mm_job_has_started(job))
		mm_log(MM_LOG_WARNING, "the monitor died; a new one goes on from its last sample");
	do {
		size_t slot = FIRST_STEP;

		mm_watchdog_reset();
		wait_for_events(&loop);
		if (loop.slots[EVENTS].revents || mm_now_ms() >= job->next_tick_ms)
			mm_tick(job, MM_TICK_ROUTINE);
		for (struct mm_step *step = job->steps; step; step = step->next)
			if (loop.slots[slot++].revents)
				receive_from(job, step);
		if (loop.slots[LISTENER].revents)
			accept_steps(&loop);
		mm_workers_collect(job->workers);
		mm_profile_take_replies(job);
		mm_notify_flush(job);
		mm_retry_work(job);
		mm_report_ended_steps(job);
		mm_save_queue_work(saves, job);
		drop_gone_steps(&loop);
	} while (!is_finished(&loop));
	free(loop.slots);
}
