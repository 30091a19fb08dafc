#include "core/lowering.h"

#include "core/units.h"

static const char *const texts[] = {
	[MM_OBSTACLE_NONE] = "",
	[MM_OBSTACLE_NO_REQUEUE] = "Slurm may not requeue it; submit it with --requeue",
	[MM_OBSTACLE_EXCLUSIVE] = "it has whole nodes",
	[MM_OBSTACLE_DEADLINE] = "its reservation or deadline may end before a rerun",
	[MM_OBSTACLE_UNREAD_CONF] = "slurm.conf could not be read",
	[MM_OBSTACLE_OVER_MEMORY_KILL] = "the site's OverMemoryKill would cancel it before a rerun",
	[MM_OBSTACLE_SHORT_DELAY] = "the site restarts a requeued job before it can be resized",
	[MM_OBSTACLE_JOB_SUBMIT] = "the site's job_submit plugin might not give the memory back",
	[MM_OBSTACLE_RERUNS] = "over a quarter of the lowered runs had to start again",
	[MM_OBSTACLE_RISING] = "the later members of its array need more and more",
	[MM_OBSTACLE_NO_ANSWER] = "slurmctld did not give its limits",
	[MM_OBSTACLE_FEDERATION] = "it may run on another cluster, which could not requeue it",
	[MM_OBSTACLE_MINIMUM] = "its QOS has a minimum of memory or billing",
	[MM_OBSTACLE_UNDONE] = "Slurm would not take or start it with less",
	[MM_OBSTACLE_NOT_ASKED] = "it was not submitted with lower=yes",
	[MM_OBSTACLE_NO_HISTORY] = "no run like it has completed with as large a request",
	[MM_OBSTACLE_SMALL_SAVING] = "it needs so much that less than a tenth would be saved",
	[MM_OBSTACLE_SIZES_ITSELF] = "a program in it sizes itself from its request",
	[MM_OBSTACLE_FAILED_WITH_LESS] = "a run like it has failed with less",
	[MM_OBSTACLE_STARTED_EARLY] =
		"it started before its array was sized, which takes three completed members",
	[MM_OBSTACLE_NO_ROOM] =
		"it needs more, but the raise would be under a tenth or over its cap",
	[MM_OBSTACLE_DEFAULT] = "it has Slurm's default request",
};

const char *mm_obstacle_text(uint64_t obstacle)
{
	return obstacle < MM_COUNT(texts) ? texts[obstacle] : "";
}
