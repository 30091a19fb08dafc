/* The same node on every host: four CPUs, pages of 4 KiB, and a syslog that the test reads. */
#include "turns.h"
#include "wrap.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <syslog.h>
#include <unistd.h>

WRAP(get_nprocs);
WRAP(nice);
WRAP(sched_getscheduler);
WRAP(sched_setscheduler);
WRAP(sendto);
WRAP(sysconf);
WRAP(sysinfo);

int fake_get_nprocs(void)
{
	return 4;
}

long fake_sysconf(int name)
{
	return name == _SC_PAGESIZE ? 4096 : real_sysconf(name);
}

int fake_sysinfo(struct sysinfo *node)
{
	*node = (struct sysinfo){ .freeswap = shared->has_swap ? 1 << 30 : 0, .mem_unit = 1 };
	return 0;
}

/* On a busy host, a real one would hold the test up. */
int fake_nice(int increment)
{
	shared_log(this_process->node, "nice %d", increment);
	return increment;
}

int fake_sched_getscheduler(pid_t pid)
{
	(void)pid;
	return this_process->is_realtime ? SCHED_FIFO : SCHED_OTHER;
}

int fake_sched_setscheduler(pid_t pid, int policy, const struct sched_param *parameters)
{
	(void)pid;
	(void)parameters;
	if (policy == SCHED_FIFO && shared->denies_realtime) {
		errno = EPERM;
		return -1;
	}
	this_process->is_realtime = policy == SCHED_FIFO;
	return 0;
}

/* Only the log calls it. "<30>mem-model[7]: TEXT" becomes "syslog info TEXT". */
ssize_t fake_sendto(int fd, const void *line, size_t size, int flags, __CONST_SOCKADDR_ARG to,
		    socklen_t to_size)
{
	static const char *const levels[] = { [LOG_ERR] = "error",
					      [LOG_WARNING] = "warning",
					      [LOG_INFO] = "info",
					      [LOG_DEBUG] = "debug" };
	long priority = strtol((const char *)line + 1, NULL, 10);

	(void)fd, (void)flags, (void)to, (void)to_size;
	shared_log(this_process->node, "syslog %s %s", levels[LOG_PRI(priority)],
		   strstr(line, "]: ") + 3);
	return (ssize_t)size;
}
