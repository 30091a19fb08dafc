/* Whether a script shows that srun's --mem follows the job's request. */
#include "unit.h"

#include "base/text.h"
#include "measure/size-clues.h"

static enum mm_step_memory kind_of(const char *script)
{
	char copy[512];

	MM_COPY(copy, script);
	return mm_step_memory_in(copy, "700");
}

static void assert_all(const char *const *scripts, size_t count, enum mm_step_memory kind)
{
	for (size_t i = 0; i < count; i++)
		if (kind_of(scripts[i]) != kind)
			fail_msg("'%s' gives %d", scripts[i], kind_of(scripts[i]));
}

TEST(a_size_computed_from_the_request_follows_it)
{
	static const char *const scripts[] = {
		"#SBATCH --mem=700\nsrun --mem=$SLURM_MEM_PER_NODE big",
		"srun -n1 \\\n  --mem \"${SLURM_MEM_PER_NODE}M\" big",
		"srun --mem-per-cpu=${SLURM_MEM_PER_CPU:-100} big",
		"srun --mem=$(( SLURM_MEM_PER_NODE / 2 )) big &",
		"srun --mem=`expr $SLURM_MEM_PER_NODE - 50` big",
		"export ALL=$SLURM_MEM_PER_NODE\nhalf=$((ALL / 2))\nsrun --mem=$half big",
		"srun --mem=50 small\nsrun --mem=$SLURM_MEM_PER_NODE big",
	};

	assert_all(scripts, MM_COUNT(scripts), MM_STEP_MEMORY_FOLLOWS);
}

TEST(a_literal_size_or_one_in_doubt_is_fixed)
{
	static const char *const scripts[] = {
		"echo $SLURM_MEM_PER_NODE; srun --mem=700 big",
		"m=700\nbig &&m=$SLURM_MEM_PER_NODE\nsrun --mem=$m big",
		"srun --mem=$SLURM_MEM_PER_NODE a\nn=${n// #/}; srun --mem=700 big",
		"srun --mem=$SLURM_MEM_PER_NODE a\nsrun --mem='700' b",
		"srun --mem=$SLURM_MEM_PER_NODE a\nsrun --mem=$1 b",
		"m=$SLURM_MEM_PER_NODE\nm=700\nsrun --mem=$m big",
		"m=700\nsrun --mem=$m tool --mem $SLURM_MEM_PER_NODE",
		"# srun --mem=$SLURM_MEM_PER_NODE big\nsrun --mem=1G big",
		"srun --mem=$SLURM_MEM_PER_NODE_TOO big",
		"srun --mem=$((",
		"m=$SLURM_MEM_PER_NODE; m=700\nsrun --mem=$m big",
		"if big; then m=700; else m=$SLURM_MEM_PER_NODE; fi\nsrun --mem=$m big",
		"srun --mem=1G big # not --mem=$SLURM_MEM_PER_NODE",
	};

	assert_all(scripts, MM_COUNT(scripts), MM_STEP_MEMORY_FIXED);
}

TEST(a_script_with_no_such_option_shows_nothing)
{
	static const char *const scripts[] = {
		"",
		"=",
		"#SBATCH --mem=700\n./run.sh",
		"srun --mem-model=shared --memory=1 big",
	};

	assert_all(scripts, MM_COUNT(scripts), MM_STEP_MEMORY_NONE);
}
