#include "monitor/limits/own-tree.h"

#include "cgroup/ancestor-limits.h"
#include "cgroup/control.h"
#include "cgroup/subtree.h"
#include "core/text.h"
#include "host/scope.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>

#define TRIES 4
#define PAUSE_MS 100

static int try_to_enter(const char *base, struct mm_error *error)
{
	uint64_t id;

	if (mm_cgroup_id(base, &id, error) < 0 && mm_scope_enter(base, MM_UNLIMITED, error) < 0)
		return -1;
	return mm_subtree_enter(base, error);
}

int mm_own_tree_enter(const struct mm_job *job, struct mm_error *error)
{
	/* More than once, since systemd may be removing the scope of the step before. */
	for (int tries = 1; job->base && try_to_enter(job->base, error) < 0; tries++) {
		if (tries == TRIES)
			return -1;
		poll(NULL, 0, PAUSE_MS * tries);
	}
	return 0;
}

int mm_own_tree_add_step(const struct mm_job *job, const struct mm_message *start,
			 struct mm_error *error)
{
	struct mm_ancestor_limits shed;

	if (!job->base)
		return 0;
	shed = mm_ancestor_limits_of(start->origin, job->base);
	if (*shed.limit)
		return mm_fail(error, "a cgroup of our own would escape the %s", shed.limit);
	MM_COPY(job->state->origin, start->origin);
	return mm_cgroup_create(job->base, start->cgroup, error);
}

int mm_own_tree_add_task(const struct mm_job *job, const struct mm_step *step,
			 const struct mm_message *task, char cgroup[MM_CGROUP_PATH_SIZE],
			 struct mm_error *error)
{
	char found[MM_CGROUP_PATH_SIZE];

	if (!job->base) {
		mm_format(cgroup, MM_CGROUP_PATH_SIZE, "%s", task->cgroup);
		return 0;
	}
	mm_format(cgroup, MM_CGROUP_PATH_SIZE, "%s/task_%" PRIu64, step->enforcer.path, task->rank);
	if (task->pid == 0)
		return 0;
	if (mm_cgroup_of_process((pid_t)task->pid, found, error) < 0)
		return -1;
	if (strcmp(found, cgroup) == 0)
		return 0;
	/* Taking it out of someone else's cgroup would free it from their limits. */
	if (strcmp(found, job->state->origin) != 0)
		return mm_fail(error, "something else has put it in %s", found);
	if (mm_cgroup_create(job->base, cgroup, error) < 0)
		return -1;
	return mm_cgroup_attach(cgroup, (pid_t)task->pid, error);
}

void mm_own_tree_remove_step(const struct mm_job *job, const struct mm_step *step)
{
	char path[MM_CGROUP_PATH_SIZE];

	MM_FORMAT(path, "%s/step_%s", job->state->enforcer.path, step->record.step);
	if (job->base)
		mm_subtree_remove(path, NULL);
}

void mm_own_tree_remove(const struct mm_job *job)
{
	struct mm_cgroup_places places;

	if (!job->base || !job->state)
		return;
	mm_cgroup_places_under(job->base, "", &places);
	mm_subtree_remove(places.job, *job->state->origin ? job->state->origin : NULL);
}
