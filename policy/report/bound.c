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

struct mm_phrase mm_say_remedy(const struct mm_bound *bound, uint64_t wanted_bytes,
			       const struct mm_job_advice *advice)
{
	struct mm_option_text option = mm_advice_option(advice->form, advice->unit_bytes);
	struct mm_size_text size = mm_size_option(wanted_bytes);
	struct mm_phrase remedy;
	bool fits = wanted_bytes <= bound->request_bytes;

	if (bound->is_imposed)
		MM_COPY(remedy.text, "a higher limit on the cgroup that it was started in");
	else if (bound->is_share || (!bound->key && bound->kind >= MM_BOUND_JOB))
		MM_COPY(remedy.text, option.text);
	else if (bound->key && fits)
		MM_FORMAT(remedy.text, "%s=%s", bound->key, size.text);
	else if (bound->kind == MM_BOUND_TASK && bound->key)
		MM_FORMAT(remedy.text, "%s=%s, with %s", bound->key, size.text, option.text);
	else if (bound->kind == MM_BOUND_TASK)
		MM_FORMAT(remedy.text, "a limit of %s for each task", size.text);
	else if (bound->kind == MM_BOUND_JOB)
		MM_FORMAT(remedy.text, "%s, without %s", option.text, bound->key);
	else
		MM_FORMAT(remedy.text, "srun --mem=%s%s%s%s%s", size.text,
			  bound->key ? ", without " : "", bound->key ? bound->key : "",
			  advice->basis == MM_BY_REQUEST ? "" : ", in a job with ",
			  advice->basis == MM_BY_REQUEST ? "" : option.text);
	return remedy;
}
