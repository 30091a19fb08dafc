/* The back end for systems without libcgroup, such as RHEL 9. */
#include "base/text.h"
#include "cgroup/control-backend.h"
#include "cgroup/file.h"
#include "cgroup/subtree.h"

#include <errno.h>

int mm_cgroup_create(const char *base, const char *path, struct mm_error *error)
{
	return mm_subtree_create(base, path, error);
}

int mm_backend_write(const char *path, const char *file, const char *value, struct mm_error *cause)
{
	if (mm_file_write_in(path, file, value) == 0)
		return 0;
	if (errno == EACCES || errno == EPERM || errno == EROFS)
		return mm_fail(cause, "writing %s is not allowed (%m)", file);
	return mm_fail(cause, "%s: %m", file);
}

int mm_backend_attach(const char *path, pid_t pid, struct mm_error *cause)
{
	char text[24];

	MM_FORMAT(text, "%d", (int)pid);
	return mm_backend_write(path, "cgroup.procs", text, cause);
}
