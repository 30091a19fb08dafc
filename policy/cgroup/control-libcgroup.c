/* The back end that uses libcgroup. */
#include "cgroup/control-backend.h"
#include "cgroup/subtree.h"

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

struct target {
	struct cgroup *cgroup;
	struct cgroup_controller *memory;
};

/* Use a new cgroup object: with one read from the kernel, libcgroup would rewrite every value. */
static int open_target(const char *path, struct target *target)
{
	int code = start_library();

	target->cgroup = code == 0 ? cgroup_new_cgroup(path) : NULL;
	target->memory = target->cgroup ? cgroup_add_controller(target->cgroup, "memory") : NULL;
	return code == 0 && !target->memory ? ECGFAIL : code;
}

static int close_target(struct target *target, int code, struct mm_error *cause)
{
	cgroup_free(&target->cgroup);
	return code ? mm_fail(cause, "%s", cgroup_strerror(code)) : 0;
}

int mm_cgroup_create(const char *base, const char *path, struct mm_error *error)
{
	struct mm_error cause;
	struct target target;
	int code;

	/* libcgroup writes to every ancestor of a new cgroup, which only root may. */
	if (geteuid() != 0)
		return mm_subtree_create(base, path, error);
	code = open_target(path, &target);
	if (code == 0)
		code = cgroup_create_cgroup(target.cgroup, 1);
	if (close_target(&target, code, &cause) < 0)
		return mm_fail(error, "cannot make the cgroup %s: %s", path, cause.text);
	return 0;
}

int mm_backend_write(const char *path, const char *file, const char *value, struct mm_error *cause)
{
	struct target target;
	int code = open_target(path, &target);

	if (code == 0)
		code = cgroup_add_value_string(target.memory, file, value);
	if (code == 0)
		code = cgroup_modify_cgroup(target.cgroup);
	return close_target(&target, code, cause);
}

int mm_backend_attach(const char *path, pid_t pid, struct mm_error *cause)
{
	struct target target;
	int code = open_target(path, &target);

	if (code == 0)
		code = cgroup_attach_task_pid(target.cgroup, pid);
	return close_target(&target, code, cause);
}
