/*
 * A step's connection to the monitor. One thread owns the socket and prints the monitor's messages.
 * If the monitor dies, the thread starts another and resends the step's state. Hooks only post to
 * that thread, so they also work in the clones that contain_spank runs them in.
 */
#ifndef MM_IPC_CONNECTION_H
#define MM_IPC_CONNECTION_H

#include "ipc/connect.h"
#include "ipc/protocol.h"
#include "limits/retry-state.h"

struct mm_connection;

/* Called from the thread. */
struct mm_connection_events {
	void (*print)(const char *lines);
	void (*monitor_lost)(void); /* the job is left without a monitor */
};

/* What the monitor has told a step. All but the first are for a script that may be retried. */
struct mm_start_reply {
	bool may_borrow;
	char line[512]; /* for the user */
	char retry_state[MM_RETRY_STATE_SIZE];
	uint64_t saved_attempt;
};

/* `start` is sent by mm_connection_start, with the working directory and umask at that time. */
struct mm_connection *mm_connection_create(const struct mm_address *address,
					   struct mm_message *start,
					   struct mm_connection_events events,
					   struct mm_error *error);
void mm_connection_destroy(struct mm_connection *connection);

/* False once the monitor has refused the step, or has been given up. */
bool mm_connection_is_open(const struct mm_connection *connection);

/* Have the thread call `read_bytes` each second, and report a smaller request for the job. */
void mm_connection_watch_request(struct mm_connection *connection, uint64_t (*read_bytes)(void));

/* From a task that has yet to exec, which has the socket but not the thread. */
void mm_connection_send_from_task(const struct mm_connection *connection,
				  const struct mm_message *message);

/* Before the start, wait for PREPARED. Returns the output files that a script must append to. */
unsigned mm_connection_prepare(struct mm_connection *connection);

/*
 * Wait for the limits. Returns STARTED; or REFUSED or UNABLE, with the reason. Returns START if the
 * monitor was lost while the caller has the user's euid: call again as root.
 */
enum mm_message_type mm_connection_start(struct mm_connection *connection, struct mm_error *error);

/* Once that has returned STARTED. */
const struct mm_start_reply *mm_connection_start_reply(const struct mm_connection *connection);

/* Report a forked task that has not run yet. For the last task, waits until all may run. */
int mm_connection_add_task(struct mm_connection *connection, uint64_t rank, pid_t pid,
			   struct mm_error *error);

/* Send END or JOB_END, and wait until the last reading is taken and its lines are printed. */
int mm_connection_end(struct mm_connection *connection, enum mm_message_type type, int wait_status,
		      struct mm_error *error);

#endif
