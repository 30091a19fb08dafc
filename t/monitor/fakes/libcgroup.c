/* Linked in place of libcgroup: it writes settings to the node's plain files. */
#include "turns.h"

#include "base/text.h"
#include "cgroup/tree.h"

#include <libcgroup.h>
#include <limits.h>
#include <stdlib.h>

#define MAX_SETTINGS 4

struct cgroup_controller {
	size_t count;
	struct {
		char file[32];
		char value[32];
	} settings[MAX_SETTINGS];
};

struct cgroup {
	char path[MM_CGROUP_PATH_SIZE];
	struct cgroup_controller memory;
};

int cgroup_init(void)
{
	return 0;
}

void cgroup_set_logger(cgroup_logger_callback logger, int loglevel, void *userdata)
{
	(void)logger;
	(void)loglevel;
	(void)userdata;
}

const char *cgroup_strerror(int code)
{
	return code == ECGROUPNOTALLOWED ? "Cgroup, operation not allowed" : "Cgroup failed";
}

struct cgroup *cgroup_new_cgroup(const char *name)
{
	struct cgroup *cgroup = calloc(1, sizeof(*cgroup));

	if (cgroup)
		MM_COPY(cgroup->path, name);
	return cgroup;
}

void cgroup_free(struct cgroup **cgroup)
{
	free(*cgroup);
	*cgroup = NULL;
}

struct cgroup_controller *cgroup_add_controller(struct cgroup *cgroup, const char *name)
{
	(void)name;
	return &cgroup->memory;
}

int cgroup_add_value_string(struct cgroup_controller *controller, const char *name,
			    const char *value)
{
	if (controller->count == MAX_SETTINGS)
		return ECGMAXVALUESEXCEEDED;
	MM_COPY(controller->settings[controller->count].file, name);
	MM_COPY(controller->settings[controller->count].value, value);
	controller->count++;
	return 0;
}

int cgroup_modify_cgroup(struct cgroup *cgroup)
{
	if (shared->limits_are_read_only)
		return ECGROUPNOTALLOWED;
	for (size_t i = 0; i < cgroup->memory.count; i++) {
		const char *name = cgroup->memory.settings[i].file;
		const char *value = cgroup->memory.settings[i].value;
		char path[PATH_MAX];
		FILE *file;

		MM_FORMAT(path, MM_CGROUP_MOUNT "%s/%s", cgroup->path, name);
		file = fopen(path, "r+e");
		if (!file)
			return ECGFAIL;
		/* Readers stop at the newline, so the rest of a longer value may stay. */
		fprintf(file, "%s\n", value);
		fclose(file);
		shared_log(this_process->node, "write %s/%s %s", cgroup->path, name, value);
	}
	return 0;
}

/* The tree is Slurm's, where the monitor must never make a cgroup or move a task. */
int cgroup_create_cgroup(struct cgroup *cgroup, int ignore_ownership)
{
	(void)ignore_ownership;
	fprintf(stderr, "the monitor made the cgroup %s\n", cgroup->path);
	return ECGROUPNOTALLOWED;
}

int cgroup_attach_task_pid(struct cgroup *cgroup, pid_t tid)
{
	fprintf(stderr, "the monitor moved task %d to %s\n", (int)tid, cgroup->path);
	return ECGROUPNOTALLOWED;
}
