/* The same node on every host: four CPUs, pages of 4 KiB, and a syslog that the test reads. */
#include "turns.h"
#include "wrap.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <syslog.h>
#include <unistd.h>

WRAP(get_nprocs);
WRAP(nice);
WRAP(sysconf);
WRAP(sysinfo);
WRAP(syslog);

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

__attribute__((format(printf, 2, 3))) void fake_syslog(int priority, const char *format, ...)
{
	char line[1024];
	va_list arguments;

	(void)priority;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	shared_log(this_process->node, "syslog %s", line);
}
