#include "cgroup/control.h"

#include "core/text.h"

#include <inttypes.h>
#include <libcgroup.h>

/* libcgroup's own logger writes to stdout; its return codes say enough. */
static void discard_log(void *data, int level, const char *format, va_list arguments)
{
	(void)data;
	(void)level;
	(void)format;
	(void)arguments;
}

static int start_library(void)
{
	static bool started;
	int code;

	if (started)
		return 0;
	cgroup_set_logger(discard_log, CGROUP_LOG_ERROR, NULL);
	code = cgroup_init();
	started = code == 0;
	return code;
}

static int add_limit(struct cgroup_controller *memory, const char *name, uint64_t bytes)
{
	char value[32] = "max";

	if (bytes != MM_UNLIMITED)
		MM_FORMAT(value, "%" PRIu64, bytes);
	return cgroup_add_value_string(memory, name, value);
}

/* A fresh cgroup object holds only our values; one read from the kernel would write all back. */
static int write_limits(const char *path, struct mm_limits in_force, struct mm_limits wanted)
{
	struct cgroup *cgroup = cgroup_new_cgroup(path);
	struct cgroup_controller *memory = cgroup ? cgroup_add_controller(cgroup, "memory") : NULL;
	int code = memory ? 0 : ECGFAIL;

	if (code == 0 && wanted.high_bytes != in_force.high_bytes)
		code = add_limit(memory, "memory.high", wanted.high_bytes);
	if (code == 0 && wanted.max_bytes != in_force.max_bytes)
		code = add_limit(memory, "memory.max", wanted.max_bytes);
	if (code == 0)
		code = cgroup_modify_cgroup(cgroup);
	cgroup_free(&cgroup);
	return code;
}

int mm_cgroup_set_limits(const char *path, struct mm_limits in_force, struct mm_limits wanted,
			 struct mm_error *error)
{
	int code = start_library();

	if (code == 0)
		code = write_limits(path, in_force, wanted);
	if (code != 0)
		return mm_fail(error, "cannot set the limits of %s: %s", path,
			       cgroup_strerror(code));
	return 0;
}
