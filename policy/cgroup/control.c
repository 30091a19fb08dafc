#include "cgroup/control.h"

#include "cgroup/subtree.h"
#include "core/text.h"

#include <inttypes.h>
#include <libcgroup.h>
#include <unistd.h>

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

struct setting {
	const char *file;
	uint64_t value;
};

/* Use a new cgroup object: with one read from the kernel, libcgroup would rewrite every value. */
static int write_settings(const char *path, const struct setting *settings, size_t count)
{
	struct cgroup *cgroup = cgroup_new_cgroup(path);
	struct cgroup_controller *memory = cgroup ? cgroup_add_controller(cgroup, "memory") : NULL;
	int code = memory ? 0 : ECGFAIL;

	for (size_t i = 0; code == 0 && i < count; i++) {
		char value[32] = "max";

		if (settings[i].value != MM_UNLIMITED)
			MM_FORMAT(value, "%" PRIu64, settings[i].value);
		code = cgroup_add_value_string(memory, settings[i].file, value);
	}
	if (code == 0)
		code = cgroup_modify_cgroup(cgroup);
	cgroup_free(&cgroup);
	return code;
}

static int apply(const char *path, const struct setting *settings, size_t count,
		 struct mm_error *error)
{
	int code = start_library();

	if (code == 0)
		code = write_settings(path, settings, count);
	if (code != 0)
		return mm_fail(error, "cannot set the limits of %s: %s", path,
			       cgroup_strerror(code));
	return 0;
}

int mm_cgroup_set_limits(const char *path, struct mm_limits in_force, struct mm_limits wanted,
			 struct mm_error *error)
{
	struct setting settings[2];
	size_t count = 0;

	if (wanted.high_bytes != in_force.high_bytes)
		settings[count++] = (struct setting){ "memory.high", wanted.high_bytes };
	if (wanted.max_bytes != in_force.max_bytes)
		settings[count++] = (struct setting){ "memory.max", wanted.max_bytes };
	return apply(path, settings, count, error);
}

int mm_cgroup_set_oom_group(const char *path, struct mm_error *error)
{
	return apply(path, &(struct setting){ "memory.oom.group", 1 }, 1, error);
}

int mm_cgroup_limit_swap(const char *path, uint64_t bytes, struct mm_error *error)
{
	return apply(path, &(struct setting){ "memory.swap.max", bytes }, 1, error);
}

static int create_or_attach(const char *path, pid_t pid)
{
	int code = start_library();
	struct cgroup *cgroup = code == 0 ? cgroup_new_cgroup(path) : NULL;

	if (cgroup && cgroup_add_controller(cgroup, "memory"))
		code = pid ? cgroup_attach_task_pid(cgroup, pid) : cgroup_create_cgroup(cgroup, 1);
	else if (code == 0)
		code = ECGFAIL;
	cgroup_free(&cgroup);
	return code;
}

int mm_cgroup_create(const char *base, const char *path, struct mm_error *error)
{
	int code;

	/* libcgroup writes to every ancestor of a new cgroup, which only root may. */
	if (geteuid() != 0)
		return mm_subtree_create(base, path, error);
	code = create_or_attach(path, 0);
	return code ? mm_fail(error, "cannot make the cgroup %s: %s", path, cgroup_strerror(code)) :
		      0;
}

int mm_cgroup_attach(const char *path, pid_t pid, struct mm_error *error)
{
	int code = create_or_attach(path, pid);

	return code ? mm_fail(error, "cannot move a task to %s: %s", path, cgroup_strerror(code)) :
		      0;
}
