#include "base/log.h"

#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#define SEND_LIMIT_US 100000

static enum mm_log_level threshold;
static char prefix[64];

void mm_log_set_level(enum mm_log_level level)
{
	threshold = level;
}

void mm_log_set_job(uint64_t job_id, uint64_t array_id)
{
	if (array_id == MM_UNKNOWN)
		MM_FORMAT(prefix, "job %" PRIu64 ": ", job_id);
	else
		MM_FORMAT(prefix, "job %" PRIu64 " (array %" PRIu64 "): ", job_id, array_id);
}

/*
 * Not syslog(3), which would hold up a job for as long as the daemon is stuck. It also keeps a
 * descriptor, which our subprocesses close and reuse, and an identity, which is slurmstepd's.
 */
static void send_line(const char *line)
{
	static const struct sockaddr_un daemon = { AF_UNIX, "/dev/log" };
	static const struct timeval limit = { .tv_usec = SEND_LIMIT_US };
	static bool is_stuck;
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | (is_stuck ? SOCK_NONBLOCK : 0), 0);

	if (fd < 0)
		return;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	is_stuck = sendto(fd, line, strlen(line), MSG_NOSIGNAL, (const struct sockaddr *)&daemon,
			  sizeof(daemon)) < 0;
	close(fd);
}

void mm_log(enum mm_log_level level, const char *format, ...)
{
	static const int priorities[] = { [MM_LOG_ERROR] = LOG_ERR,
					  [MM_LOG_WARNING] = LOG_WARNING,
					  [MM_LOG_INFO] = LOG_INFO,
					  [MM_LOG_DEBUG] = LOG_DEBUG };
	int cause = errno;
	char line[1024];
	size_t used;
	va_list arguments;

	if (level > threshold)
		return;
	MM_FORMAT(line, "<%d>mem-model[%d]: %s", LOG_DAEMON | priorities[level], getpid(), prefix);
	used = strlen(line);
	va_start(arguments, format);
	vsnprintf(line + used, sizeof(line) - used, format, arguments);
	va_end(arguments);
	mm_scrub(line);
	send_line(line);
	errno = cause;
}

int mm_fail(struct mm_error *error, const char *format, ...)
{
	int cause = errno;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	mm_scrub(error->text);
	mm_log(MM_LOG_DEBUG, "%s", error->text);
	errno = cause;
	return -1;
}
