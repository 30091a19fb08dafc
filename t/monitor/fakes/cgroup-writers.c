/* What the back end without libcgroup calls; control.am renames its calls to these. */
#include "turns.h"

#include "base/text.h"
#include "cgroup/file.h"
#include "cgroup/subtree.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* The tree is Slurm's, where the monitor must never make a cgroup or move a task. */
int fake_subtree_create(const char *base, const char *path, struct mm_error *error)
{
	(void)base;
	fprintf(stderr, "the monitor made the cgroup %s\n", path);
	return mm_fail(error, "the tree is Slurm's");
}

int fake_file_write_in(const char *cgroup, const char *name, const char *text)
{
	bool moves_task = strcmp(name, "cgroup.procs") == 0;
	char path[PATH_MAX];
	FILE *file;

	if (moves_task)
		fprintf(stderr, "the monitor moved task %s to %s\n", text, cgroup);
	if (moves_task || shared->limits_are_read_only) {
		errno = EACCES;
		return -1;
	}
	MM_FORMAT(path, MM_CGROUP_MOUNT "%s/%s", cgroup, name);
	file = fopen(path, "r+e");
	if (!file)
		return -1;
	/* Readers stop at the newline, so the rest of a longer value may stay. */
	fprintf(file, "%s\n", text);
	fclose(file);
	shared_log(this_process->node, "write %s/%s %s", cgroup, name, text);
	return 0;
}
