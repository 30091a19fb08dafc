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
};

const char *mm_obstacle_text(uint64_t obstacle)
{
	return obstacle < MM_COUNT(texts) ? texts[obstacle] : "";
}

static enum mm_obstacle obstacle_of(const struct mm_lowering_facts *facts, uint64_t least_bytes)
{
	if (facts->of_site != MM_OBSTACLE_NONE)
		return facts->of_site;
	if (!facts->may_requeue)
		return MM_OBSTACLE_NO_REQUEUE;
	if (facts->is_exclusive)
		return MM_OBSTACLE_EXCLUSIVE;
	if (facts->has_deadline)
		return MM_OBSTACLE_DEADLINE;
	if (facts->reruns_often)
		return MM_OBSTACLE_RERUNS;
	if (facts->is_rising)
		return MM_OBSTACLE_RISING;
	if (facts->terms.is_unknown)
		return MM_OBSTACLE_NO_ANSWER;
	if (facts->terms.is_federated && !facts->is_array)
		return MM_OBSTACLE_FEDERATION;
	/* No request is changed by under a tenth. */
	if (facts->typed_bytes - least_bytes < mm_divide_up(facts->typed_bytes, 10))
		return MM_OBSTACLE_MINIMUM;
	return MM_OBSTACLE_NONE;
}

struct mm_lowering mm_lowering_of(const struct mm_lowering_facts *facts)
{
	uint64_t job_bytes = mm_min(facts->terms.least_bytes, INT64_MAX);
	uint64_t least_bytes =
		mm_min(mm_divide_up(job_bytes, facts->units * MM_MIB) * MM_MIB, facts->typed_bytes);
	struct mm_lowering lowering = { facts->typed_bytes, MM_OBSTACLE_NONE };

	if (!facts->spec->may_lower || facts->spec->by_default)
		return lowering;
	lowering.obstacle = obstacle_of(facts, least_bytes);
	if (lowering.obstacle == MM_OBSTACLE_NONE)
		lowering.least_bytes = least_bytes;
	return lowering;
}
