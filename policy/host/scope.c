#include "host/scope.h"

#include "base/text.h"
#include "clock.h"
#include "host/subprocess.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Must stay under the 10 s that a step waits for a sleeping monitor, in ipc/connect.c. */
#define LIMIT_MS 8000

static bool is_slice(const char *name, size_t length)
{
	return length > strlen(".slice") &&
	       strncmp(name + length - strlen(".slice"), ".slice", strlen(".slice")) == 0;
}

void mm_scope_find_slice(const char *own, char slice[MM_CGROUP_PATH_SIZE])
{
	unsigned uid = geteuid();
	char manager[128] = "";
	size_t start;
	size_t end;

	if (uid != 0)
		MM_FORMAT(manager, "/user.slice/user-%u.slice/user@%u.service", uid, uid);
	end = start = strlen(manager);
	while (strncmp(own, manager, start) == 0 && own[end] == '/' &&
	       is_slice(own + end + 1, strcspn(own + end + 1, "/")))
		end += 1 + strcspn(own + end + 1, "/");
	if (end > start)
		mm_format(slice, MM_CGROUP_PATH_SIZE, "%.*s", (int)end, own);
	else
		mm_format(slice, MM_CGROUP_PATH_SIZE, "%s/%s.slice", manager,
			  uid ? "app" : "system");
}

static int start_transient_unit(const char *slice, const char *unit, uint64_t max_tasks,
				struct mm_error *error)
{
	char bus[64] = "--system";
	char pid[24];
	char tasks[24];
	char output[512];
	/* clang-format off */
	const char *const argv[] = {
		"busctl", bus, "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
		"org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))",
		unit, "fail", "5",
		"PIDs", "au", "1", pid,
		"Slice", "s", slice,
		"Delegate", "b", "true",
		"TasksMax", "t", tasks,
		"CollectMode", "s", "inactive-or-failed",
		"0", NULL
	};
	/* clang-format on */

	/* Give the address, since a batch job's environment does not name the user's bus. */
	if (geteuid() != 0) {
		MM_FORMAT(bus, "--address=unix:path=/run/user/%u/bus", geteuid());
		if (access(strchr(bus, '/'), F_OK) < 0)
			return mm_fail(error,
				       "you have no %s, which comes with a login session or "
				       "`loginctl enable-linger`",
				       strchr(bus, '/'));
	}
	MM_FORMAT(pid, "%d", (int)getpid());
	MM_FORMAT(tasks, "%" PRIu64, max_tasks);
	return mm_program_run(&(struct mm_call){ argv[0], argv, NULL, LIMIT_MS }, output,
			      sizeof(output), error);
}

int mm_scope_enter(const char *path, uint64_t max_tasks, struct mm_error *error)
{
	uint64_t deadline_ms = mm_now_ms() + LIMIT_MS;
	const char *unit = strrchr(path, '/') + 1;
	char text[MM_CGROUP_PATH_SIZE];
	struct mm_error cause;

	MM_FORMAT(text, "%.*s", (int)(unit - 1 - path), path);
	if (start_transient_unit(strrchr(text, '/') + 1, unit, max_tasks, &cause) < 0)
		return mm_fail(error, "systemd did not create a scope: %s", cause.text);
	/* systemd answers first, and moves us afterwards. */
	while (mm_cgroup_of_process(getpid(), text, error) == 0) {
		if (strcmp(text, path) == 0)
			return 0;
		if (mm_now_ms() > deadline_ms)
			return mm_fail(error, "systemd did not move us to %s", path);
		poll(NULL, 0, 5);
	}
	return -1;
}
