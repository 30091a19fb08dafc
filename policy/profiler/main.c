/*
 * mem-model-profiler: started by the monitor of a job with profile=heap. It becomes the job's owner
 * before it reads anything of theirs, and ends with the monitor.
 */
#include "clock.h"
#include "host/processes.h"
#include "host/realtime.h"
#include "profiler/processes.h"
#include "profiler/symbols.h"
#include "profiler/tables.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define MONITOR_FD STDIN_FILENO
#define LISTENER_FD STDOUT_FILENO
/* It runs outside the job's cgroup, so a user's files must not make it large. */
#define MAX_DATA_BYTES (512 * MM_MIB)
/* Tables count as the job's memory, and as descriptors in transit until they are received. */
#define REVIEW_MS 100
/* The table of an ended process stays this long, in case the monitor names it as a victim. */
#define KEEP_MS 400

static const uint64_t keep_ms[] = {
	[MM_PROFILE_RUNNING] = KEEP_MS, [MM_PROFILE_VICTIM] = UINT32_MAX, [MM_PROFILE_NOTHING] = 0
};

static struct mm_profiler_setup setup;

static bool answer(void)
{
	static struct mm_profiler_reply reply;
	struct mm_profiler_request request;
	clock_t began = clock();
	size_t count = 0;

	if (recv(MONITOR_FD, &request, sizeof(request), 0) != sizeof(request))
		return false;
	mm_tables_review(keep_ms[request.topic]);
	/* A long script may run any number of different programs. */
	if (!mm_tables_have_profiles())
		mm_symbols_forget();
	if (request.topic == MM_PROFILE_VICTIM) {
		count = mm_profile_victim(&request, reply.profiles);
	} else if (request.topic == MM_PROFILE_RUNNING) {
		struct mm_processes processes =
			mm_processes_read(setup.cgroup, MM_READ_COMMANDS, setup.script);

		count = mm_profile_running(processes.list, processes.count, &request,
					   reply.profiles);
		free(processes.list);
	}
	reply.topic = request.topic;
	reply.cpu_ms = (uint64_t)(clock() - began) * 1000 / CLOCKS_PER_SEC;
	return send(MONITOR_FD, &reply, (size_t)((char *)&reply.profiles[count] - (char *)&reply),
		    MSG_NOSIGNAL) > 0;
}

int main(void)
{
	struct pollfd slots[] = { { LISTENER_FD, POLLIN, 0 }, { MONITOR_FD, POLLIN, 0 } };

	if (recv(MONITOR_FD, &setup, sizeof(setup), MSG_TRUNC) != sizeof(setup) ||
	    strcmp(setup.release, PACKAGE_VERSION) != 0) {
		fputs("mem-model-profiler is started by the monitor, not by hand\n", stderr);
		return 2;
	}
	mm_realtime_keep_permission();
	if (setrlimit(RLIMIT_DATA, &(struct rlimit){ MAX_DATA_BYTES, MAX_DATA_BYTES }) < 0 ||
	    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }) < 0 ||
	    mm_drop_privileges(setup.uid, setup.gid, setup.groups) < 0)
		return EXIT_FAILURE;
	/* Listening again gives the socket our uid, which a process in a user namespace can check.
	 */
	listen(LISTENER_FD, MM_PROFILER_BACKLOG);
	for (uint64_t due_ms = 0;
	     poll(slots, MM_COUNT(slots), mm_held_tables ? REVIEW_MS : -1) >= 0;) {
		bool has_room = mm_tables_accept(LISTENER_FD);

		if (slots[1].revents) {
			if (!answer())
				break;
		} else if (mm_now_ms() >= due_ms) {
			mm_tables_review(KEEP_MS);
			due_ms = mm_now_ms() + REVIEW_MS / 2;
		}
		slots[0].events = has_room ? POLLIN : 0;
	}
	return EXIT_SUCCESS;
}
