#include "report/bound.h"

#include "core/size.h"
#include "core/text.h"

static const char *const kinds[] = { [MM_BOUND_TASK] = "task",
				     [MM_BOUND_STEP] = "step",
				     [MM_BOUND_JOB] = "job",
				     [MM_BOUND_NODE] = "node" };

void mm_bound_enter(const struct mm_bound *bound, struct mm_level level, struct mm_finding *finding)
{
	MM_COPY(finding->limit, kinds[bound->kind]);
	finding->limit_bytes = bound->bytes;
	finding->bytes = mm_level_bytes(level);
	finding->private_bytes = level.private_bytes;
	finding->shared_bytes = level.shared_bytes;
	finding->kernel_bytes = level.kernel_bytes;
}

struct mm_phrase mm_say_remedy(const struct mm_bound *bound, uint64_t wanted_bytes)
{
	struct mm_size_text size = mm_size_option(wanted_bytes);
	const char *command = bound->kind == MM_BOUND_STEP ? "srun " : "";
	struct mm_phrase remedy;

	if (bound->is_imposed)
		MM_COPY(remedy.text, "a higher limit on the cgroup that it was started in");
	else if (bound->kind == MM_BOUND_TASK && bound->key)
		MM_FORMAT(remedy.text, "%s=%s%s", bound->key, size.text,
			  wanted_bytes > bound->request_bytes ? ", and at least as much --mem" :
								"");
	else if (bound->kind == MM_BOUND_TASK)
		MM_FORMAT(remedy.text, "a limit of %s for each task", size.text);
	else if (!bound->key)
		MM_FORMAT(remedy.text, "%s--mem=%s", command, size.text);
	else if (wanted_bytes <= bound->request_bytes)
		MM_FORMAT(remedy.text, "%s=%s", bound->key, size.text);
	else
		MM_FORMAT(remedy.text, "%s--mem=%s, without %s", command, size.text, bound->key);
	return remedy;
}
