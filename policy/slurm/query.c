#include "slurm/query.h"

#include "core/text.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LIMIT_MS 30000

static int run_helper(const void *job_id)
{
	execl(MM_HELPER_PATH, "mem-model-slurmctld", (const char *)job_id, NULL);
	return EXIT_FAILURE;
}

void mm_query_start(struct mm_query *query, uint64_t job_id)
{
	char id[24];
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	MM_FORMAT(id, "%" PRIu64, job_id);
	if (mm_subprocess_start_with_input(&query->subprocess, LIMIT_MS, ends[1], run_helper, id) <
	    0) {
		close(ends[0]);
	} else {
		query->socket_fd = ends[0];
		query->phase = MM_QUERY_ASKING;
	}
	close(ends[1]);
}

int mm_query_fd(const struct mm_query *query)
{
	if (query->phase == MM_QUERY_IDLE)
		return -1;
	return query->phase == MM_QUERY_ASKING ? query->socket_fd : query->subprocess.exit_fd;
}

bool mm_query_collect(struct mm_query *query, const struct mm_job_facts *facts,
		      struct mm_answer *answer)
{
	char byte;

	if (query->phase != MM_QUERY_ASKING || recv(query->socket_fd, &byte, 1, MSG_DONTWAIT) != 0)
		return false;
	query->phase = MM_QUERY_ANSWERED;
	rewind(query->subprocess.output);
	if (mm_answer_read(query->subprocess.output, facts, answer))
		return true;
	mm_query_finish(query, NULL);
	return false;
}

static void forget(struct mm_query *query)
{
	if (query->phase == MM_QUERY_ASKING || query->phase == MM_QUERY_ANSWERED)
		close(query->socket_fd);
	mm_subprocess_clear(&query->subprocess);
	query->phase = MM_QUERY_IDLE;
}

bool mm_query_reap(struct mm_query *query)
{
	bool was_updating = query->phase == MM_QUERY_UPDATING;
	bool succeeded;

	if (!mm_subprocess_has_ended(&query->subprocess, &succeeded))
		return false;
	forget(query);
	return was_updating && succeeded;
}

void mm_query_finish(struct mm_query *query, const char *comment)
{
	if (query->phase != MM_QUERY_ANSWERED)
		return;
	query->phase = comment && send(query->socket_fd, comment, strlen(comment),
				       MSG_NOSIGNAL | MSG_DONTWAIT) > 0 ?
			       MM_QUERY_UPDATING :
			       MM_QUERY_ENDING;
	close(query->socket_fd);
}

bool mm_query_now(const struct mm_job_facts *facts, struct mm_answer *answer)
{
	struct mm_query query = { 0 };
	bool answered;

	mm_query_start(&query, facts->job_id);
	if (query.phase == MM_QUERY_IDLE)
		return false;
	shutdown(query.socket_fd, SHUT_WR);
	answered = mm_subprocess_wait(&query.subprocess) &&
		   mm_answer_read(query.subprocess.output, facts, answer);
	forget(&query);
	return answered;
}
