#include "cgroup/jobs.h"

#include "cgroup/file.h"
#include "cgroup/tree.h"

#include <glob.h>
#include <string.h>

void mm_cgroup_each_job(void (*visit)(uint64_t cgroup_id, void *data), void *data)
{
	glob_t found = { 0 };

	/* With several slurmd on one host, the scope's name begins with the node's. */
	glob(MM_CGROUP_MOUNT "/*/*slurmstepd*.scope/*", GLOB_NOSORT | GLOB_ONLYDIR, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i] + strlen(MM_CGROUP_MOUNT);
		char events[128];
		uint64_t id;

		if (strcmp(basename(path), "system") != 0 &&
		    mm_file_read_in(path, "cgroup.events", events, sizeof(events)) == 0 &&
		    mm_file_key(events, "populated") > 0 &&
		    mm_cgroup_id(path, &id, MM_LOG_ONLY) == 0)
			visit(id, data);
	}
	globfree(&found);
}
