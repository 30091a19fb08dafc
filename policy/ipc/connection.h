/*
 * A step's line to the monitor. One thread owns the socket: it prints what the monitor says, and
 * if the monitor dies it starts another and repeats what the step has told so far. Hooks only post
 * to that thread, so they work in the clones that contain_spank runs them in.
 */
#ifndef MM_IPC_CONNECTION_H
#define MM_IPC_CONNECTION_H

#include "ipc/connect.h"
#include "ipc/protocol.h"

struct mm_connection;

/* Called from the thread. */
struct mm_connection_events {
	void (*print)(const char *lines);
	void (*monitor_lost)(void); /* the job is left without a monitor */
};

/* Connect. `start` is sent at mm_connection_start, with the caller's directory and umask at that
 * time. */
struct mm_connection *mm_connection_create(const struct mm_address *address,
					   struct mm_message *start,
					   struct mm_connection_events events,
					   struct mm_error *error);
void mm_connection_destroy(struct mm_connection *connection);

/* Wait for the limits. Returns STARTED; or REFUSED or UNABLE, with the reason. */
enum mm_message_type mm_connection_start(struct mm_connection *connection, struct mm_error *error);

/* For a task that is forked and held. After the last, this waits until all may run. */
int mm_connection_add_task(struct mm_connection *connection, uint64_t rank, pid_t pid,
			   struct mm_error *error);

/* Send END or JOB_END, and wait until the last reading is taken and its lines are printed. */
int mm_connection_end(struct mm_connection *connection, enum mm_message_type type, int wait_status,
		      struct mm_error *error);

#endif
