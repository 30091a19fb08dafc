#include "cgroup/control.h"

#include "base/text.h"
#include "cgroup/control-backend.h"
#include "cgroup/file.h"

#include <errno.h>
#include <inttypes.h>

static int set(const char *path, const char *file, uint64_t number, struct mm_error *error)
{
	char value[24] = "max";
	struct mm_error cause;

	if (number != MM_UNLIMITED)
		MM_FORMAT(value, "%" PRIu64, number);
	if (mm_backend_write(path, file, value, &cause) < 0)
		return mm_fail(error, "cannot set the limits of %s: %s", path, cause.text);
	return 0;
}

int mm_cgroup_set_limits(const char *path, struct mm_limits in_force, struct mm_limits wanted,
			 struct mm_error *error)
{
	if (wanted.high_bytes != in_force.high_bytes &&
	    set(path, "memory.high", wanted.high_bytes, error) < 0)
		return -1;
	if (wanted.max_bytes != in_force.max_bytes)
		return set(path, "memory.max", wanted.max_bytes, error);
	return 0;
}

int mm_cgroup_set_oom_group(const char *path, struct mm_error *error)
{
	return set(path, "memory.oom.group", 1, error);
}

int mm_cgroup_limit_swap(const char *path, uint64_t bytes, struct mm_error *error)
{
	return set(path, "memory.swap.max", bytes, error);
}

void mm_cgroup_reclaim(const char *path, uint64_t bytes)
{
	char value[40];
	int result;

	MM_FORMAT(value, "%" PRIu64 " swappiness=0", bytes);
	result = mm_file_write_in(path, "memory.reclaim", value);
	/* Before Linux 6.11, the kernel cannot be told not to swap. */
	if (result < 0 && errno == EINVAL) {
		MM_FORMAT(value, "%" PRIu64, bytes);
		result = mm_file_write_in(path, "memory.reclaim", value);
	}
	if (result < 0)
		mm_log(MM_LOG_DEBUG, "cannot reclaim all of %" PRIu64 " bytes from %s: %m", bytes,
		       path);
}

int mm_cgroup_attach(const char *path, pid_t pid, struct mm_error *error)
{
	struct mm_error cause;

	if (mm_backend_attach(path, pid, &cause) < 0)
		return mm_fail(error, "cannot move a task to %s: %s", path, cause.text);
	return 0;
}
